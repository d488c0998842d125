#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/markup.hpp"
#include "scoring/error_axis.hpp"
#include "scoring/plot.hpp"
#include "svg/shapes.hpp"

namespace ct::scoring {
namespace {

using svg::label;
using svg::line;

constexpr double kWidth = 980;
constexpr double kHeight = 440;
constexpr double kLeft = 70;
constexpr double kRight = 790;
constexpr double kTop = 50;
constexpr double kBottom = 380;
constexpr double kLegendLeft = 808;
constexpr double kLegendStep = 22;
constexpr std::size_t kMaxTitleBytes = 100;
constexpr std::size_t kMaxLegendBytes = 20;

constexpr std::array<std::string_view, 1 + kMaxRails> kTargetColours = {
    "#0b4f9e", "#d55e00", "#8e44ad", "#00796b", "#c2185b",
    "#795548", "#000000", "#808000", "#607d8b"};

struct Shade {
  Phase phase;
  std::string_view colour;
};
constexpr std::array kShades = {Shade{Phase::train, "#d5ecd4"}, Shade{Phase::test, "#fbe3a1"},
                                Shade{Phase::idle, "#ffffff"}};

double x_of(double share) { return kLeft + share * (kRight - kLeft); }
double y_of(double height) { return kBottom - height * (kBottom - kTop); }

// Where phases are narrower than a stretch, each is as strong as its share of the rows.
std::string shading(const std::vector<PhaseRows>& phases, const Shade& shade) {
  const auto strength = [&](std::size_t i) {
    return std::round(10.0 * phases[i][shade.phase] /
                      std::max<std::uint64_t>(phases[i].total(), 1));
  };
  std::string svg;
  for (std::size_t first = 0, end = 0; first < phases.size(); first = end) {
    while (end < phases.size() && strength(end) == strength(first)) ++end;
    if (strength(first) == 0) continue;
    const double left = x_of(static_cast<double>(first) / phases.size());
    svg += fmt::format(
        "<rect class='{}' x='{:.1f}' y='{}' width='{:.1f}' height='{}' fill='{}' opacity='{}'/>\n",
        name_of(shade.phase), left, kTop, x_of(static_cast<double>(end) / phases.size()) - left,
        kBottom - kTop, shade.colour, strength(first) / 10);
  }
  return svg;
}

std::string axes(const ErrorAxis& axis, std::uint64_t rows) {
  std::string svg;
  for (const double tick : axis.ticks()) {
    const double y = y_of(axis.height_of(tick));
    svg += line(kLeft, y, kRight, y, "stroke='#000' opacity='0.12'");
    svg += label(kLeft - 8, y + 4, "end", fmt::format("{}%", tick));
  }
  const auto step = static_cast<std::uint64_t>(svg::round_step(std::max<double>(rows, 8), 8));
  for (std::uint64_t row = 0; row <= rows; row += step) {
    const double x = x_of(static_cast<double>(row) / rows);
    svg += line(x, kBottom, x, kBottom + 5, "stroke='#555'");
    svg += label(x, kBottom + 20, "middle", std::to_string(row));
  }
  svg += fmt::format("<path d='M{0} {1}H{2}V{3}H{0}Z' fill='none' stroke='#555'/>\n", kLeft, kTop,
                     kRight, kBottom);
  svg += label(x_of(0.5), kBottom + 44, "middle", "Rows");
  return svg + svg::upright_label(18, y_of(0.5), "MAPE, logarithmic");
}

// The line breaks where nothing was measured.
std::string curve(const Timeline& timeline, const ErrorAxis& axis, std::size_t target) {
  std::string path;
  std::string dots;
  bool drawing = false;
  for (std::size_t i = 0; i < timeline.errors.size(); ++i) {
    const auto mape = timeline.errors[i][target].mape();
    if (mape) {
      const double x = x_of((static_cast<double>(i) + 0.5) / timeline.errors.size());
      const double y = y_of(axis.height_of(*mape));
      path += fmt::format("{}{:.1f} {:.1f}", drawing ? 'L' : 'M', x, y);
      dots += fmt::format(
          "<circle cx='{:.1f}' cy='{:.1f}' r='2.2'><title>{:.2f}%</title></circle>\n", x, y, *mape);
    }
    drawing = mape.has_value();
  }
  return fmt::format(
      "<g fill='{0}'><path d='{1}' fill='none' stroke='{0}' stroke-width='1.8'/>\n{2}</g>\n",
      kTargetColours[target], path, dots);
}

std::string legend(const Scores& scores) {
  std::string svg;
  double y = kTop + 8;
  const auto name = [&](std::string_view xml) {
    svg += label(kLegendLeft + 26, y + 4, "start", xml);
    y += kLegendStep;
  };
  for (std::size_t target = 0; target < scores.targets.size(); ++target) {
    svg += line(kLegendLeft, y, kLegendLeft + 18, y,
                fmt::format("stroke='{}' stroke-width='3'", kTargetColours[target]));
    name(formats::escape_markup(scores.targets[target], kMaxLegendBytes));
  }
  y += kLegendStep / 2;
  for (const Shade& shade : kShades) {
    if (scores.phases[shade.phase] == 0) continue;
    svg += fmt::format("<rect x='{}' y='{}' width='18' height='14' fill='{}' stroke='#999'/>\n",
                       kLegendLeft, y - 7, shade.colour);
    name(fmt::format("{}, {:.0f}% of rows", name_of(shade.phase),
                     100.0 * scores.phases[shade.phase] / scores.phases.total()));
  }
  return svg;
}

}  // namespace

std::string plot_svg(const Scores& scores, std::string_view title) {
  const ErrorAxis axis(scores.timeline);
  std::string svg = fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "role='img' font-family='sans-serif' font-size='13' fill='#222'>\n<title>{2}</title>\n"
      "<rect width='{0}' height='{1}' fill='#fff'/>\n"
      "<text x='{3}' y='30' font-size='16'>{2}</text>\n",
      kWidth, kHeight, formats::escape_markup(title, kMaxTitleBytes), kLeft);
  for (const Shade& shade : kShades) {
    if (shade.phase != Phase::idle) svg += shading(scores.timeline.phases, shade);
  }
  svg += axes(axis, scores.phases.total());
  for (std::size_t target = scores.targets.size(); target-- > 0;) {
    svg += curve(scores.timeline, axis, target);
  }
  return svg + legend(scores) + "</svg>\n";
}

}  // namespace ct::scoring
