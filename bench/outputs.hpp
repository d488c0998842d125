#pragma once

#include <unistd.h>

#include <filesystem>
#include <string>

#include "core/result.hpp"

namespace ct::bench {

// Refuses, before any long work, a file that could not be written or that is the input.
inline Result<void> check_output(const std::string& path, const std::string& input) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (fs::equivalent(path, input, ignored)) {
    return fail(COTENANT_INVALID, "{} is the input; choose another file for the output", path);
  }
  const fs::path folder = fs::absolute(path, ignored).parent_path();
  if (!fs::is_directory(path, ignored) && ::access(folder.c_str(), W_OK | X_OK) == 0) return {};
  return fail(COTENANT_INVALID, "cannot write {}; name a file in a folder of yours", path);
}

}  // namespace ct::bench
