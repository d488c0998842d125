#include "fpga/bitstream/packets.hpp"

#include <algorithm>
#include <array>
#include <optional>

namespace ct::fpga {
namespace {

constexpr std::uint32_t kNoOp = 0x20000000;
constexpr std::uint32_t kBusWidthWords[] = {0x000000BB, 0x11220044};
constexpr std::uint32_t kWriteOpcode = 2;
constexpr std::uint32_t kReservedOpcode = 3;
constexpr std::size_t kMaxDies = 8;
constexpr std::size_t kMaxIdcodes = 16;

enum ConfigurationRegister : std::uint32_t {
  kCrcRegister = 0x00,
  kFrameData = 0x02,
  kCommand = 0x04,
  kMultipleFrames = 0x0A,
  kIdcode = 0x0C,
  kBootAddress = 0x10,
  kCiphertextWords = 0x1A,
  kNextDie = 0x1E,
};

enum ConfigurationCommand : std::uint32_t { kResetCrc = 7, kSwitchClock = 9, kDesynchronise = 13 };

// Ordinary files never write these, so we could not see whether the CRC covers them.
constexpr std::uint32_t kOutsideKnownCrc[] = {0x08, 0x0F, 0x12, 0x14, 0x15, 0x16, kNextDie};

// CRC-32C, for so many bits at a time.
template <unsigned Bits>
constexpr auto kCrcTable = [] {
  std::array<std::uint32_t, 1U << Bits> table{};
  for (std::uint32_t index = 0; index < table.size(); ++index) {
    std::uint32_t crc = index;
    for (unsigned bit = 0; bit < Bits; ++bit) crc = crc >> 1U ^ ((crc & 1U) != 0 ? 0x82F63B78 : 0);
    table[index] = crc;
  }
  return table;
}();

bool is_bus_width_word(std::uint32_t word) { return std::ranges::count(kBusWidthWords, word) > 0; }

class PacketWalker {
 public:
  PacketWalker(std::string_view payload, ByteOrder order, std::size_t file_offset)
      : payload_(payload), order_(order), file_offset_(file_offset) {}

  Result<Packets> walk() {
    CT_TRY(walk_die(0, payload_.size() / 4));
    if (found_.crcs_wrong > 0 && found_.crcs_right > 0) return fail(first_wrong_crc_);
    if (payload_.size() % 4 != 0) return cut("it ends within a word");
    if (!found_.encrypted && dies_[0].synchronised)
      return cut("it ends before the command that desynchronises");
    if (!found_.encrypted && dies_[0].announced) return cut("it ends before a sync word");
    found_.boots = sets_boot_address_ && switches_clock_;
    return found_;
  }

 private:
  // Each die passes the next one's stream on, in any number of pieces.
  struct Die {
    bool announced = false;  // by the pattern that comes before a sync word
    bool synchronised = false;
    std::optional<std::uint32_t> address;  // of the latest packet of type 1
    std::optional<std::uint32_t> crc;      // empty while it cannot be known
  };

  std::uint32_t word(std::size_t index) const { return word_at(payload_, 4 * index, order_); }
  std::size_t byte_of(std::size_t index) const { return file_offset_ + 4 * index; }

  static tl::unexpected<Error> cut(std::string_view how) {
    return fail(COTENANT_INVALID, "it is cut short: {}; copy it again", how);
  }

  tl::unexpected<Error> damaged(std::size_t index, std::string_view how) const {
    return fail(COTENANT_INVALID, "it is damaged: {:#010x} at byte {} {}; copy or build it again",
                word(index), byte_of(index), how);
  }

  Result<void> walk_die(std::size_t depth, std::size_t end) {
    Die& die = dies_[depth];
    while (next_ < end) {
      const std::size_t at = next_++;
      const std::uint32_t header = word(at);
      // Zeros part the rows of a bitstream that was made for debugging.
      if (header == kNoOp || header == kDummyWord || header == 0) continue;
      if (is_bus_width_word(header)) {
        die.announced = true;
      } else if (header == kSyncWord) {
        die = {.synchronised = true};
        if (depth == 0) ++found_.sections;
      } else if (die.synchronised) {
        CT_TRY(take_packet(at, depth, end));
      } else {
        return damaged(at, "is neither padding nor a sync word");
      }
    }
    return {};
  }

  Result<void> take_packet(std::size_t at, std::size_t depth, std::size_t end) {
    Die& die = dies_[depth];
    const std::uint32_t header = word(at);
    const std::uint32_t type = header >> 29U;
    const std::uint32_t opcode = header >> 27U & 3U;
    constexpr std::uint32_t reserved_in_type_1 = 0x07FC1800;
    const bool first_type = type == 1 && (header & reserved_in_type_1) == 0;
    if ((!first_type && (type != 2 || !die.address)) || opcode == 0 || opcode == kReservedOpcode)
      return damaged(at, "begins no packet");
    if (first_type) die.address = header >> 13U & 0x1FU;
    if (opcode != kWriteOpcode) return {};  // what is read is not in the file
    const std::size_t count = header & (first_type ? 0x7FFU : 0x7FFFFFFU);
    if (count > end - next_) {
      if (depth > 0) return damaged(at, "begins a packet that runs past its die's stream");
      return cut(fmt::format("the packet at byte {} has {} words, and {} follow", byte_of(at),
                             count, end - next_));
    }
    if (count == 0) return {};
    if (std::ranges::count(kOutsideKnownCrc, *die.address) > 0) die.crc.reset();
    if (die.address == kNextDie) {
      if (depth + 1 == kMaxDies) return damaged(at, "passes data to more dies than any part has");
      found_.dies = std::max(found_.dies, static_cast<std::uint32_t>(depth + 2));
      return walk_die(depth + 1, next_ + count);
    }
    if (die.address == kCiphertextWords && word(next_) != 0) return skip_ciphertext(count, end);
    if (die.address == kFrameData) found_.frame_words += count;
    for (const std::size_t last = next_ + count; next_ < last; ++next_) write(die, next_);
    return {};
  }

  // The command that desynchronises is encrypted too, so the count is all that shows a cut.
  Result<void> skip_ciphertext(std::size_t count, std::size_t end) {
    const std::uint32_t promised = word(next_);
    const std::size_t left = end - next_ - count;
    if (promised > left)
      return cut(fmt::format("it promises {} encrypted words, and {} follow", promised, left));
    found_.encrypted = true;
    next_ = end;
    return {};
  }

  void write(Die& die, std::size_t at) {
    const std::uint32_t value = word(at);
    const std::uint32_t address = *die.address;
    if (address == kCrcRegister) {
      if (die.crc == value) ++found_.crcs_right;
      if (die.crc && die.crc != value && found_.crcs_wrong++ == 0)
        first_wrong_crc_ = damaged(at, "is not the CRC of the data before it").value();
      die.crc = 0;
      return;
    }
    if (die.crc) die.crc = extend_crc(*die.crc, address, value);
    if (address == kFrameData) return;
    if (address == kMultipleFrames) found_.compressed = true;
    if (address == kBootAddress) sets_boot_address_ = true;
    if (address == kIdcode && found_.idcodes.size() < kMaxIdcodes &&
        std::ranges::count(found_.idcodes, value) == 0) {
      found_.idcodes.push_back(value);
    }
    if (address != kCommand) return;
    if (value == kResetCrc) die.crc = 0;
    if (value == kSwitchClock) switches_clock_ = true;
    if (value == kDesynchronise) die.synchronised = false;
  }

  std::string_view payload_;
  ByteOrder order_;
  std::size_t file_offset_;
  std::size_t next_ = 0;
  std::array<Die, kMaxDies> dies_;
  Packets found_;
  Error first_wrong_crc_;
  bool sets_boot_address_ = false;
  bool switches_clock_ = false;
};

}  // namespace

std::uint32_t word_at(std::string_view bytes, std::size_t offset, ByteOrder order) {
  const auto* first = reinterpret_cast<const std::uint8_t*>(bytes.data() + offset);
  const std::uint32_t plain = std::uint32_t{first[0]} << 24U | std::uint32_t{first[1]} << 16U |
                              std::uint32_t{first[2]} << 8U | first[3];
  return order == ByteOrder::plain ? plain : __builtin_bswap32(plain);
}

std::uint32_t extend_crc(std::uint32_t crc, std::uint32_t address, std::uint32_t word) {
  crc ^= word;
  for (int byte = 0; byte < 4; ++byte) crc = crc >> 8U ^ kCrcTable<8>[crc & 0xFFU];
  return crc >> 5U ^ kCrcTable<5>[(crc ^ address) & 0x1FU];
}

Result<Packets> walk_packets(std::string_view payload, ByteOrder order, std::size_t file_offset) {
  return PacketWalker(payload, order, file_offset).walk();
}

}  // namespace ct::fpga
