// Bounds the number and the age of connections, which libevent 2.1 leaves open.
#pragma once

#include <deque>

#include "core/result.hpp"
#include "web/libevent.hpp"

namespace ct::web {

// When there are too many, the oldest goes, so that those who only connect keep nobody out.
class Connections {
 public:
  static constexpr std::size_t kMost = 256;
  static constexpr Nanos kLongestLife = std::chrono::seconds(30);

  explicit Connections(event_base& base);

  // Has `server` accept from `listener`, which stays the caller's. This must outlive `server`.
  Result<void> accept(evhttp& server, int listener);

 private:
  struct Open {
    SharedStream stream;
    Nanos since;
  };

  bufferevent* admit();
  void sweep();

  event_base& base_;
  std::size_t most_;
  std::deque<Open> open_;  // oldest first
  Event sweep_timer_;
};

}  // namespace ct::web
