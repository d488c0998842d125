// The kernels of the conformance suites, for the fake's slots.
#pragma once

#include <string_view>

#include "tests/fake_shuffler/slot.hpp"

namespace ct::fake_shuffler {

// It has a bitstream for every slot, and no hold register.
fpga::Design design_named(std::string_view name);

Kernel kernel_named(std::string_view name);

}  // namespace ct::fake_shuffler
