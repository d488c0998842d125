#include "web/connections.hpp"

#include <event2/listener.h>
#include <sys/resource.h>

#include <algorithm>

#include "os/clock.hpp"

namespace ct::web {
namespace {

constexpr Nanos kSweepGap = std::chrono::milliseconds(250);
constexpr Nanos kAcceptPause = std::chrono::milliseconds(100);

// Above the limits on a request, so that evhttp sees those passed. It does not itself stop reading
// what follows a request.
constexpr std::size_t kMaxUnreadBytes = std::size_t{64} << 10U;

// Leaves descriptors for asking the daemon.
std::size_t affordable_connections() {
  rlimit descriptors{};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  return std::clamp<rlim_t>(descriptors.rlim_cur / 2, 1, Connections::kMost);
}

// Without a descriptor to take it, a connection stays in the backlog, and would wake us for ever.
void pause_accepting(evconnlistener* listener, void* /*server*/) {
  const auto resume = [](evutil_socket_t, short, void* paused) {
    evconnlistener_enable(static_cast<evconnlistener*>(paused));
  };
  const Timeval pause(kAcceptPause);
  if (event_base_once(evconnlistener_get_base(listener), -1, EV_TIMEOUT, resume, listener,
                      pause.get()) == 0)
    evconnlistener_disable(listener);
}

// Letting go of a stream clears its callbacks.
bool is_served(bufferevent& stream) {
  bufferevent_event_cb on_event = nullptr;
  bufferevent_getcb(&stream, nullptr, nullptr, &on_event, nullptr);
  return on_event != nullptr;
}

}  // namespace

Connections::Connections(event_base& base)
    : base_(base),
      most_(affordable_connections()),
      sweep_timer_(make_event<&Connections::sweep>(base, -1, 0, this)) {}

Result<void> Connections::accept(evhttp& server, int listener) {
  evconnlistener* const acceptor =
      evconnlistener_new(&base_, nullptr, nullptr, LEV_OPT_CLOSE_ON_EXEC, 0, listener);
  if (acceptor == nullptr || evhttp_bind_listener(&server, acceptor) == nullptr)
    return fail(COTENANT_SYSTEM, "cannot watch the listening socket");
  evconnlistener_set_error_cb(acceptor, pause_accepting);
  evhttp_set_bevcb(
      &server, [](event_base*, void* self) { return static_cast<Connections*>(self)->admit(); },
      this);
  return {};
}

bufferevent* Connections::admit() {
  bufferevent* const stream = bufferevent_socket_new(&base_, -1, BEV_OPT_CLOSE_ON_FREE);
  if (stream == nullptr) return nullptr;
  bufferevent_setwatermark(stream, EV_READ, 0, kMaxUnreadBytes);
  sweep();
  bufferevent_incref(stream);
  open_.push_back({SharedStream(stream), os::now()});
  start_timer(sweep_timer_, kSweepGap);
  return stream;
}

// Leaves room for one more.
void Connections::sweep() {
  std::erase_if(open_, [](const Open& one) { return !is_served(*one.stream); });
  const Nanos too_old = os::now() - kLongestLife;
  while (!open_.empty() && (open_.size() >= most_ || open_.front().since < too_old)) {
    bufferevent_trigger_event(open_.front().stream.get(), BEV_EVENT_READING | BEV_EVENT_TIMEOUT, 0);
    open_.pop_front();
  }
  if (!open_.empty()) start_timer(sweep_timer_, kSweepGap);
}

}  // namespace ct::web
