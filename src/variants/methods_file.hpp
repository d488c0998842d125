// The YAML that gives a simulated FPGA's kernels and their methods. docs/variants.md describes it.
#pragma once

#include <string_view>

#include "core/result.hpp"
#include "variants/methods.hpp"

namespace ct {
std::string_view minhas_methods();  // platforms/variants/minhas.yaml
}

namespace ct::variants {

Result<std::vector<SimulatedKernel>> parse_methods(std::string_view bytes);

}  // namespace ct::variants
