// The daemon's messages to its operator, on stderr: lines for people, or JSON objects.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "config/logging.hpp"

namespace ct::daemon {

using Level = config::LogLevel;

// What a program can pick a message out by. As text, only the message is shown.
struct Topic {
  using Value = std::variant<std::string_view, std::uint64_t, double>;

  std::string_view event;
  std::vector<std::pair<std::string_view, Value>> fields;
};

// Any thread may call these.
void set_logging(const config::Logging& logging);
bool logs(Level level);
void write_log(Level level, const Topic& topic, std::string_view message);

template <typename... Args>
void log_at(Level level, const Topic& topic, fmt::format_string<Args...> format, Args&&... args) {
  write_log(level, topic, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void log(const Topic& topic, fmt::format_string<Args...> format, Args&&... args) {
  log_at(Level::info, topic, format, std::forward<Args>(args)...);
}

template <typename... Args>
void warn(const Topic& topic, fmt::format_string<Args...> format, Args&&... args) {
  log_at(Level::warning, topic, format, std::forward<Args>(args)...);
}

template <typename... Args>
void log_error(const Topic& topic, fmt::format_string<Args...> format, Args&&... args) {
  log_at(Level::error, topic, format, std::forward<Args>(args)...);
}

}  // namespace ct::daemon
