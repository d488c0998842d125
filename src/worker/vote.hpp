// Settles what two or three replicas wrote, as an FPGA's voter does.
#pragma once

#include <cstddef>
#include <span>

#include "device/device.hpp"

namespace ct::worker {

// Writes to `result` the majority's word, or else the last replica's, and adds to the `mismatches`
// and `disputed` of `tally`. Each replica has as many bytes as `result`. Words have 32 bits, and
// begin anew every `slice_bytes`, so that the counts do not depend on the chunks.
void vote(std::span<const std::byte* const> replicas, std::size_t slice_bytes,
          std::span<std::byte> result, Completion& tally);

}  // namespace ct::worker
