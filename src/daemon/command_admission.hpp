// Checks a request to run a command. Whatever could never start is refused here, with the maximum.
#pragma once

#include "daemon/node.hpp"
#include "wire/command_request.hpp"

namespace ct::daemon {

// Without its ids.
Result<spool::Submission> admit_command(const Node& node, const Identity& client,
                                        const wire::CommandRequest& request);

}  // namespace ct::daemon
