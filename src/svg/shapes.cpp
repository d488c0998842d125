#include "svg/shapes.hpp"

#include <fmt/core.h>

#include <cmath>

namespace ct::svg {

std::string label(double x, double y, std::string_view anchor, std::string_view xml) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'>{}</text>\n", x, y, anchor, xml);
}

std::string upright_label(double x, double y, std::string_view xml) {
  return fmt::format("<g transform='rotate(-90)'>{}</g>\n", label(-y, x, "middle", xml));
}

std::string line(double x1, double y1, double x2, double y2, std::string_view style) {
  return fmt::format("<path d='M{:.1f} {:.1f}L{:.1f} {:.1f}' {}/>\n", x1, y1, x2, y2, style);
}

double round_step(double span, int steps) {
  const double power = std::pow(10, std::floor(std::log10(span / steps)));
  for (const double factor : {1, 2, 5}) {
    if (span <= steps * factor * power) return factor * power;
  }
  return 10 * power;
}

}  // namespace ct::svg
