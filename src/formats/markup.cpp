#include "formats/markup.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace ct::formats {

std::string escape_markup(std::string_view text, std::size_t max_bytes) {
  std::string safe = printable(text, max_bytes);
  if (safe.size() < text.size()) safe += "…";
  std::string xml;
  for (std::string_view rest = safe; !rest.empty(); rest.remove_prefix(1)) {
    if (rest.starts_with("\xef\xbf\xbe") || rest.starts_with("\xef\xbf\xbf")) {
      rest.remove_prefix(2);  // XML has no way to write these two
    } else if (std::string_view("<>&\"'").find(rest[0]) != std::string_view::npos) {
      xml += fmt::format("&#{};", int{rest[0]});
    } else {
      xml += rest[0];
    }
  }
  return xml;
}

}  // namespace ct::formats
