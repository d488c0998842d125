// Whether a daemon that answers could also store a job.
#pragma once

#include "core/result.hpp"
#include "web/json.hpp"

namespace ct::web {

// Given the listing "daemon". Call it as the daemon's user.
Result<void> check_state(const Json& daemon);

}  // namespace ct::web
