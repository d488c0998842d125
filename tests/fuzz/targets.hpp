// The targets that CMakeLists.txt lists, for the driver.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace ct::fuzz {

struct Target {
  std::string_view name;
  int (*run)(const std::uint8_t* data, std::size_t size);
};

std::vector<Target> targets();

}  // namespace ct::fuzz
