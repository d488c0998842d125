// What the fuzz targets share. A target states its properties with CT_ASSERT.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/result.hpp"
#include "core/text.hpp"

namespace ct::fuzz {

inline std::string_view text_of(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

// For an input that holds several files: returns what comes before a line "@@", or all.
inline std::string_view take_part(std::string_view& text) {
  constexpr std::string_view kMark = "\n@@\n";
  const std::string_view part = text.substr(0, text.find(kMark));
  text.remove_prefix(std::min(part.size() + kMark.size(), text.size()));
  return part;
}

// Whatever the input was, the user gets one line that is safe for a terminal.
inline void check_message(std::string_view message) {
  CT_ASSERT(!message.empty());
  CT_ASSERT(printable(message, message.size()) == message);
}

inline void check_notes(std::span<const std::string> notes) {
  for (const std::string& note : notes) check_message(note);
}

// Whether it has a value. Its error is checked if not.
template <typename T>
bool accepted(const Result<T>& result) {
  if (result) return true;
  CT_ASSERT(result.error().status != COTENANT_OK);
  check_message(result.error().message);
  return false;
}

}  // namespace ct::fuzz
