#pragma once

#include <cstdint>

#include "core/result.hpp"

namespace ct::bench {

Result<void> measure_crowd(std::uint32_t rounds);
Result<void> compare_spoolers(std::uint32_t rounds);
Result<void> measure_shares(std::uint32_t seconds);
Result<void> measure_guarantee(std::uint32_t seconds);

}  // namespace ct::bench
