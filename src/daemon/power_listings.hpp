// The listings `power` and `counts`, which name no tenant or job.
#pragma once

#include "daemon/node.hpp"

namespace ct::daemon {

std::string list_power(const Node& node);
std::string list_counts(const Node& node);

}  // namespace ct::daemon
