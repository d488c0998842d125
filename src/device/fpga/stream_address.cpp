#include "device/fpga/stream_address.hpp"

#include <fmt/format.h>
#include <sys/random.h>

#include <charconv>

#include "core/text.hpp"
#include "os/fd.hpp"

namespace ct::fpga {

Result<MacAddress> random_slot_address(SlotIndex slot) {
  MacAddress address{};
  if (::getrandom(address.data(), address.size(), 0) != static_cast<ssize_t>(address.size()))
    return os::system_error("draw a key for the slot");
  address[0] = static_cast<std::uint8_t>((address[0] & 0xFCU) | 2U);
  address[3] = static_cast<std::uint8_t>(slot);
  return address;
}

std::string format_address(const MacAddress& address) {
  return fmt::format("{:02x}", fmt::join(address, ":"));
}

Result<MacAddress> parse_address(std::string_view text) {
  text = trim(text);
  MacAddress address{};
  bool is_valid = text.size() == 3 * address.size() - 1;
  for (std::size_t i = 0; is_valid && i < address.size(); ++i) {
    const char* digits = &text[3 * i];
    is_valid = std::from_chars(digits, digits + 2, address[i], 16).ptr == digits + 2 &&
               (i == 0 || digits[-1] == ':' || digits[-1] == '-');
  }
  if (is_valid) return address;
  return fail(COTENANT_INVALID, "'{}' is no Ethernet address; write one like 3a:f1:07:02:9c:44",
              printable(text, 40));
}

}  // namespace ct::fpga
