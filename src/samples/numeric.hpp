// References, in double precision, for the kernels on which devices are compared.
#pragma once

#include <optional>
#include <string_view>

#include "core/rng.hpp"
#include "samples/samples.hpp"

namespace ct::samples {

// Empty if `kernel` is none of them.
std::optional<Sample> numeric_sample(std::string_view kernel, Rng& rng);

}  // namespace ct::samples
