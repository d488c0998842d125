// Serves /healthz, /metrics and the dashboard, as a client of the daemon.
#pragma once

#include <string>

#include "os/fd.hpp"

namespace ct::web {

struct Setup {
  os::Fd listener;  // bound, listening and not blocking
  std::string token;
  std::string daemon_socket;
};

// Returns only if it cannot go on. SIGPIPE must be ignored.
Result<void> serve(const Setup& setup);

}  // namespace ct::web
