// Keeps the process that serves HTTP running. To the daemon it is one more client.
#pragma once

#include <memory>
#include <optional>

#include "daemon/daemon.hpp"
#include "launch/launcher.hpp"

namespace ct::daemon {

class WebProcess {
 public:
  // Before root is given up. Does nothing unless HTTP was asked for.
  static Result<std::unique_ptr<WebProcess>> listen(const Options& /*options*/) {
    return std::make_unique<WebProcess>();
  }

  // Once the state folder is ours. Both must outlive this.
  Result<void> start(os::Poller& /*poller*/, launch::Launcher& /*launcher*/) { return {}; }

  // Such as "http://127.0.0.1:9400"; empty while HTTP is off.
  std::string address() const { return {}; }

  std::optional<Nanos> next_deadline() const { return std::nullopt; }
  void step(Nanos /*now*/) {}
};

}  // namespace ct::daemon
