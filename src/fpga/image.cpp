// A Design as bytes.
#include <algorithm>

#include "core/text.hpp"
#include "fpga/design.hpp"

namespace ct::fpga {
namespace {

constexpr std::string_view kConventionNames[] = {"native", "artico3", "stream"};
constexpr std::size_t kMaxHeaderBytes = 1U << 16U;

Result<std::uint32_t> take_number(std::string_view& words) {
  const std::string_view word = take_until(words, ' ');
  const auto number = parse_unsigned(word);
  if (!number || *number > UINT32_MAX)
    return fail(COTENANT_INVALID, "'{}' is not a number", printable(word));
  return static_cast<std::uint32_t>(*number);
}

Result<std::string> take_part(std::string_view& words, std::string_view& parts) {
  CT_ASSIGN(const std::uint32_t bytes, take_number(words));
  if (bytes > parts.size())
    return fail(COTENANT_INVALID, "it is cut short by at least {} bytes", bytes - parts.size());
  std::string part(parts.substr(0, bytes));
  parts.remove_prefix(bytes);
  return part;
}

Result<void> read_line(std::string_view words, const Declaration& declaration,
                       std::string_view& parts, Design& design) {
  const std::string_view key = take_until(words, ' ');
  if (key == "convention") {
    const auto* found = std::ranges::find(kConventionNames, words);
    if (found == std::end(kConventionNames))
      return fail(COTENANT_INVALID, "no convention is called '{}'", printable(words));
    design.convention = static_cast<Convention>(found - std::begin(kConventionNames));
  } else if (key == "banks") {
    CT_ASSIGN(design.banks, take_number(words));
    CT_ASSIGN(design.bank_words, take_number(words));
  } else if (key == "register") {
    CT_ASSIGN(design.registers.emplace_back(), parse_register(words, declaration));
  } else if (key == "hold") {
    design.has_hold = true;
  } else if (key == "part") {
    design.part = words;
  } else if (key == "simulation") {
    CT_ASSIGN(design.simulation, take_part(words, parts));
  } else if (key == "bitstream") {
    CT_ASSIGN(const SlotIndex slot, take_number(words));
    CT_ASSIGN(design.bitstreams[slot], take_part(words, parts));
  } else {
    return fail(COTENANT_INVALID, "its header has the unknown key '{}'", printable(key));
  }
  return {};
}

// `image` follows the line with the version.
Result<Design> read_design(std::string_view image) {
  const std::size_t end = image.substr(0, kMaxHeaderBytes).find("\n\n");
  if (end == std::string_view::npos) return fail(COTENANT_INVALID, "its header does not end");
  std::string_view header = image.substr(0, end);
  std::string_view parts = image.substr(end + 2);
  std::string_view declared = take_until(header, '\n');
  CT_ASSIGN(const std::vector<Declaration> declarations, find_declarations(declared));
  take_until(declared, '(');
  Design design{.name = declarations.front().name,
                .parameters = std::string(take_until(declared, ')'))};
  while (!header.empty()) {
    CT_TRY(read_line(take_until(header, '\n'), declarations.front(), parts, design));
  }
  if (!parts.empty()) return fail(COTENANT_INVALID, "{} bytes follow its end", parts.size());
  return design;
}

}  // namespace

std::string to_image(const Design& design) {
  const Result<Declaration> declaration = declaration_of(design);
  CT_ASSERT(declaration.has_value());
  std::string image = fmt::format(
      "{}{}\ncotenant-kernel/{} {} 1x1 ({})\nconvention {}\nbanks {} {}\n", kFpgaImageMarker,
      kImageVersion, COTENANT_KERNEL_ABI, design.name, design.parameters,
      kConventionNames[raw(design.convention)], design.banks, design.bank_words);
  for (const Register& role : design.registers)
    image += fmt::format("register {}\n", to_string(role, *declaration));
  if (design.has_hold) image += "hold\n";
  if (!design.part.empty()) image += fmt::format("part {}\n", design.part);
  if (!design.simulation.empty()) image += fmt::format("simulation {}\n", design.simulation.size());
  for (const auto& [slot, bytes] : design.bitstreams)
    image += fmt::format("bitstream {} {}\n", slot, bytes.size());
  image += '\n';
  image += design.simulation;
  for (const auto& [slot, bytes] : design.bitstreams) image += bytes;
  return image;
}

Result<Design> parse_image(std::string_view image) {
  if (!image.starts_with(kFpgaImageMarker))
    return fail(COTENANT_INVALID, "this is no FPGA image; `cotenant kernel add` makes one");
  image.remove_prefix(kFpgaImageMarker.size());
  const std::string_view version = take_until(image, '\n');
  if (parse_unsigned(version) != kImageVersion) {
    return fail(COTENANT_VERSION, "the FPGA image has format {}, and this release reads format {}",
                printable(version, 20), kImageVersion);
  }
  Result<Design> design = read_design(image);
  if (!design) {
    return fail(design.error().status, "the FPGA image is damaged: {}", design.error().message);
  }
  CT_TRY(check_design(*design));
  return design;
}

}  // namespace ct::fpga
