// What several benchmarks need.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <string>

#include "core/result.hpp"
#include "core/statistics.hpp"
#include "os/process.hpp"

namespace ct::bench {

// The path of a program that lies beside this one.
inline std::string sibling_program(const std::string& name) {
  return std::filesystem::path(os::own_program()).replace_filename(name);
}

// Such as "5.3 (4.4-7.0)": the median, the lowest and the highest.
inline std::string spread_cell(const std::vector<double>& values, int decimals) {
  if (values.empty()) return "unknown";
  const Spread spread = spread_of(values);
  return fmt::format("{1:.{0}f} ({2:.{0}f}-{3:.{0}f})", decimals, spread.median, spread.lowest,
                     spread.highest);
}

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
