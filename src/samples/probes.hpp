// The digests of the probe kernels, worked out without doing the probes' work.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/platform.hpp"

namespace ct::samples {

// Empty if `kernel` is no probe.
std::optional<std::vector<float>> probe_digest(std::string_view kernel, DeviceKind kind,
                                               std::uint32_t seed);

}  // namespace ct::samples
