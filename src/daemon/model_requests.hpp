// Clients' requests about the models.
#pragma once

#include "daemon/node.hpp"

namespace ct::daemon {

// Checks the user's right to it, and leaves the work to the trainer's thread. `reply` is called
// once, perhaps before this returns.
void ask_models(Node& node, const Identity& client, const wire::AskModel& request, std::string text,
                Trainer::Reply reply);

}  // namespace ct::daemon
