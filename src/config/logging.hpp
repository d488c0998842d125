// How the daemon logs, as the configuration or the command line says.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/result.hpp"

namespace ct::config {

enum class LogLevel : std::uint8_t { debug, info, warning, error };
inline constexpr std::array<std::string_view, 4> kLogLevels{"debug", "info", "warning", "error"};

struct Logging {
  // These leave the value alone if `name` is empty. An error says only what to write instead.
  Result<void> set_level(std::string_view name);
  Result<void> set_format(std::string_view name);

  // What is unset here is taken from there.
  Logging over(const Logging& other) const {
    return {level ? level : other.level, json ? json : other.json};
  }

  std::optional<LogLevel> level;
  std::optional<bool> json;
};

}  // namespace ct::config
