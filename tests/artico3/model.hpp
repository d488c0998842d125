// ARTICo³ in one thread, round by round, for the kernel `mixer` of the test projects.
#pragma once

#include <cstdint>

namespace ct::test {

struct ModelTrial {
  std::uint64_t seed = 1;
  int steps = 0;
  bool on_fpga = false;
};

// Makes the same random calls of the library and of the model, and expects the same results.
void compare_with_model(const ModelTrial& trial);

}  // namespace ct::test
