// Ethernet addresses, as the stream switch uses them.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/ids.hpp"
#include "core/result.hpp"

namespace ct::fpga {

using MacAddress = std::array<std::uint8_t, 6>;

// The slot in the fourth byte, and 38 random bits in the others.
Result<MacAddress> random_slot_address(SlotIndex slot);

// Locally administered and unicast, as every slot's address is.
constexpr bool may_be_a_slots(std::uint8_t first_byte) { return (first_byte & 3U) == 2; }

// Such as "3a:f1:07:02:9c:44". Dashes and capitals are read too.
std::string format_address(const MacAddress& address);
Result<MacAddress> parse_address(std::string_view text);

}  // namespace ct::fpga
