// An answer that is fetched when it is wanted, and shared for a while by all who want it. The
// daemon's work therefore does not grow with the viewers, and is none without any.
#pragma once

#include <functional>
#include <thread>
#include <vector>

#include "os/fd.hpp"
#include "web/libevent.hpp"
#include "web/views.hpp"

namespace ct::web {

struct Pace {
  // An answer is kept ten times as long as it took to fetch, within these bounds.
  Nanos kept_at_least{};
  Nanos kept_at_most{};
  Nanos patience{};  // once a fetch has taken this long, all are told so without waiting
};

// For the thread of its event base.
class Feed {
 public:
  using Fetch = std::function<Result<Views>()>;  // may block: it has a thread to itself
  using Deliver = std::function<void(const Result<Views>&)>;

  static Result<std::unique_ptr<Feed>> create(event_base& base, Pace pace, Fetch fetch);

  Feed(event_base& base, Pace pace, Fetch fetch, os::Fd fetched);

  // Calls `deliver` once, now or within the patience.
  void get(Deliver deliver);

 private:
  void start_fetching();
  void on_fetched();
  void on_overdue();
  void settle(Result<Views> answer, Nanos kept_until);

  Pace pace_;
  Fetch fetch_;
  os::Fd fetched_fd_;
  Event fetched_event_;
  Event overdue_timer_;
  std::vector<Deliver> waiting_;
  Result<Views> answer_;
  Nanos kept_until_{};
  Nanos started_at_{};
  Result<Views> fetched_;  // the fetcher's, until it has been joined
  std::jthread fetcher_;
};

}  // namespace ct::web
