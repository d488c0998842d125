// Accepts connections, up to a limit.
#pragma once

#include <memory>
#include <unordered_map>

#include "daemon/connection.hpp"

namespace ct::daemon {

class Server {
 public:
  static constexpr std::size_t kMaxClients = 1024;

  Server(Node& node, os::Poller& poller, int listener)
      : node_(node), poller_(poller), listener_(listener) {}

  Result<void> start();

 private:
  os::Poller::Turn accept_one();

  Node& node_;
  os::Poller& poller_;
  int listener_;
  os::Fd spare_;  // given up to turn a client away when no descriptor is left
  std::uint64_t last_client_ = 0;
  std::unordered_map<ClientId, std::shared_ptr<Connection>> connections_;
  os::Poller::Watch watch_;
};

}  // namespace ct::daemon
