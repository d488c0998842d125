// What has been built before, in the user's cache folder, by a hash of all that went into it.
// Without such a folder, builds are only slower.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "core/result.hpp"

namespace ct::artico3 {

// What `make` returns, or returned for the same `inputs`. Failures are not kept.
Result<std::string> cached(std::span<const std::string> inputs,
                           const std::function<Result<std::string>()>& make);

// Removes what has not been used for a month.
void trim_cache();

}  // namespace ct::artico3
