#include "report/sections.hpp"

#include "formats/markup.hpp"

namespace ct::report {

std::string section(std::string_view id, std::string_view title, std::string_view html) {
  return fmt::format("<section id='{}'>\n<h2>{}</h2>\n{}</section>\n", id,
                     formats::escape_markup(title), html);
}

std::string paragraph(std::string_view text) {
  return fmt::format("<p>{}</p>\n", formats::escape_markup(text));
}

std::string key(std::string_view svg, std::string_view name) {
  return fmt::format("<li><svg viewBox='0 0 28 16' aria-hidden='true'>{}</svg>{}</li>\n", svg,
                     formats::escape_markup(name, 120));
}

std::string legend(std::string_view keys_html) {
  return fmt::format("<ul class='legend'>\n{}</ul>\n", keys_html);
}

}  // namespace ct::report
