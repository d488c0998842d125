// Xilinx bitstreams, as .bit and as .bin in either byte order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "fpga/bitstream/header.hpp"
#include "fpga/bitstream/packets.hpp"

namespace ct::fpga {

inline constexpr std::size_t kMaxBitstreamBytes = std::size_t{512} << 20U;

// A file that is whole and undamaged, as far as can be told.
struct Bitstream {
  std::optional<BitHeader> header;  // of a .bit
  ByteOrder order = ByteOrder::plain;
  std::string_view payload;  // whole words, within the file that was read
  Packets packets;

  // Empty where neither the header nor the packets tell.
  std::optional<bool> is_partial() const;

  // Such as "xc7z020", by the IDCODE and else by the header. Empty if neither is known.
  std::string part() const;

  // What could not be checked, or looks wrong, for a person to read.
  std::vector<std::string> warnings() const;
};

// An error's message reads on from the file's name and a colon.
Result<Bitstream> read_bitstream(std::string_view file);

// `part` is a name in any of its spellings, or an IDCODE such as "0x03727093".
Result<void> check_part(const Bitstream& bitstream, std::string_view part);

// The payload, with its sync word where the Zynq's manager looks for it.
std::string to_bin(const Bitstream& bitstream, ByteOrder order);

// The words that a loader takes, in the swapped order. Refuses a file that is cut or damaged, and
// one for another part, unless `part` is empty.
Result<std::string> to_loadable(std::string_view file, std::string_view part);

}  // namespace ct::fpga
