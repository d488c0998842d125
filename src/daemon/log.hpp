// The daemon's messages to its operator, on stderr.
#pragma once

#include <fmt/core.h>

#include "os/fd.hpp"
#include "os/file.hpp"

namespace ct::daemon {

template <typename... Args>
void log(fmt::format_string<Args...> format, Args&&... args) {
  const std::string line = "cotenant: " + fmt::format(format, std::forward<Args>(args)...) + "\n";
  // A log that cannot be written is no reason to stop serving.
  std::ignore = os::write_all(STDERR_FILENO, line);
}

}  // namespace ct::daemon
