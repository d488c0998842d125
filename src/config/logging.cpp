#include "config/logging.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace ct::config {

Result<void> Logging::set_level(std::string_view name) {
  if (name.empty()) return {};
  const auto* found = std::ranges::find(kLogLevels, to_lower(trim(name)));
  if (found == kLogLevels.end())
    return fail(COTENANT_INVALID, "write debug, info, warning or error");
  level = static_cast<LogLevel>(found - kLogLevels.begin());
  return {};
}

Result<void> Logging::set_format(std::string_view name) {
  if (name.empty()) return {};
  const std::string format = to_lower(trim(name));
  if (format != "text" && format != "json") return fail(COTENANT_INVALID, "write text or json");
  json = format == "json";
  return {};
}

}  // namespace ct::config
