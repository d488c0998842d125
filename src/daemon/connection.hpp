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
  Connection(Node& node, os::Poller& poller, ClientId id, os::Fd socket, Identity identity,
             std::function<void()> on_close);

  Result<void> start();

  const Identity& identity() const { return *identity_; }
  bool has_greeted() const { return has_greeted_; }
  bool holds_jobs() const { return session_ || command_; }

  // Tells the client why, and closes.
  void drop(const Error& reason);

 private:
  using Turn = os::Poller::Turn;

  Turn on_socket();
  Turn on_doorbell();
  Turn close();
  Result<void> count_message_bytes();
  Result<void> greet(const wire::Message& message);

  // Each sends its reply, or returns the error to reply with. They are in connection_requests.cpp.
  Result<void> answer(wire::Message& message);
  Result<void> answer_about_jobs(wire::Message& message);
  Result<void> answer_in_session(wire::Message& message);
  Result<void> attach(std::vector<os::Fd>& fds);
  Result<void> hand_out(const Catalog::Entry& kernel);
  Result<void> add_arena(std::uint64_t resident_on, std::vector<os::Fd>& fds);
  Result<void> submit_command(std::string_view packed, std::vector<os::Fd> fds);
  Result<void> ask_jobs(const wire::AskJobs& request, std::string_view text);
  Result<std::string> administer(const wire::Message& message);

  // No further request is read until the function returned has been called. It sends the reply
  // through what it is given.
  using Send = std::function<void(wire::Channel&)>;
  std::function<void(const Send&)> send_later();
  Reply reply_later();

  Node& node_;
  os::Poller& poller_;
  ClientId id_;
  std::function<void()> on_close_;
  wire::Channel channel_;
  std::shared_ptr<Identity> identity_;
  Charge counted_;
  Charge message_bytes_;
  bool has_greeted_ = false;
  bool reply_pending_ = false;
  std::shared_ptr<Session> session_;  // once it has asked for its rings
  Charge session_counted_;
  std::optional<JobId> command_;  // that ends with this connection
  std::shared_ptr<Waiter> waiter_;
  os::Fd process_;
  os::Poller::Watch socket_watch_;
  os::Poller::Watch doorbell_watch_;
  os::Poller::Watch process_watch_;
};

}  // namespace ct::daemon
