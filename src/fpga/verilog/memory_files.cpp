#include "fpga/verilog/memory_files.hpp"

#include <charconv>
#include <filesystem>
#include <optional>
#include <set>

#include "core/text.hpp"
#include "os/file.hpp"

namespace ct::fpga {
namespace {

constexpr std::size_t kMaxMemoryFileBytes = std::size_t{16} << 20U;

constexpr std::string_view kFopen = R"(#include <cstring>
extern "C" FILE* __real_fopen(const char* path, const char* mode);
extern "C" FILE* __wrap_fopen(const char* path, const char* mode) {{
{}  return __real_fopen(path, mode);
}}
)";

constexpr std::string_view kOneFile = R"(  if (mode[0] == 'r' && std::strcmp(path, {}) == 0)
    return fmemopen(const_cast<char*>({}), {}, "r");
)";

// The text of a <const>, which is a string or a number of any width.
std::string text_of_constant(std::string_view element) {
  constexpr std::string_view kQuote = "&quot;";
  constexpr std::string_view kHex = "&apos;h";
  if (const std::size_t at = element.find(kQuote); at != std::string_view::npos) {
    element.remove_prefix(at + kQuote.size());
    return std::string(element.substr(0, element.find(kQuote)));
  }
  const std::size_t at = element.find(kHex);
  if (at == std::string_view::npos) return {};
  element.remove_prefix(at + kHex.size());
  std::string text;
  for (std::string_view digits = take_until(element, '"'); digits.size() >= 2;) {
    unsigned char byte = 0;
    std::from_chars(digits.data(), digits.data() + 2, byte, 16);
    text += static_cast<char>(byte);
    digits.remove_prefix(2);
  }
  return text;
}

std::set<std::string> names_read_by(std::string_view netlist) {
  std::set<std::string> names;
  while (!netlist.empty()) {
    if (!trim(take_until(netlist, '\n')).starts_with("<readmem ")) continue;
    const std::string_view first = trim(take_until(netlist, '\n'));
    if (first.starts_with("<const ")) names.insert(text_of_constant(first));
  }
  return names;
}

// A path is often that of the author's machine, so its last part is tried too.
std::optional<std::string> find_memory_file(const std::string& name,
                                            const std::vector<std::string>& folders) {
  for (const std::string& tail : {name, name.substr(name.find_last_of("/\\") + 1)}) {
    for (const std::string& folder : folders) {
      const std::filesystem::path path = std::filesystem::path(folder) / tail;
      if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored)) return path;
    }
  }
  return std::nullopt;
}

std::string octal_literal(std::string_view bytes) {
  std::string literal = "\"";
  for (const unsigned char byte : bytes) literal += fmt::format("\\{:03o}", byte);
  return literal + "\"";
}

}  // namespace

Result<std::string> embed_memory_files(std::string_view netlist,
                                       const std::vector<std::string>& folders) {
  std::string files;
  for (const std::string& name : names_read_by(netlist)) {
    const std::optional<std::string> path = find_memory_file(name, folders);
    if (!path) continue;
    CT_ASSIGN(std::string words, os::read_file(*path, kMaxMemoryFileBytes));
    if (words.starts_with("\xef\xbb\xbf")) words.erase(0, 3);
    words += '\n';  // or Verilator drops the last word
    files += fmt::format(kOneFile, octal_literal(name), octal_literal(words), words.size());
  }
  return fmt::format(kFopen, files);
}

}  // namespace ct::fpga
