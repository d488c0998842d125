// A sampler starts its own program to read NVML, so this one must answer to that too.
#include <gtest/gtest.h>

#include "sensors/nvml_reader.hpp"

int main(int argc, char** argv) {
  if (argc > 1 && argv[1] == ct::sensors::kNvmlCommand) {
    return ct::sensors::run_nvml_reader({argv + 2, argv + argc});
  }
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
