#include "fpga/bitstream/bitstream.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "fpga/bitstream/parts.hpp"

namespace ct::fpga {
namespace {

using namespace std::string_view_literals;

// The Zynq's manager looks no further for a sync word.
constexpr std::size_t kSyncWithinBytes = 128;

// Files that are mistaken for bitstreams, by what is in their first bytes.
struct Lookalike {
  std::string_view mark;
  bool at_start;
  std::string_view advice;
};

constexpr std::string_view kReversedBits =
    "a bitstream with the bits of each byte reversed; write it again with write_cfgmem "
    "-disablebitswap, or give the .bit";
constexpr Lookalike kLookalikes[] = {
    {"\x1F\x8B", true, "compressed with gzip; unpack it first"},
    {"PK\x03\x04", true, "a zip archive, as an .xsa is; unpack the .bit from it"},
    {"xclbin2", true, "an .xclbin; take its BITSTREAM section out with xclbinutil"},
    {"version https://git-lfs", true, "a pointer of Git LFS; run `git lfs pull`"},
    {"Xilinx ASCII Bitstream", true, "a bitstream as text (.rbt); give the .bit"},
    {":02000004", true, "an image for flash (.mcs); give the .bit"},
    {"\x66\x55\x99\xAA"
     "XNLX",
     false, "a boot image, as BOOT.BIN and .pdi files are; give the .bit that went into it"},
    {"\x55\x99\xAA\x66", false, kReversedBits},
    {"\x66\xAA\x99\x55", false, kReversedBits},
};

std::optional<std::string_view> recognise_lookalike(std::string_view file) {
  const std::string_view start = file.substr(0, kSyncWithinBytes);
  for (const Lookalike& other : kLookalikes) {
    const std::size_t at = start.find(other.mark);
    if (other.at_start ? at == 0 : at != std::string_view::npos) return other.advice;
  }
  return std::nullopt;
}

// Their packets have other sizes.
bool is_older_family(std::string_view device) {
  return std::ranges::any_of(std::array{"xc2"sv, "xc3"sv, "xc4"sv, "xc6s"sv},
                             [&](std::string_view family) { return device.starts_with(family); });
}

std::optional<Part> part_in_header(const Bitstream& bitstream) {
  if (!bitstream.header) return std::nullopt;
  const Result<Part> part = parse_part(bitstream.header->part);
  return part && !part->device.empty() ? std::optional(*part) : std::nullopt;
}

// Sets the order, and leaves whole words before the sync word.
Result<void> find_sync(Bitstream& bitstream) {
  std::string_view& payload = bitstream.payload;
  // Only these come before it: dummy words, no-ops and the pattern that shows the bus's width.
  const std::size_t at = payload.find_first_not_of("\xFF\x00\xBB\x11\x22\x44\x20"sv);
  const std::string_view sync = at == std::string_view::npos ? ""sv : payload.substr(at, 4);
  const bool plain = "\xAA\x99\x55\x66"sv.starts_with(sync);
  if (!plain && !"\x66\x55\x99\xAA"sv.starts_with(sync)) {
    if (bitstream.header)
      return fail(COTENANT_INVALID,
                  "it is damaged: no sync word follows its header; copy it again");
    return fail(
        COTENANT_INVALID,
        "it is no Xilinx bitstream, or is damaged: it begins with neither a .bit header nor "
        "a sync word; give a .bit or .bin from Vivado or bootgen");
  }
  if (sync.size() < 4)
    return fail(COTENANT_INVALID, "it is cut short: it ends before a sync word; copy it again");
  bitstream.order = plain ? ByteOrder::plain : ByteOrder::swapped;
  payload.remove_prefix(at % 4);
  return {};
}

std::string describe_idcode(std::uint32_t idcode) {
  const std::vector<std::string> devices = devices_with(idcode);
  return fmt::format("{} (IDCODE 0x{:08X})",
                     devices.empty() ? "a part unknown to this release" : join(devices, " or "),
                     idcode);
}

// For a part whose IDCODE we do not know, and which the header does not name.
Error refuse_unknown_part(const Bitstream& bitstream, const Part& wanted) {
  std::string message = fmt::format("this release does not know the part {}", wanted.device);
  if (const auto meant = closest(wanted.device, known_devices()))
    message += fmt::format(" (did you mean {}?)", *meant);
  if (const std::optional<Part> named = part_in_header(bitstream))
    return {COTENANT_INVALID, fmt::format("it is for {}, and {}", named->device, message)};
  return {COTENANT_INVALID,
          fmt::format("it is for {}, and {}; if they are the same, give that IDCODE as the part",
                      describe_idcode(bitstream.packets.idcodes.front()), message)};
}

}  // namespace

std::optional<bool> Bitstream::is_partial() const {
  if (header && to_lower(header->option("partial")) == "true") return true;
  if (packets.boots) return false;
  return std::nullopt;
}

std::string Bitstream::part() const {
  const std::optional<Part> named = part_in_header(*this);
  if (packets.idcodes.empty()) return named ? named->device : "";
  const std::uint32_t idcode = packets.idcodes.front();
  if (named && (named->has_idcode(idcode) || named->idcodes.empty())) return named->device;
  const std::vector<std::string> devices = devices_with(idcode);
  return devices.empty() ? "" : devices.front();
}

std::vector<std::string> Bitstream::warnings() const {
  std::vector<std::string> all;
  const std::optional<Part> named = part_in_header(*this);
  if (named && !named->idcodes.empty() && !packets.idcodes.empty() &&
      !named->has_idcode(packets.idcodes.front())) {
    all.push_back(fmt::format("its header names {}, but its packets are for {}", named->device,
                              describe_idcode(packets.idcodes.front())));
  }
  if (packets.encrypted) {
    all.push_back(fmt::format("it is encrypted, so only its length{} could be checked",
                              named ? " and its header" : ", and not its part,"));
  }
  if (packets.crcs_wrong > 0)
    all.emplace_back("none of its CRCs is as Vivado computes them, so the FPGA may refuse it");
  return all;
}

Result<Bitstream> read_bitstream(std::string_view file) {
  if (file.empty()) return fail(COTENANT_INVALID, "it is empty; copy or build it again");
  if (file.size() > kMaxBitstreamBytes) {
    return fail(COTENANT_LIMIT, "it is larger than the limit of {} for a bitstream",
                format_bytes(kMaxBitstreamBytes));
  }
  Bitstream bitstream{.payload = file};
  if (begins_as_bit(file)) {
    CT_ASSIGN(bitstream.header, take_bit_header(bitstream.payload));
  }
  if (const auto other = recognise_lookalike(bitstream.payload))
    return fail(COTENANT_INVALID, "it is {}", *other);
  if (const auto named = part_in_header(bitstream); named && is_older_family(named->device)) {
    return fail(COTENANT_INVALID, "it is for {}; use a part of the 7 series or a later one",
                bitstream.header->part);
  }
  CT_TRY(find_sync(bitstream));
  const auto offset = static_cast<std::size_t>(bitstream.payload.data() - file.data());
  CT_ASSIGN(bitstream.packets, walk_packets(bitstream.payload, bitstream.order, offset));
  return bitstream;
}

Result<void> check_part(const Bitstream& bitstream, std::string_view part) {
  CT_ASSIGN(const Part wanted, parse_part(part));
  const auto wrong = [&](std::string_view found) {
    return fail(COTENANT_INVALID, "wrong part: {}, not {}; build it for that part, or name its own",
                found, printable(trim(part), 60));
  };
  const std::vector<std::uint32_t>& idcodes = bitstream.packets.idcodes;
  const std::optional<Part> named = part_in_header(bitstream);
  if (!named && idcodes.empty()) {
    if (bitstream.packets.encrypted) return {};  // the FPGA compares the IDCODE that it decrypts
    return fail(COTENANT_INVALID, "it has no IDCODE, so its part cannot be told; build it again");
  }
  if (wanted.idcodes.empty() && !(named && named->is_same_chip(wanted)))
    return fail(refuse_unknown_part(bitstream, wanted));
  if (!wanted.idcodes.empty() && !idcodes.empty() && !wanted.has_idcode(idcodes.front()))
    return wrong("it is for " + describe_idcode(idcodes.front()));
  // An IDCODE that was asked for, and found, leaves nothing for the header to add.
  if (!named || (wanted.device.empty() && !idcodes.empty())) return {};
  const bool other_package =
      !wanted.package.empty() && !named->package.empty() && wanted.package != named->package;
  if (!named->is_same_chip(wanted) || other_package)
    return wrong(fmt::format("its header names {} ({})", named->device, bitstream.header->part));
  return {};
}

std::string to_bin(const Bitstream& bitstream, ByteOrder order) {
  const std::string_view payload = bitstream.payload;
  std::size_t sync = 0;
  while (word_at(payload, sync, bitstream.order) != kSyncWord) sync += 4;
  // Only the Zynq's manager minds, and only in a full image. All others get every word.
  const bool is_searched = bitstream.part().starts_with("xc7z") && bitstream.is_partial() != true;
  std::string bin;
  bin.reserve(payload.size());
  std::size_t at = 0;
  for (; is_searched && at < sync && bin.size() + sync - at >= kSyncWithinBytes; at += 4) {
    if (word_at(payload, at, bitstream.order) != kDummyWord) bin += payload.substr(at, 4);
  }
  bin += payload.substr(at);
  if (order == bitstream.order) return bin;
  for (char* word = bin.data(); word != bin.data() + bin.size(); word += 4) {
    std::swap(word[0], word[3]);
    std::swap(word[1], word[2]);
  }
  return bin;
}

Result<std::string> to_loadable(std::string_view file, std::string_view part) {
  CT_ASSIGN(const Bitstream bitstream, read_bitstream(file));
  if (!part.empty()) CT_TRY(check_part(bitstream, part));
  return to_bin(bitstream, ByteOrder::swapped);
}

}  // namespace ct::fpga
