#include "fpga/bitstream/parts.hpp"

#include <algorithm>
#include <charconv>

#include "core/text.hpp"

namespace ct::fpga {
namespace {

constexpr std::uint32_t kWithoutRevision = 0x0FFFFFFF;
constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz";

struct KnownChip {
  std::uint32_t idcode;
  std::string_view names;  // without "xc", separated by spaces
};

// A Zynq UltraScale+ has two: that of its programmable logic, which Vivado writes, and that of its
// JTAG port, which the manuals list. The first may be a Kintex's too.
// clang-format off
constexpr KnownChip kKnownChips[] = {
    {0x03723093, "7z007s"}, {0x03722093, "7z010"}, {0x0373C093, "7z012s"}, {0x03728093, "7z014s"},
    {0x0373B093, "7z015"}, {0x03727093, "7z020"}, {0x0372C093, "7z030"}, {0x03732093, "7z035"},
    {0x03731093, "7z045"}, {0x03736093, "7z100"},

    {0x04A43093, "zu2eg zu2cg"}, {0x04711093, "zu2eg zu2cg"},
    {0x04A42093, "zu3eg zu3cg"}, {0x04710093, "zu3eg zu3cg"},
    {0x04A47093, "zu4ev zu4eg zu4cg"}, {0x04721093, "zu4ev zu4eg zu4cg"},
    {0x04A46093, "zu5ev zu5eg zu5cg"}, {0x04720093, "zu5ev zu5eg zu5cg"},
    {0x0484B093, "zu6eg zu6cg"}, {0x04A4B093, "zu6eg zu6cg"}, {0x04739093, "zu6eg zu6cg"},
    {0x04A5A093, "zu7ev zu7eg zu7cg"}, {0x04730093, "zu7ev zu7eg zu7cg"},
    {0x0484A093, "zu9eg zu9cg ku9p"}, {0x04738093, "zu9eg zu9cg"},
    {0x04A4E093, "zu11eg ku11p"}, {0x04740093, "zu11eg"},
    {0x04A52093, "zu15eg ku13p"}, {0x04750093, "zu15eg"},
    {0x04A57093, "zu17eg"}, {0x04759093, "zu17eg"},
    {0x04A56093, "zu19eg ku15p"}, {0x04758093, "zu19eg"},
    {0x04A49093, "k26"}, {0x04724093, "k26"},

    {0x03622093, "7s6"}, {0x03620093, "7s15"}, {0x037C4093, "7s25"}, {0x0362F093, "7s50"},
    {0x037C8093, "7s75"}, {0x037C7093, "7s100"},
    {0x037C3093, "7a12t"}, {0x0362E093, "7a15t"}, {0x037C2093, "7a25t"}, {0x0362D093, "7a35t"},
    {0x0362C093, "7a50t"}, {0x03632093, "7a75t"}, {0x03631093, "7a100t"}, {0x03636093, "7a200t"},
    {0x03647093, "7k70t"}, {0x0364C093, "7k160t"}, {0x03651093, "7k325t"}, {0x03747093, "7k355t"},
    {0x03656093, "7k410t"}, {0x03752093, "7k420t"}, {0x03751093, "7k480t"},
    {0x03671093, "7v585t"}, {0x036B3093, "7v2000t"}, {0x03667093, "7vx330t"},
    {0x03682093, "7vx415t"}, {0x03687093, "7vx485t"}, {0x03692093, "7vx550t"},
    {0x03691093, "7vx690t"}, {0x03696093, "7vx980t"}, {0x036D5093, "7vx1140t"},
    {0x036D9093, "7vh580t"}, {0x036DB093, "7vh870t"},

    {0x03824093, "ku025"}, {0x03823093, "ku035"}, {0x03822093, "ku040"}, {0x03919093, "ku060"},
    {0x03844093, "ku095"}, {0x0390D093, "ku115"}, {0x03939093, "vu065"}, {0x03843093, "vu080"},
    {0x03842093, "vu095"}, {0x0392D093, "vu125"}, {0x03933093, "vu160"}, {0x03931093, "vu190"},
    {0x0396D093, "vu440"},

    {0x04AC4093, "au10p"}, {0x04AC2093, "au15p"}, {0x04A65093, "au20p"}, {0x04A64093, "au25p"},
    {0x04A63093, "ku3p"}, {0x04A62093, "ku5p"}, {0x04ACF093, "ku19p"}, {0x04B39093, "vu3p"},
    {0x04B2B093, "vu5p"}, {0x04B29093, "vu7p"}, {0x04B31093, "vu9p"}, {0x04B49093, "vu11p"},
    {0x04B51093, "vu13p"}, {0x04BA1093, "vu19p"}, {0x04B6B093, "vu31p"}, {0x04B69093, "vu33p"},
    {0x04B71093, "vu35p"}, {0x04B79093, "vu37p"},
    {0x04B77093, "u50"}, {0x04B37093, "u200"}, {0x04B57093, "u250"}, {0x04B7D093, "u280 u55c"},
};
// clang-format on

// Calls `visit` with each IDCODE and name.
template <typename Visit>
void for_each_known(const Visit& visit) {
  for (const KnownChip& chip : kKnownChips) {
    for (std::string_view names = chip.names; !names.empty();)
      visit(chip.idcode, take_until(names, ' '));
  }
}

// Letters and then three digits or more, before or after the speed grade.
std::string find_package(std::string_view rest) {
  while (!rest.empty()) {
    // An "i" or "l" before it is a grade of temperature or power.
    rest.remove_prefix(std::min(rest.find_first_of("abcdefghjkmnopqrstuvwxyz"), rest.size()));
    const std::size_t letters = std::min(rest.find_first_not_of(kLetters), rest.size());
    const std::size_t end = std::min(rest.find_first_not_of(kDigits, letters), rest.size());
    if (letters >= 2 && end - letters >= 3) return std::string(rest.substr(0, end));
    rest.remove_prefix(end);
  }
  return {};
}

// Before UltraScale, the package follows the device with nothing between them.
std::size_t device_length(std::string_view name) {
  name = name.substr(0, name.find_first_of("-_ "));
  std::size_t longest = 0;
  for_each_known([&](std::uint32_t, std::string_view known) {
    if (!name.starts_with(known)) return;
    const std::string_view rest = name.substr(known.size());
    const bool ends = rest.empty() || rest == "i" || rest == "l" ||
                      (kDigits.find(rest[0]) == kDigits.npos && !find_package(rest).empty());
    if (ends) longest = std::max(longest, known.size());
  });
  return longest > 0 ? longest : name.size();
}

}  // namespace

bool Part::has_idcode(std::uint32_t idcode) const {
  return std::ranges::count(idcodes, idcode & kWithoutRevision) > 0;
}

bool Part::is_same_chip(const Part& other) const {
  return device == other.device ||
         std::ranges::any_of(other.idcodes, [&](std::uint32_t code) { return has_idcode(code); });
}

Result<Part> parse_part(std::string_view text) {
  const std::string lowered = to_lower(trim(text));
  std::string_view name = lowered;
  const auto refusal = [&] {
    return fail(COTENANT_INVALID,
                "'{}' is no name for a part; write one such as xc7z020, or an IDCODE such as "
                "0x03727093",
                printable(text, 60));
  };
  if (name.starts_with("0x")) {
    std::uint32_t idcode = 0;
    const char* end = name.data() + name.size();
    const auto [stop, error] = std::from_chars(name.data() + 2, end, idcode, 16);
    if (error != std::errc() || stop != end) return refusal();
    return Part{.idcodes = {idcode & kWithoutRevision}};
  }
  // Commercial, automotive, space and defence grades share their bitstreams.
  for (const std::string_view grade : {"xc", "xa", "xqr", "xq"}) {
    if (name.starts_with(grade)) name.remove_prefix(grade.size());
  }
  const std::string_view device = name.substr(0, device_length(name));
  if (!is_identifier(fmt::format("xc{}", device)) || device.find_first_of(kDigits) == device.npos)
    return refusal();
  Part part{fmt::format("xc{}", device), find_package(name.substr(device.size()))};
  for_each_known([&](std::uint32_t idcode, std::string_view known) {
    if (known == device) part.idcodes.push_back(idcode);
  });
  return part;
}

std::vector<std::string> devices_with(std::uint32_t idcode) {
  std::vector<std::string> devices;
  for_each_known([&](std::uint32_t known, std::string_view name) {
    if (known == (idcode & kWithoutRevision)) devices.push_back(fmt::format("xc{}", name));
  });
  return devices;
}

std::vector<std::string> known_devices() {
  std::vector<std::string> devices;
  for_each_known(
      [&](std::uint32_t, std::string_view name) { devices.push_back(fmt::format("xc{}", name)); });
  return devices;
}

}  // namespace ct::fpga
