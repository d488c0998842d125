#include "formats/csv_text.hpp"

#include "core/text.hpp"
#include "formats/encoding.hpp"

namespace ct::formats {
namespace {

// The apostrophe is among them so that the guard can be undone.
bool needs_guard(std::string_view text) {
  return !text.empty() && std::string_view("=+-@\t\r'").find(text[0]) != std::string_view::npos;
}

}  // namespace

std::string name_key(std::string_view name) {
  std::string key = to_lower(trim_spaces(name));
  for (std::size_t at = 0; (at = key.find("\u00A0", at)) != std::string::npos;) {
    key.replace(at, 2, "  ");
  }
  std::erase_if(key, [](char c) {
    return std::string_view(" \t\r\n_-.()[]#*:").find(c) != std::string_view::npos;
  });
  return key;
}

std::string text_cell(std::string_view text) {
  std::string cell = needs_guard(text) ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  // A spreadsheet may split at any of these separators, and find a formula behind one.
  return text.find_first_of(",;|\t\"\r\n") == std::string_view::npos ? cell : '"' + cell + '"';
}

std::string_view unguarded(std::string_view cell) {
  return cell.starts_with('\'') && needs_guard(cell.substr(1)) ? cell.substr(1) : cell;
}

}  // namespace ct::formats
