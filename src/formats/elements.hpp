// Numbers of one element type as another.
#pragma once

#include <string>
#include <string_view>

#include "core/result.hpp"
#include "core/signature.hpp"

namespace ct::formats {

// Native bytes to native bytes. Fails at the first value that would change, and names it.
Result<std::string> convert_exactly(std::string_view data, ElementType from, ElementType to);

// Whether `text` is a number, or several between commas.
bool is_literal(std::string_view text);

// The native bytes of a literal. Reals are rounded to the type; integers must fit it.
Result<std::string> parse_literal(std::string_view text, ElementType type);

}  // namespace ct::formats
