// Inputs with known answers for the built-in kernels. The answers come from plain reference code
// that shares nothing with kernels/, or from MachSuite's own files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/platform.hpp"
#include "core/result.hpp"
#include "core/signature.hpp"

namespace ct::samples {

using Bytes = std::vector<std::byte>;

// One group: for each parameter in order, its slice if `in`, or the right slice if `out`. One that
// is `const` is the same in all samples. A group's answer does not depend on its place in the job.
using Sample = std::vector<Bytes>;

std::span<const std::string_view> machsuite_kernels();
std::span<const std::string_view> probe_kernels();
std::span<const std::string_view> accelerator_kernels();
std::span<const std::string_view> application_kernels();

// Equal seeds give equal samples, and all samples of a kernel have the same sizes. Probes do less
// work on a CPU, so their answers depend on `kind`. Takes a few milliseconds at most.
Result<Sample> generate(std::string_view kernel, DeviceKind kind, std::uint64_t seed);

// From the texts of a MachSuite kernel's input.data and check.data.
Result<Sample> parse_machsuite(std::string_view kernel, std::string_view input,
                               std::string_view check);

// Describes the first element of `actual` that is wrong, if any is. Integers must be equal, f64
// within 1e-6 and f32 within 1e-4 (both relative above 1). NaN is wrong.
std::optional<std::string> find_mismatch(ElementType type, std::span<const std::byte> expected,
                                         std::span<const std::byte> actual);

}  // namespace ct::samples
