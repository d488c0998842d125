// Users' text, made safe for SVG and HTML.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ct::formats {

// For an element's content or a quoted attribute. Text beyond `max_bytes` becomes an ellipsis.
std::string escape_markup(std::string_view text, std::size_t max_bytes = 1000);

}  // namespace ct::formats
