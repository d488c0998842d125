// An observation file, boiled down to one time for each kernel of a mix, and one power.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "formats/encoding.hpp"
#include "truth/mix_index.hpp"

namespace ct::truth {

inline constexpr std::size_t kMaxKernels = 512;
inline constexpr std::uint64_t kMaxTableRows = 5'000'000;

struct Table {
  std::vector<std::string> kernels;  // one for each n_ column, which is what the mixes index
  std::vector<std::uint32_t> timed;  // those that have rows
  MixIndex mixes;
  std::uint32_t fullest = 0;  // slots of a mix

  // Medians of the repeats; 0 if not measured.
  std::vector<double> group_ms;  // by share
  std::vector<double> watts;     // by mix

  std::vector<std::string> notes;
};

// `device` may be empty if the file has only one.
Result<Table> read_table(const formats::ByteSource& observations, std::string_view device);

}  // namespace ct::truth
