#include "fpga/verilog/ports.hpp"

#include <algorithm>
#include <map>

#include "core/text.hpp"

namespace ct::fpga {
namespace {

using Direction = Port::Direction;

std::string_view attribute(std::string_view element, std::string_view name) {
  const std::string opening = fmt::format(" {}=\"", name);
  const std::size_t at = element.find(opening);
  if (at == std::string_view::npos) return {};
  element.remove_prefix(at + opening.size());
  return take_until(element, '"');
}

std::uint32_t bits_of(std::string_view basic_type) {
  if (attribute(basic_type, "left").empty()) return 1;
  const auto left = parse_unsigned(attribute(basic_type, "left"));
  const auto right = parse_unsigned(attribute(basic_type, "right"));
  if (!left || !right) return 0;
  return static_cast<std::uint32_t>(std::max(*left, *right) - std::min(*left, *right) + 1);
}

// A port that the wrapper can connect.
struct Offer {
  std::string signal;
  Direction direction = Direction::input;
  std::uint32_t bits = 1;  // 0: any number
  bool required = false;
};

// By lower-case name.
using Offers = std::map<std::string, Offer>;

void offer(Offers& offers, const std::string& name, Direction direction, std::uint32_t bits,
           bool required = false) {
  offers[name] = {name, direction, bits, required};
}

void offer_stream(Offers& offers, const std::string& side, Direction forward, Direction back) {
  offer(offers, side + "_tdata", forward, 32, true);
  offer(offers, side + "_tkeep", forward, 4);
  offer(offers, side + "_tlast", forward, 1, side == "m");
  offer(offers, side + "_tvalid", forward, 1, true);
  offer(offers, side + "_tready", back, 1, true);
}

void offer_bank(Offers& offers, const std::string& stem, std::uint32_t bank) {
  const Offer parts[] = {{"clk", Direction::output, 1},  {"rst", Direction::output, 1},
                         {"en", Direction::output, 1},   {"we", Direction::output, 1},
                         {"addr", Direction::output, 0}, {"din", Direction::output, 32},
                         {"dout", Direction::input, 32}};
  for (const Offer& part : parts) {
    offers.emplace(fmt::format("{}_{}", to_lower(stem), part.signal),
                   Offer{fmt::format("bram_{}_{}", bank, part.signal), part.direction, part.bits});
  }
}

struct BankedParameter {
  Parameter parameter;
  std::uint32_t bank = 0;
};

Result<std::vector<BankedParameter>> banked_parameters(const Design& design) {
  std::vector<BankedParameter> banked;
  if (design.convention != Convention::native) return banked;
  CT_ASSIGN(const Declaration declaration, declaration_of(design));
  std::vector<Parameter> all = declaration.signature.parameters;
  all.insert(all.end(), declaration.scratch.begin(), declaration.scratch.end());
  const auto banks = banks_of(declaration, design.registers);
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (const std::optional<std::uint32_t> bank = banks[i]) banked.push_back({all[i], *bank});
  }
  return banked;
}

Offers offers_for(const Design& design, const std::vector<BankedParameter>& banked) {
  Offers offers;
  const bool streams = design.convention == Convention::stream;
  offer(offers, "clk", Direction::input, 1, !streams);
  offer(offers, "reset", Direction::input, 1);
  if (streams) {
    offer_stream(offers, "s", Direction::input, Direction::output);
    offer_stream(offers, "m", Direction::output, Direction::input);
  } else {
    offer(offers, "start", Direction::input, 1, true);
    offer(offers, "ready", Direction::output, 1, true);
    offer(offers, "values", Direction::input, 0);
  }
  for (std::size_t i = 0; i < design.registers.size(); ++i) {
    offer(offers, fmt::format("reg_{}_i", i), Direction::input, 0);
    offer(offers, fmt::format("reg_{}_o", i), Direction::output, 0);
    offer(offers, fmt::format("reg_{}_o_vld", i), Direction::output, 1);
  }
  for (std::uint32_t bank = 0; bank < design.banks; ++bank)
    offer_bank(offers, fmt::format("bram_{}", bank), bank);
  const auto lower_name = [](const BankedParameter& entry) {
    return to_lower(entry.parameter.name);
  };
  for (const BankedParameter& entry : banked) {
    // Parameters whose names differ only in case go by their numbers.
    if (std::ranges::count(banked, lower_name(entry), lower_name) == 1)
      offer_bank(offers, entry.parameter.name, entry.bank);
  }
  return offers;
}

// Some modules name their data ports as they see them, and not as the memory or register does.
std::string opposite_name(const std::string& name) {
  constexpr std::pair<std::string_view, std::string_view> kOpposites[] = {
      {"_din", "_dout"}, {"_dout", "_din"}, {"_i", "_o"}, {"_o", "_i"}};
  for (const auto& [end, other] : kOpposites) {
    if (name.ends_with(end)) return name.substr(0, name.size() - end.size()) + std::string(other);
  }
  return name;
}

Result<void> check_unknown(const Port& port, const Offers& offers, const Design& design) {
  const std::string name = to_lower(port.name);
  const auto names_nothing = [&](const char* what, std::size_t count) {
    return fail(COTENANT_INVALID, "its port `{}` fits none of the kernel's {} {}, counted from 0",
                port.name, count, what);
  };
  if (name.starts_with("bram_")) return names_nothing("banks", design.banks);
  if (name.starts_with("reg_")) return names_nothing("declared registers", design.registers.size());
  // Left open, one of these would read or write the wrong words without a sign.
  const bool is_for_bank = name.ends_with("_addr") || name.ends_with("_we") ||
                           name.ends_with("_din") || name.ends_with("_en");
  if (port.direction == Direction::output && !is_for_bank) return {};
  std::vector<std::string> names;
  for (const auto& [offered, entry] : offers) names.push_back(offered);
  const auto meant = name.find("rst") != std::string::npos ? "reset" : closest(name, names);
  return fail(COTENANT_INVALID, "a slot has nothing for its port `{}`; {}", port.name,
              meant ? fmt::format("did you mean `{}`?", *meant)
                    : "`cotenant kernel new NAME --verilog` shows the ports");
}

Result<void> match_port(Port& port, const Offers& offers, const Design& design) {
  auto found = offers.find(to_lower(port.name));
  if (found == offers.end()) return check_unknown(port, offers, design);
  if (found->second.direction != port.direction) {
    const auto opposite = offers.find(opposite_name(found->first));
    if (opposite == offers.end() || opposite->second.direction != port.direction) {
      return fail(COTENANT_INVALID, "its port `{}` must be an {}", port.name,
                  found->second.direction == Direction::input ? "input" : "output");
    }
    found = opposite;
  }
  const Offer& offered = found->second;
  if (offered.bits != 0 && port.bits != 0 && port.bits != offered.bits) {
    return fail(COTENANT_INVALID, "the width of its port `{}` is {}, and must be {}", port.name,
                port.bits, offered.bits);
  }
  port.signal = offered.signal;
  return {};
}

Result<void> check_complete(const std::vector<Port>& ports, const Offers& offers,
                            const std::vector<BankedParameter>& banked) {
  const auto has = [&](const std::string& signal) {
    return std::ranges::count(ports, signal, &Port::signal) > 0;
  };
  for (const auto& [name, offered] : offers) {
    if (offered.required && !has(offered.signal))
      return fail(COTENANT_INVALID, "it needs a port `{}`", name);
  }
  for (const auto& [parameter, bank] : banked) {
    if (parameter.access != Access::out) continue;
    if (has(fmt::format("bram_{}_we", bank)) && has(fmt::format("bram_{}_din", bank))) continue;
    return fail(COTENANT_INVALID,
                "it cannot write '{0}' without the outputs `{0}_we` and `{0}_din`, or "
                "`bram_{1}_we` and `bram_{1}_din`",
                parameter.name, bank);
  }
  return {};
}

}  // namespace

std::vector<Port> ports_in(std::string_view xml) {
  std::vector<Port> ports;
  std::vector<std::string_view> types;
  std::map<std::string_view, std::uint32_t> widths;
  bool in_top = false;
  while (!xml.empty()) {
    const std::string_view element = trim(take_until(xml, '\n'));
    if (element.starts_with("<module ")) in_top = attribute(element, "topModule") == "1";
    if (element.starts_with("</module>")) in_top = false;
    if (element.starts_with("<basicdtype ")) widths[attribute(element, "id")] = bits_of(element);
    if (!in_top || !element.starts_with("<var ") || attribute(element, "pinIndex").empty())
      continue;
    const std::string_view direction = attribute(element, "dir");
    ports.push_back(
        {std::string(attribute(element, "name")), direction == "input"    ? Direction::input
                                                  : direction == "output" ? Direction::output
                                                                          : Direction::inout});
    types.push_back(attribute(element, "dtype_id"));
  }
  for (std::size_t i = 0; i < ports.size(); ++i) ports[i].bits = widths[types[i]];
  return ports;
}

Result<std::vector<Port>> match_ports(std::vector<Port> ports, const Design& design) {
  CT_ASSIGN(const std::vector<BankedParameter> banked, banked_parameters(design));
  const Offers offers = offers_for(design, banked);
  for (Port& port : ports) {
    CT_TRY(match_port(port, offers, design));
    const Port& first = *std::ranges::find(ports, port.signal, &Port::signal);
    if (!port.signal.empty() && &first != &port) {
      return fail(COTENANT_INVALID, "its ports `{}` and `{}` are both `{}`; see their directions",
                  first.name, port.name, port.signal);
    }
  }
  CT_TRY(check_complete(ports, offers, banked));
  return ports;
}

}  // namespace ct::fpga
