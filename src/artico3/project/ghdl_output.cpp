#include "artico3/project/ghdl_output.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <vector>

#include "core/text.hpp"

namespace ct::artico3 {
namespace {

using Tokens = std::vector<std::string_view>;

// Names in VHDL, and keywords in Verilog. GHDL begins its own lines with the first kind.
constexpr std::string_view kOpeningKeywords[] = {"assign", "initial", "input", "module",
                                                 "output", "reg",     "wire"};
constexpr std::string_view kOtherKeywords[] = {
    "automatic", "buf",     "cell",     "config", "design", "disable", "edge",      "event",
    "fork",      "include", "instance", "join",   "large",  "medium",  "primitive", "repeat",
    "small",     "specify", "table",    "task",   "tran",   "tri",     "wand",      "wor"};

Tokens tokens_of(std::string_view line) {
  Tokens tokens;
  for (line = trim(line); !line.empty(); line = trim(line)) tokens.push_back(take_until(line, ' '));
  return tokens;
}

std::string_view without_semicolon(std::string_view token) { return take_until(token, ';'); }

// VHDL's forms of a constant are '1', "01" and (7 downto 0 => '1').
std::string verilog_value(std::string_view value) {
  const std::size_t quote = value.find('\'');
  if (quote == std::string_view::npos) return std::string(value);
  const std::string_view bit = value.substr(quote + 1, 1);
  if (quote == 0) return fmt::format("1'b{}", bit);
  value.remove_prefix(1);
  return fmt::format("{{{}{{1'b{}}}}}", parse_unsigned(take_until(value, ' ')).value_or(0) + 1,
                     bit);
}

// Each multiplexer's value `when others`, by the net that it drives.
std::map<std::string_view, std::string> defaults_in(std::string_view netlist) {
  constexpr std::string_view kOthers = " when others;";
  std::map<std::string_view, std::string> defaults;
  for (std::string_view net; !netlist.empty();) {
    const std::string_view line = trim(take_until(netlist, '\n'));
    if (line.starts_with("with ") && line.ends_with(" <=")) net = tokens_of(line).end()[-2];
    if (line.ends_with(kOthers))
      defaults[net] = verilog_value(line.substr(0, line.size() - kOthers.size()));
  }
  return defaults;
}

// Signed operations come out unsigned, or in VHDL.
std::string with_signs(std::string_view line) {
  const Tokens t = tokens_of(line);
  if (t.size() == 4 && t[1] == "<=" && t[2] == "std_logic_vector(abs") {
    const std::string_view operand = t[3].substr(0, t[3].rfind(')'));
    return fmt::format("assign {0} = {1} < 0 ? -{1} : {1};", t[0], operand);
  }
  if (t.size() == 9 && t[1] == "<=" && t[3] == "when" && t[7] == "else")
    return fmt::format("assign {} = {} {} {} ? {} : {}", t[0], t[4], t[5], t[6], t[2], t[8]);
  if (t.size() < 6 || t[0] != "assign") return std::string(line);
  if (t[3].starts_with("$signed(") && t[4] == ">>")
    return fmt::format("assign {} = {} >>> {}", t[1], t[3], t[5]);
  const bool divides = t.size() == 8 && (t[7] == "sdiv" || t[7] == "srem" || t[7] == "smod");
  if (!divides) return std::string(line);
  const std::string left = fmt::format("$signed({})", t[3]);
  const std::string right = fmt::format("$signed({})", without_semicolon(t[5]));
  const std::string result = fmt::format("{} {} {}", left, t[4], right);
  if (t[7] != "smod") return fmt::format("assign {} = {};", t[1], result);
  // `mod` has the divisor's sign.
  return fmt::format("assign {0} = {1} != 0 && ({2} < 0) != ({3} < 0) ? {1} + {3} : {1};", t[1],
                     result, left, right);
}

// Constants of more than 32 bits come out as strings.
std::string with_numbers(std::string line) {
  for (std::size_t open = line.find('"'); open != std::string::npos; open = line.find('"', open)) {
    const std::size_t close = line.find_first_not_of("01XZ", open + 1);
    if (close == std::string::npos || line[close] != '"' || close == open + 1) break;
    line.erase(close, 1).replace(open, 1, fmt::format("{}'b", close - open - 1));
  }
  return line;
}

std::string with_escaped_names(std::string_view line) {
  const auto is_in_word = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '\\';
  };
  std::string escaped;
  while (!line.empty()) {
    const std::size_t length = std::ranges::find_if_not(line, is_in_word) - line.begin();
    const std::string_view word = line.substr(0, std::max<std::size_t>(length, 1));
    line.remove_prefix(word.size());
    const bool is_assigned =
        line.starts_with(" =") || line.starts_with(" <=") || line.starts_with('[');
    const bool opens = escaped.find_first_not_of(" (") == std::string::npos && !is_assigned;
    const bool is_name = std::ranges::count(kOtherKeywords, word) > 0 ||
                         (!opens && std::ranges::count(kOpeningKeywords, word) > 0);
    escaped += is_name ? fmt::format("\\{} ", word) : std::string(word);
  }
  return escaped;
}

}  // namespace

Result<std::string> mend_ghdl_output(std::string_view verilog, std::string_view netlist) {
  const auto defaults = defaults_in(netlist);
  std::string mended;
  std::string_view place;   // in the user's source
  std::string_view chosen;  // the net of the `case` that is open, until it has a default
  const auto add = [&](std::string_view line) {
    (mended += with_escaped_names(with_numbers(with_signs(line)))) += '\n';
  };
  while (!verilog.empty()) {
    const std::string_view line = trim(take_until(verilog, '\n'));
    if (line.size() >= 4 && line.starts_with("/*") && line.ends_with("*/")) {
      place = trim(line.substr(2, line.size() - 4));
      continue;
    }
    if (line.ends_with("; // posedge") || line.ends_with("; // negedge")) {
      return fail(COTENANT_INVALID,
                  "{}: GHDL makes no flip-flops for this clock edge, as when a signal with no "
                  "reset is written at a variable index; give it a synchronous reset",
                  place);
    }
    const Tokens t = tokens_of(line);
    if (t.size() >= 2 && t[0].ends_with(':')) chosen = t[0] == "default:" ? "" : t[1];
    if (const auto found = defaults.find(chosen); line == "endcase" && found != defaults.end())
      add(fmt::format("default: {} <= {};", chosen, found->second));
    add(line);
  }
  return mended;
}

}  // namespace ct::artico3
