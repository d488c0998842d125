#include "artico3/project/config.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "artico3/code.hpp"
#include "core/kernel_image.hpp"
#include "core/text.hpp"
#include "formats/encoding.hpp"

namespace ct::artico3 {
namespace {

using formats::trim_spaces;

constexpr std::string_view kSourceNames[] = {"hls", "verilog", "vhdl"};
constexpr std::size_t kMaxKernelSections = 256;

struct Entry {
  std::size_t line = 0;
  std::string key;
  std::string value;
};

struct IniSection {
  std::size_t line = 0;
  std::string title;
  std::vector<Entry> entries;
};

bool is_blank(char c) { return std::isspace(static_cast<unsigned char>(c)) != 0; }

// A comment begins a line, or follows a space outside quotes.
std::string_view without_comment(std::string_view line) {
  char quote = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (c == '"' || c == '\'') quote = quote == 0 ? c : quote == c ? '\0' : quote;
    if (quote == 0 && (c == '#' || c == ';') && (i == 0 || is_blank(line[i - 1])))
      return line.substr(0, i);
  }
  return line;
}

Result<std::vector<IniSection>> read_sections(std::string_view text) {
  std::vector<IniSection> sections;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view whole = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(whole.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
    const std::string_view line = trim_spaces(without_comment(trim_spaces(whole)));
    if (line.empty()) continue;
    if (line.starts_with('[') && line.find(']') != std::string_view::npos) {
      sections.push_back({number, std::string(trim_spaces(line.substr(1, line.find(']') - 1)))});
      continue;
    }
    const std::size_t sign = line.find_first_of("=:");
    const std::string_view key = trim_spaces(line.substr(0, sign));
    const bool is_setting = sign != std::string_view::npos && is_identifier(key);
    if (!sections.empty() && is_setting) {
      sections.back().entries.push_back(
          {number, std::string(key), std::string(trim_spaces(line.substr(sign + 1)))});
    } else if (!sections.empty() && !sections.back().entries.empty() &&
               (is_blank(whole[0]) || sections.back().entries.back().value.ends_with('\\'))) {
      std::string& continued = sections.back().entries.back().value;
      if (continued.ends_with('\\')) continued.pop_back();
      continued += fmt::format(" {}", line);
    } else {
      return fail(COTENANT_INVALID, "line {}: expected {}, not '{}'", number,
                  sections.empty() ? "a section such as [General]" : "KEY = VALUE or [SECTION]",
                  printable(line));
    }
  }
  return sections;
}

std::string_view unquoted(std::string_view value) {
  const bool is_quoted = value.size() >= 2 && (value[0] == '"' || value[0] == '\'') &&
                         value.find(value[0], 1) == value.size() - 1;
  return is_quoted ? trim(value.substr(1, value.size() - 2)) : value;
}

tl::unexpected<Error> refuse(const Entry& entry, std::string_view wanted) {
  return fail(COTENANT_INVALID, "line {}: {} is '{}'; {}", entry.line, entry.key,
              printable(entry.value), wanted);
}

// Into words, with a shell's quotes and none of its expansions. Commas between flags are dropped.
Result<std::vector<std::string>> split_flags(const Entry& entry) {
  const std::string_view text = unquoted(entry.value);
  std::vector<std::string> words(1);
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const char next = i + 1 < text.size() ? text[i + 1] : ' ';
    const bool separates =
        c == ',' && (is_blank(next) || (next == '-' && !words.back().starts_with("-W")));
    if (c == '\\' && quote != '\'' && (quote == 0 || next == '"' || next == '\\')) {
      if (++i < text.size()) words.back() += next;
    } else if ((c == '"' || c == '\'') && (quote == 0 || quote == c)) {
      quote = quote == 0 ? c : '\0';
    } else if (quote == 0 && (is_blank(c) || separates)) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) return refuse(entry, "close its quotes");
  std::erase(words, "");
  return words;
}

Result<void> add_flags(const Entry& entry, std::vector<std::string>& flags, Config& config) {
  CT_ASSIGN(std::vector<std::string> words, split_flags(entry));
  const bool names_libraries = to_lower(entry.key) == "ldlibs";
  bool is_operand = false;  // as in "-l m"
  for (std::string& word : words) {
    if (word.find("$(") != std::string::npos || word.find("${") != std::string::npos) {
      config.notes.push_back(fmt::format("line {}: '{}' is left out, as variables are not expanded",
                                         entry.line, printable(word)));
      if (is_operand) flags.pop_back();
      is_operand = false;
      continue;
    }
    if (names_libraries && !is_operand && is_identifier(word)) word.insert(0, "-l");
    is_operand = word == "-l" || word == "-L" || word == "-I" || word == "-D";
    flags.push_back(std::move(word));
  }
  return {};
}

Result<void> read_general(const IniSection& section, Config& config,
                          std::vector<std::string>& libraries) {
  for (const Entry& entry : section.entries) {
    const std::string key = to_lower(entry.key);
    std::string_view value = unquoted(entry.value);
    if (key == "name") config.name = value;
    if (key == "targetboard") config.board = to_lower(trim(take_until(value, ',')));
    if (key == "targetpart") config.part = value;
    if (key == "cflags") CT_TRY(add_flags(entry, config.compile_flags, config));
    if (key == "ldflags") CT_TRY(add_flags(entry, config.link_flags, config));
    if (key == "ldlibs") CT_TRY(add_flags(entry, libraries, config));
  }
  return {};
}

Result<std::uint32_t> read_count(const Entry& entry) {
  const std::string text = to_lower(unquoted(entry.value));
  const bool is_hex = text.starts_with("0x");
  const char* const end = text.data() + text.size();
  std::uint32_t count = 0;
  const auto read = std::from_chars(text.data() + (is_hex ? 2 : 0), end, count, is_hex ? 16 : 10);
  if (read.ec != std::errc() || read.ptr != end) return refuse(entry, "give a whole number");
  return count;
}

Result<void> read_kernel_entry(const Entry& entry, KernelConfig& kernel, Config& config) {
  const std::string key = to_lower(entry.key);
  const std::string value = to_lower(unquoted(entry.value));
  if (key == "hwsource") {
    const auto* source = std::ranges::find(kSourceNames, value);
    if (source == std::end(kSourceNames)) return refuse(entry, "choose hls, verilog or vhdl");
    kernel.source = static_cast<HwSource>(source - std::begin(kSourceNames));
  } else if (key == "rstpol") {
    if (value != "low" && value != "high") return refuse(entry, "choose low or high");
    kernel.resets_high = value == "high";
  } else if (key == "membytes" || key == "membanks" || key == "regs") {
    std::uint32_t& count = key == "regs"       ? kernel.registers
                           : key == "membytes" ? kernel.bytes
                                               : kernel.banks;
    CT_ASSIGN(count, read_count(entry));
  } else {
    const std::string keys[] = {"HwSource", "MemBytes", "MemBanks", "Regs", "RstPol"};
    if (const auto meant = closest(entry.key, keys)) {
      config.notes.push_back(fmt::format("line {}: {} is ignored; did you mean {}?", entry.line,
                                         printable(entry.key), *meant));
    }
  }
  return {};
}

Result<void> read_kernel(const IniSection& section, std::string_view name, Config& config) {
  const auto complain = [&](std::string_view cause) {
    return fail(COTENANT_INVALID, "line {}: [{}]: {}", section.line, printable(section.title),
                cause);
  };
  KernelConfig kernel{.name = to_lower(name)};
  if (!is_identifier(name) || name.size() > kMaxNameLength)
    return complain(
        fmt::format("after @ give a C identifier, of {} letters at most", kMaxNameLength));
  if (std::ranges::count(config.kernels, kernel.name, &KernelConfig::name) > 0)
    return complain("an earlier section has that kernel; remove one");
  if (config.kernels.size() == kMaxKernelSections)
    return complain(fmt::format("a project has at most {} kernels", kMaxKernelSections));
  const auto is_source = [](const Entry& entry) { return to_lower(entry.key) == "hwsource"; };
  if (std::ranges::none_of(section.entries, is_source))
    return complain("add HwSource = hls, verilog or vhdl");
  for (const Entry& entry : section.entries) CT_TRY(read_kernel_entry(entry, kernel, config));
  if (const auto shape = shape_of(kernel.bytes, kernel.banks, kernel.registers); !shape)
    return complain(shape.error().message);
  config.kernels.push_back(std::move(kernel));
  return {};
}

}  // namespace

std::string_view name_of(HwSource source) { return kSourceNames[static_cast<int>(source)]; }

std::optional<std::uint32_t> Config::board_slots() const {
  if (board.starts_with("pynq")) return 4;
  if (board == "zcu102") return 8;
  if (board == "mmp") return 16;
  return std::nullopt;
}

Result<Config> parse_config(std::string_view bytes) {
  std::string text;
  for (formats::TextDecoder decoder(formats::source_of(bytes)); !decoder.done();)
    CT_TRY(decoder.append_to(text));
  CT_ASSIGN(const std::vector<IniSection> sections, read_sections(text));
  Config config;
  std::vector<std::string> libraries;
  for (const IniSection& section : sections) {
    std::string_view rest = section.title;
    const std::string kind = to_lower(trim(take_until(rest, '@')));
    if (kind == "general") {
      CT_TRY(read_general(section, config, libraries));
    } else if (kind == "a3kernel") {
      CT_TRY(read_kernel(section, trim(rest), config));
    } else {
      config.notes.push_back(
          fmt::format("line {}: [{}] is ignored", section.line, printable(section.title)));
    }
  }
  config.link_flags.insert(config.link_flags.end(), libraries.begin(), libraries.end());
  if (config.kernels.empty())
    return fail(COTENANT_INVALID, "it declares no kernel; add a section [A3Kernel@NAME]");
  return config;
}

}  // namespace ct::artico3
