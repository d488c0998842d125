// Giving up root, which only the launcher keeps.
#pragma once

#include "daemon/daemon.hpp"
#include "launch/protocol.hpp"

namespace ct::daemon {

// Refuses a `user` that this process cannot become.
Result<launch::Mandate> mandate_of(const Options& options);

// Does nothing unless the configuration names a user. A new state folder becomes that user's.
Result<void> give_up_root(const Options& options);

}  // namespace ct::daemon
