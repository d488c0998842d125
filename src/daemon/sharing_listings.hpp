// `devices` and `tenants`: what there is to share, and who has it.
#pragma once

#include "daemon/node.hpp"

namespace ct::daemon {

// Only an operator sees other tenants, and which of their jobs hold slots.
std::string list_devices(const Node& node, const Identity& viewer);
std::string list_tenants(const Node& node, const Identity& viewer);

}  // namespace ct::daemon
