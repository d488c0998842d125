// Owners of libevent's objects.
#pragma once

#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>

#include <memory>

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

inline timeval to_timeval(Nanos time) {
  return {time.count() / 1'000'000'000, time.count() % 1'000'000'000 / 1000};
}

// Calls a method of `owner`. With -1 and no flags, it is a timer.
template <auto method, typename Owner>
Event make_event(event_base& base, int fd, short flags, Owner* owner) {
  const auto call = [](evutil_socket_t, short, void* self) {
    (static_cast<Owner*>(self)->*method)();
  };
  return Event(event_new(&base, fd, flags, call, owner));
}

inline void start_timer(const Event& timer, Nanos delay) {
  const timeval time = to_timeval(delay);
  event_add(timer.get(), &time);
}

}  // namespace ct::web
