// Makes bitstreams with the packets that Vivado writes, around a few words of frame data.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fpga/bitstream/bitstream.hpp"

namespace ct::test {

using Words = std::vector<std::uint32_t>;

inline constexpr std::uint32_t kZynq7020 = 0x03727093;
inline constexpr std::uint32_t kZynqUltraScale9 = 0x0484A093;
inline constexpr std::uint32_t kAlveoU250 = 0x04B57093;

class Stream {
 public:
  Stream& raw(const Words& words) {
    words_.insert(words_.end(), words.begin(), words.end());
    return *this;
  }
  Stream& no_ops(std::size_t count) { return raw(Words(count, 0x20000000)); }

  Stream& sync(std::size_t dummies = 8) {
    return raw(Words(dummies, ~0U)).raw({0xBB, 0x11220044, ~0U, ~0U, 0xAA995566}).no_ops(1);
  }

  // More than four words go in a packet of type 2.
  Stream& write(std::uint32_t address, const Words& words) {
    const auto count = static_cast<std::uint32_t>(words.size());
    const std::uint32_t header = 0x30000000 | address << 13U;
    raw(count > 4 ? Words{header, 0x50000000 | count} : Words{header | count});
    for (const std::uint32_t word : words) crc_ = fpga::extend_crc(crc_, address, word);
    return raw(words);
  }

  Stream& command(std::uint32_t code) { return write(4, {code}).no_ops(1); }
  Stream& check_crc() { return raw({0x30000001, std::exchange(crc_, 0)}); }
  Stream& desync() { return write(4, {13}); }

  Stream& reset_crc() {
    command(7);
    crc_ = 0;
    return *this;
  }

  Stream& frames(std::uint32_t idcode, const Words& data) {
    reset_crc().write(12, {idcode}).command(1).write(1, {0x00400000}).write(2, data);
    return check_crc().command(10).command(5).check_crc();
  }

  const Words& words() const { return words_; }

  std::string bin(fpga::ByteOrder order = fpga::ByteOrder::plain) const {
    std::string bytes;
    for (const std::uint32_t word : words_) {
      for (int byte = 0; byte < 4; ++byte)
        bytes += static_cast<char>(word >> 8 * (order == fpga::ByteOrder::plain ? 3 - byte : byte));
    }
    return bytes;
  }
  std::string swapped() const { return bin(fpga::ByteOrder::swapped); }

  std::string bit(const std::string& part, const std::string& design = "top") const {
    return fpga::to_bit({design, part, "2026/01/02", "03:04:05"}, bin());
  }

 private:
  Words words_;
  std::uint32_t crc_ = 0;
};

// A fake FPGA finds the slot and the design's number after this word.
inline constexpr std::uint32_t kFrameMark = 0xF4A3E500;
inline constexpr std::uint32_t kWholeFabric = 99;

inline Stream partial_for(std::uint32_t idcode, std::uint32_t slot = 0, std::uint32_t design = 1,
                          std::size_t frame_words = 8) {
  Words data{kFrameMark, slot, design};
  data.resize(frame_words, 0x12345678);
  return Stream().sync().frames(idcode, data).desync().no_ops(4);
}

inline Stream full_for(std::uint32_t idcode) {
  Stream stream;
  stream.sync().write(16, {0}).command(9).frames(idcode, {kFrameMark, kWholeFabric, 0, 1, 2, 3});
  return stream.desync().no_ops(4);
}

}  // namespace ct::test
