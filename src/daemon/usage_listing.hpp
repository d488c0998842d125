// `usage`: the bill for a stretch of time, as JSON.
#pragma once

#include "daemon/node.hpp"
#include "wire/messages.hpp"

namespace ct::daemon {

// Answers once the meters have caught up with the present. A tenant is shown the meters and its own
// part, and the other tenants only as a sum.
void ask_usage(Node& node, const Identity& viewer, const wire::AskUsage& request,
               std::string_view period_starts, Reply reply);

}  // namespace ct::daemon
