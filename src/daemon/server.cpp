#include "daemon/server.hpp"

#include <sys/epoll.h>

namespace ct::daemon {
namespace {

using Turn = os::Poller::Turn;

os::Fd open_spare() { return os::open_null().value_or(os::Fd()); }

os::Fd accept_from(int listener) {
  return os::Fd(::accept4(listener, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
}

void turn_away(os::Fd socket, std::string_view reason) {
  wire::Channel(std::move(socket), 0)
      .send(Error{COTENANT_LIMIT,
                  fmt::format("the daemon {}; close other clients, and try again", reason)});
}

}  // namespace

Result<void> Server::start() {
  spare_ = open_spare();
  CT_ASSIGN(watch_, poller_.watch(listener_, EPOLLIN, [this] { return accept_one(); }));
  return {};
}

Turn Server::accept_one() {
  os::Fd socket = accept_from(listener_);
  if (!socket) {
    if (errno != EMFILE && errno != ENFILE) return errno == EAGAIN ? Turn::done : Turn::again;
    spare_ = {};
    socket = accept_from(listener_);
    const Turn next = socket ? Turn::again : Turn::done;
    if (socket) turn_away(std::move(socket), "has no file descriptor left");
    spare_ = open_spare();
    return next;
  }
  if (connections_.size() >= kMaxClients) {
    turn_away(std::move(socket), fmt::format("serves at most {} clients", kMaxClients));
    return Turn::again;
  }
  const ClientId id{++last_client_};
  auto connection = std::make_shared<Connection>(node_, poller_, id, std::move(socket),
                                                 [this, id] { connections_.erase(id); });
  if (connection->start()) connections_.emplace(id, std::move(connection));
  return Turn::again;
}

}  // namespace ct::daemon
