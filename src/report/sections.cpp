#include "report/sections.hpp"

#include <algorithm>

#include "formats/markup.hpp"

namespace ct::report {

svg::Scale scale_around(std::span<const experiment::Estimate> costs, std::string title) {
  double low = costs[0].mean;
  double high = low;
  for (const auto& [mean, margin] : costs) {
    // Two seeds can give an interval that would dwarf everything else.
    low = std::min(low, std::max(mean - margin.value_or(0), mean / 2));
    high = std::max(high, std::min(mean + margin.value_or(0), mean * 2));
  }
  if (low > 0 && high > 20 * low) return svg::log_scale(low / 1.3, high * 1.3, std::move(title));
  const double room = (high - low) * 0.08;
  return svg::linear_scale(std::max(0.0, low - room), high + room, std::move(title));
}

std::string section(std::string_view id, std::string_view title, std::string_view html) {
  return fmt::format("<section id='{}'>\n<h2>{}</h2>\n{}</section>\n", id,
                     formats::escape_markup(title), html);
}

std::string paragraph(std::string_view text) {
  return fmt::format("<p>{}</p>\n", formats::escape_markup(text));
}

std::string key(std::string_view drawing, std::string_view name) {
  return fmt::format("<li><svg viewBox='0 0 28 16' aria-hidden='true'>{}</svg>{}</li>\n", drawing,
                     formats::escape_markup(name, 120));
}

std::string legend(std::string_view keys_html) {
  return fmt::format("<ul class='legend'>\n{}</ul>\n", keys_html);
}

}  // namespace ct::report
