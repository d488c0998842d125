// For tests: finds MachSuite's own files, which are not part of this project.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "samples/samples.hpp"

namespace ct::samples {

inline std::filesystem::path data_folder() {
  const char* data = std::getenv("COTENANT_DATA");
  return data != nullptr ? data : COTENANT_SOURCE_DIR "/../shared/data";
}

inline std::filesystem::path machsuite_folder() { return data_folder() / "machsuite"; }

inline Result<Sample> read_machsuite(std::string_view kernel) {
  const auto read = [&](const char* name) {
    std::ostringstream text;
    text << std::ifstream(machsuite_folder() / kernel / name).rdbuf();
    return text.str();
  };
  return parse_machsuite(kernel, read("input.data"), read("check.data"));
}

}  // namespace ct::samples

#define CT_SKIP_WITHOUT_MACHSUITE()                                    \
  if (!std::filesystem::exists(::ct::samples::machsuite_folder()))     \
  GTEST_SKIP() << ::ct::samples::machsuite_folder() << " is missing; " \
               << "set COTENANT_DATA to a folder that holds machsuite/"
