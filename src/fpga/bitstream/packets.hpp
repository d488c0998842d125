// Follows a bitstream's packets as the configuration logic would (UG470, UG570).
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/result.hpp"

namespace ct::fpga {

// `plain` is big-endian, as Vivado writes it. `swapped` has the bytes of each word reversed.
enum class ByteOrder : std::uint8_t { plain, swapped };

inline constexpr std::uint32_t kSyncWord = 0xAA995566;
inline constexpr std::uint32_t kDummyWord = 0xFFFFFFFF;

struct Packets {
  std::vector<std::uint32_t> idcodes;  // each once, in the order written; the first is the part's
  std::uint32_t dies = 1;
  std::uint32_t sections = 0;  // each begins with a sync word
  std::uint64_t frame_words = 0;
  std::uint32_t crcs_right = 0;
  std::uint32_t crcs_wrong = 0;  // only ever with none right: see walk_packets
  bool compressed = false;
  bool encrypted = false;  // then nothing after the start of the ciphertext was read
  bool boots = false;      // it sets the boot address and switches the clock, as only full ones do
};

// The word at a byte offset.
std::uint32_t word_at(std::string_view bytes, std::size_t offset, ByteOrder order);

// One step of the configuration logic's CRC, for a word that is written to a register.
std::uint32_t extend_crc(std::uint32_t crc, std::uint32_t address, std::uint32_t word);

// `payload` begins at `file_offset`, which is for messages. A wrong CRC is damage if another is
// right. If none is, the file may come from a tool or family that computes them otherwise.
Result<Packets> walk_packets(std::string_view payload, ByteOrder order, std::size_t file_offset);

}  // namespace ct::fpga
