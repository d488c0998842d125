// One client's socket and ring: reads its requests, and never waits for it.
#pragma once

#include <functional>
#include <memory>

#include "daemon/node.hpp"
#include "wire/channel.hpp"

namespace ct::daemon {

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  // `on_close` should destroy the connection.
  Connection(Node& node, os::Poller& poller, ClientId id, os::Fd socket,
             std::function<void()> on_close);

  Result<void> start();

 private:
  using Turn = os::Poller::Turn;

  Turn on_socket();
  Turn on_doorbell();
  Turn close();

  Result<void> greet(const wire::Message& message);

  // Each sends its reply, or returns the error to reply with.
  Result<void> answer(wire::Message& message);
  Result<void> find_kernel(std::string_view name);
  Result<void> add_arena(std::uint64_t resident_on, std::vector<os::Fd>& fds);
  void transfer(const wire::Transfer& request);
  Result<void> set_policy(std::string_view text);
  Result<std::string> administer(const wire::Message& message);

  // No further request is read until the function returned has been called.
  std::function<void(const Result<std::string>&)> reply_later();

  Node& node_;
  os::Poller& poller_;
  ClientId id_;
  std::function<void()> on_close_;
  wire::Channel channel_;
  std::shared_ptr<Session> session_;  // once it has said hello
  bool reply_pending_ = false;
  os::Fd process_;
  os::Poller::Watch socket_watch_;
  os::Poller::Watch doorbell_watch_;
  os::Poller::Watch process_watch_;
};

}  // namespace ct::daemon
