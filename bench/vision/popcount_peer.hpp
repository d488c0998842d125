// Matching as anyone would write it, built for this very processor.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ct::bench {

// Gives what the kernel `hamming` does. A descriptor is four words.
void match_by_popcount(const std::uint64_t* map, std::size_t entries, const std::uint64_t* queries,
                       std::size_t count, std::uint32_t* nearest);

}  // namespace ct::bench
