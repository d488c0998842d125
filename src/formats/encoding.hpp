// Text files in the encodings that editors and spreadsheets save.
#pragma once

#include <string>
#include <string_view>

#include "core/result.hpp"

namespace ct::formats {

// UTF-8 without a byte-order mark, from UTF-8, UTF-16 or Windows-1252 (which covers Latin-1).
// Workbooks, archives and other binary files are refused.
Result<std::string> decode_text(std::string_view bytes);

// Also trims the no-break and zero-width spaces that come with pasted text.
std::string_view trim_spaces(std::string_view text);

}  // namespace ct::formats
