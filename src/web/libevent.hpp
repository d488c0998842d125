// Owners of libevent's objects.
#pragma once

#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>

#include <memory>
#include <type_traits>

#include "core/ids.hpp"

namespace ct::web {

template <auto release>
struct Releaser {
  void operator()(auto* object) const { release(object); }
};

using EventBase = std::unique_ptr<event_base, Releaser<event_base_free>>;
using Event = std::unique_ptr<event, Releaser<event_free>>;
using HttpServer = std::unique_ptr<evhttp, Releaser<evhttp_free>>;
using SharedStream = std::unique_ptr<bufferevent, Releaser<bufferevent_decref>>;

// A timeval as libevent was built with it: on some 32-bit systems, narrower than ours.
class Timeval {
 public:
  explicit Timeval(Nanos time)
      : seconds_(static_cast<Field>(time.count() / 1'000'000'000)),
        microseconds_(static_cast<Field>(time.count() % 1'000'000'000 / 1000)) {}

  const timeval* get() const { return reinterpret_cast<const timeval*>(this); }

 private:
  using Field = std::conditional_t<EVENT__SIZEOF_TIME_T == 4, std::int32_t, std::int64_t>;
  [[maybe_unused]] alignas(timeval) Field seconds_;
  [[maybe_unused]] Field microseconds_;
};

// Calls a method of `owner`. With -1 and no flags, it is a timer.
template <auto method, typename Owner>
Event make_event(event_base& base, int fd, short flags, Owner* owner) {
  const auto call = [](evutil_socket_t, short, void* self) {
    (static_cast<Owner*>(self)->*method)();
  };
  return Event(event_new(&base, fd, flags, call, owner));
}

inline void start_timer(const Event& timer, Nanos delay) {
  event_add(timer.get(), Timeval(delay).get());
}

}  // namespace ct::web
