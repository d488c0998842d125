#include "fpga/boards/board_file.hpp"

#include <algorithm>
#include <filesystem>

#include "core/text.hpp"
#include "formats/csv_text.hpp"
#include "formats/quantity.hpp"
#include "fpga/bitstream/parts.hpp"
#include "fpga/boards/board_values.hpp"
#include "fpga/boards/hardware/host.hpp"
#include "fpga/contract.hpp"
#include "os/file.hpp"

namespace ct {
std::string_view board_preset_files(std::string_view name);
}

namespace ct::fpga {
namespace {

using formats::Layout;
using formats::refuse;
using formats::Section;
using formats::YamlNode;

constexpr std::uint64_t kShellWindowBytes = 1U << 20U;
constexpr std::uint64_t kRegisterPageBytes = 4096;
constexpr std::uint32_t kLastXdmaChannel = 3;

const std::vector<Layout>& board_layouts() {
  static const std::vector<Layout> layouts{
      {"at the top",
       {"version", "name", "part", "clock_mhz", "static", "windows", "access", "uio", "artico3",
        "xdma", "reconfiguration", "manager", "overlay", "hbicap", "gates", "timeouts"}},
      {"under windows",
       {"control", "data", "monitor", "monitor_power", "monitor_events", "stream_switch"}},
      {"under uio", {"cdma", "buffer"}},
      {"under artico3", {"device"}},
      {"under xdma", {"card", "user_base", "channel", "event"}},
      {"under overlay", {"regions", "static_region"}},
      {"under hbicap", {"control", "data", "channel"}},
      {"under gates", {"decoupler", "shutdown_manager", "slot"}},
      {"under timeouts", {"run", "transfer", "gate", "load", "lock"}}};
  return layouts;
}

Result<Section> open_as(const YamlNode* node, std::string_view place) {
  const std::vector<Layout>& layouts = board_layouts();
  return Section::open(node, *std::ranges::find(layouts, place, &Layout::place), layouts);
}

Result<Section> open_under(const Section& top, const std::string& key) {
  return open_as(top.find(key), "under " + key);
}

Result<void> read_required(const Section& section, std::string_view parent, std::string_view key,
                           const AddressRange& usual, AddressRange& value) {
  std::optional<AddressRange> given;
  CT_TRY(read_range(section, key, usual, given));
  if (!given) {
    return fail(COTENANT_INVALID, "{}.{} is missing; give the address of {}", parent, key,
                usual.name);
  }
  value = *given;
  return {};
}

Result<void> check_version(const YamlNode& root) {
  const YamlNode* version = root.find("version");
  if (!version) {
    return fail(COTENANT_INVALID, "it has no version; a board file begins with 'version: {}'",
                kBoardFileVersion);
  }
  if (formats::parse_amount(version->text) == kBoardFileVersion) return {};
  Error error = refuse(*version, fmt::format("this release reads {}", kBoardFileVersion)).value();
  return fail(COTENANT_VERSION, "{}", error.message);
}

Result<void> read_identity(const Section& top, Board& board) {
  CT_TRY(top.read("part", board.part));
  if (!top.find("part"))
    return fail(COTENANT_INVALID, "part is missing; name the FPGA, as in 'part: xc7z020'");
  if (!parse_part(board.part))
    return refuse(*top.find("part"), "write a name such as xc7z020, or an IDCODE");
  board.name = board.part;
  CT_TRY(top.read("name", board.name));
  double clock_mhz = board.clock_hz / 1e6;
  CT_TRY(top.read("clock_mhz", {0.001, 2000}, clock_mhz));
  board.clock_hz = clock_mhz * 1e6;
  return top.read("static", board.static_bitstream);
}

Result<void> read_windows(const Section& top, Board& board) {
  CT_ASSIGN(const Section windows, open_under(top, "windows"));
  for (const auto& [key, range] : {std::pair{"control", &board.control}, {"data", &board.data}}) {
    const AddressRange usual{fmt::format("the {} window", key), 0, kShellWindowBytes};
    CT_TRY(read_required(windows, "windows", key, usual, *range));
    if (range->bytes != kShellWindowBytes)
      return refuse(*windows.find(key), "this window always has 1MiB, so give only its address");
  }
  CT_TRY(read_range(windows, "monitor", {"the monitor", 0, kRegisterPageBytes}, board.monitor));
  CT_TRY(read_range(windows, "monitor_power", {"the monitor's power memory", 0, 512U << 10U},
                    board.monitor_power));
  CT_TRY(read_range(windows, "monitor_events", {"the monitor's event memory", 0, 128U << 10U},
                    board.monitor_events));
  if (board.monitor.has_value() != board.monitor_power.has_value() ||
      board.monitor.has_value() != board.monitor_events.has_value()) {
    return refuse(*top.find("windows"), "give all of monitor, monitor_power and monitor_events");
  }
  return read_range(windows, "stream_switch", {"the stream switch", 0, kRegisterPageBytes},
                    board.stream_switch);
}

// A section that would have no effect is a mistake.
Result<void> refuse_unused(const Section& top, std::string_view key, bool used,
                           std::string_view needs) {
  if (used || !top.find(key)) return {};
  return refuse(*top.find(key), fmt::format("it is used only with '{}'", needs));
}

Result<void> read_access(const Section& top, Board& board) {
  using enum Board::Access;
  CT_TRY(read_choice(top, "access", {"auto", "uio", "artico3", "xdma"}, board.access));
  CT_TRY(refuse_unused(top, "uio", board.access == uio, "access: uio"));
  CT_TRY(refuse_unused(top, "artico3", board.access == artico3, "access: artico3"));
  CT_TRY(refuse_unused(top, "xdma", board.access == xdma, "access: xdma"));

  CT_ASSIGN(const Section of_uio, open_under(top, "uio"));
  CT_TRY(read_range(of_uio, "cdma", {"the CDMA", 0, kRegisterPageBytes}, board.uio.cdma));
  CT_TRY(read_node_name(of_uio, "buffer", board.uio.buffer));
  CT_TRY(refuse_unused(of_uio, "buffer", board.uio.cdma.has_value(), "cdma: ADDRESS"));

  CT_ASSIGN(const Section of_artico3, open_under(top, "artico3"));
  CT_TRY(read_node_name(of_artico3, "device", board.artico3_device));

  CT_ASSIGN(const Section of_xdma, open_under(top, "xdma"));
  CT_TRY(read_index(of_xdma, "card", 255, board.xdma.card));
  CT_TRY(read_address(of_xdma, "user_base", board.xdma.user_base));
  CT_TRY(read_index(of_xdma, "channel", kLastXdmaChannel, board.xdma.channel));
  return read_index(of_xdma, "event", 15, board.xdma.event);
}

Result<void> read_regions(const Section& top, Board::Overlay& overlay) {
  CT_ASSIGN(const Section section, open_under(top, "overlay"));
  CT_TRY(section.read("regions", overlay.regions));
  CT_TRY(section.read("static_region", overlay.static_region));
  const std::vector<std::string>& regions = overlay.regions;
  if (regions.empty() || regions.size() > kMaxFabricSlots) {
    return fail(COTENANT_INVALID,
                "overlay.regions must list the device tree's fpga-region for each slot, up to {}",
                kMaxFabricSlots);
  }
  constexpr std::string_view advice = "write whole paths in the device tree, such as /fpga-full";
  if (!overlay.static_region.starts_with('/'))
    return refuse(*section.find("static_region"), advice);
  for (const std::string& region : regions) {
    if (!region.starts_with('/')) return refuse(*section.find("regions"), advice);
    if (std::ranges::count(regions, region) > 1)
      return refuse(*section.find("regions"), fmt::format("{} is there twice", region));
  }
  return {};
}

Result<void> read_loading(const Section& top, Board& board) {
  using enum Board::Loading;
  const bool on_pcie = board.access == Board::Access::xdma;
  board.loading = on_pcie ? hbicap : manager;
  CT_TRY(read_choice(top, "reconfiguration", {"manager", "overlay", "hbicap"}, board.loading));
  if (on_pcie != (board.loading == hbicap))
    return refuse(*top.find("reconfiguration"), "hbicap and 'access: xdma' go only together");
  CT_TRY(refuse_unused(top, "manager", !on_pcie, "reconfiguration: manager"));
  CT_TRY(refuse_unused(top, "overlay", board.loading == overlay, "reconfiguration: overlay"));
  CT_TRY(refuse_unused(top, "hbicap", on_pcie, "access: xdma"));
  CT_TRY(read_node_name(top, "manager", board.manager));
  if (board.loading == overlay) return read_regions(top, board.overlay);
  if (!on_pcie) return {};
  CT_ASSIGN(const Section section, open_under(top, "hbicap"));
  CT_TRY(read_required(section, "hbicap", "control", {"the HBICAP", 0, kRegisterPageBytes},
                       board.hbicap.control));
  CT_TRY(read_required(section, "hbicap", "data", {"the HBICAP's data port", 0, 64U << 10U},
                       board.hbicap.data));
  return read_index(section, "channel", kLastXdmaChannel, board.hbicap.channel);
}

Result<void> read_gates(const Section& top, Board& board) {
  const YamlNode* list = top.find("gates");
  if (!list || list->kind == YamlNode::Kind::empty) return {};
  if (list->kind != YamlNode::Kind::list)
    return refuse(*list, "write a list, with items such as '- {decoupler: 0x41200000, slot: 0}'");
  for (const YamlNode& item : list->children) {
    CT_ASSIGN(const Section section, open_as(&item, "under gates"));
    std::optional<AddressRange> decoupler;
    std::optional<AddressRange> manager;
    CT_TRY(read_range(section, "decoupler", {"the decoupler", 0, 4}, decoupler));
    CT_TRY(read_range(section, "shutdown_manager", {"the shutdown manager", 0, 4}, manager));
    if (decoupler.has_value() == manager.has_value())
      return refuse(item, "give each gate one address, as decoupler or as shutdown_manager");
    Gate& gate = board.gates.emplace_back(decoupler ? Gate{Gate::Kind::decoupler, *decoupler}
                                                    : Gate{Gate::Kind::shutdown_manager, *manager});
    CT_TRY(read_index(section, "slot", kMaxFabricSlots - 1, gate.slot));
  }
  return {};
}

Result<void> read_timeouts(const Section& top, Board::Timeouts& timeouts) {
  CT_ASSIGN(const Section section, open_under(top, "timeouts"));
  CT_TRY(read_timeout(section, "run", timeouts.run));
  CT_TRY(read_timeout(section, "transfer", timeouts.transfer));
  CT_TRY(read_timeout(section, "gate", timeouts.gate));
  CT_TRY(read_timeout(section, "load", timeouts.load));
  return read_timeout(section, "lock", timeouts.lock);
}

Result<void> check_apart(std::vector<AddressRange> ranges) {
  std::ranges::stable_sort(ranges, {}, &AddressRange::address);
  const auto first = std::ranges::adjacent_find(
      ranges, [](const auto& low, const auto& high) { return low.end() > high.address; });
  if (first == ranges.end()) return {};
  return fail(COTENANT_INVALID,
              "{} at {:#x} overlaps {}, {:#x} bytes at {:#x}; correct one of them", first[1].name,
              first[1].address, first->name, first->bytes, first->address);
}

// XDMA has one address space for registers and another for transfers.
Result<void> check_addresses(const Board& board) {
  std::vector<AddressRange> registers = board.other_registers();
  registers.push_back(board.control);
  if (board.access != Board::Access::xdma) {
    registers.push_back(board.data);
    return check_apart(registers);
  }
  for (const AddressRange& range : registers) {
    if (range.address >= board.xdma.user_base) continue;
    return fail(COTENANT_INVALID,
                "{} at {:#x} lies below xdma.user_base; give its address on the AXI bus, not its "
                "offset",
                range.name, range.address);
  }
  CT_TRY(check_apart(registers));
  return check_apart({board.data, board.hbicap.data});
}

}  // namespace

Result<Board> parse_board(std::string_view yaml) {
  CT_ASSIGN(const YamlNode root, formats::parse_yaml(yaml));
  CT_TRY(check_version(root));
  CT_ASSIGN(const Section top, open_as(&root, "at the top"));
  Board board;
  for (const auto read : {read_identity, read_windows, read_access, read_loading, read_gates})
    CT_TRY(read(top, board));
  CT_TRY(read_timeouts(top, board.timeouts));
  CT_TRY(check_addresses(board));
  return board;
}

std::vector<std::string> preset_names() { return {"pynq-z1", "zcu102", "alveo-u250"}; }

Result<Board> find_board(std::string_view name) {
  const std::vector<std::string> presets = preset_names();
  if (name.find_first_of("./") == std::string_view::npos) {
    const auto preset = std::ranges::find(presets, formats::name_key(name), formats::name_key);
    if (preset != presets.end()) return parse_board(board_preset_files(*preset + ".yaml"));
  }
  const std::string path(name);
  if (!is_there(path)) {
    std::vector<std::string> names = presets;
    names.emplace_back("sim");
    const std::optional<std::string> meant = closest(name, names);
    return fail(COTENANT_NOT_FOUND, "'{}' is neither a board file nor a preset; {}",
                printable(name),
                meant ? fmt::format("did you mean {}?", *meant)
                      : "give a file's path, or one of " + join(names, ", "));
  }
  CT_ASSIGN(const std::string yaml, os::read_file(path, formats::kMaxYamlBytes));
  Result<Board> board = parse_board(yaml);
  if (!board) return fail(board.error().status, "{}: {}", printable(path), board.error().message);
  if (std::string& design = board->static_bitstream; !design.empty())
    design = std::filesystem::path(path).parent_path() / design;
  return board;
}

}  // namespace ct::fpga
