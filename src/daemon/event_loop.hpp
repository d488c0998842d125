// The daemon's one loop.
#pragma once

#include "daemon/node.hpp"

namespace ct::daemon {

struct LoopParts {
  os::Poller& poller;
  const os::Fd& signals;
  store::Journal& journal;
  launch::Launcher& launcher;
  Endpoints& endpoints;
};

// Until SIGTERM or SIGINT, and then until running commands have been stopped.
Result<void> run_loop(Node& node, const LoopParts& parts);

}  // namespace ct::daemon
