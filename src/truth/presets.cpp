// The files of platforms/, which the program carries.
#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "formats/csv_text.hpp"
#include "truth/sources.hpp"

namespace ct {
std::string_view preset_pynq_z1();
std::string_view preset_zcu102();
std::string_view preset_alveo_u250();
std::string_view preset_h100();
}  // namespace ct

namespace ct::truth {
namespace {

constexpr std::array<std::string_view, 4> kNames = {"pynq-z1", "zcu102", "alveo-u250", "h100"};

struct Alias {
  std::string_view name;
  std::string_view (*yaml)();
};

constexpr std::array<Alias, 12> kAliases = {{
    {kNames[0], preset_pynq_z1},
    {kNames[1], preset_zcu102},
    {kNames[2], preset_alveo_u250},
    {kNames[3], preset_h100},
    {"pynq", preset_pynq_z1},
    {"z1", preset_pynq_z1},
    {"zcu", preset_zcu102},
    {"zynq-zcu102", preset_zcu102},
    {"alveo", preset_alveo_u250},
    {"u250", preset_alveo_u250},
    {"au250", preset_alveo_u250},
    {"nvidia-h100", preset_h100},
}};

}  // namespace

std::span<const std::string_view> preset_names() { return kNames; }

Result<std::string_view> preset_yaml(std::string_view name) {
  // "./pynq" is a file.
  const bool is_path = name.find_first_of("./") != std::string_view::npos;
  for (const Alias& alias : kAliases) {
    if (!is_path && formats::name_key(alias.name) == formats::name_key(name)) return alias.yaml();
  }
  const std::vector<std::string> names(kNames.begin(), kNames.end());
  const std::optional<std::string> meant = closest(name, names);
  return fail(
      COTENANT_INVALID, "there is no preset '{}'; {}", printable(name, 60),
      meant ? fmt::format("did you mean '{}'?", *meant) : "choose from " + join(names, ", "));
}

Result<Platform> preset_platform(std::string_view name, std::span<const Override> overrides) {
  CT_ASSIGN(const std::string_view yaml, preset_yaml(name));
  const FileReader no_files = [](const std::string& /*path*/) -> Result<std::string> {
    return fail(COTENANT_INVALID, "a preset reads no files; name it in a YAML file of your own");
  };
  return parse_platform(yaml, no_files, overrides);
}

}  // namespace ct::truth
