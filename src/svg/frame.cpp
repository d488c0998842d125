#include "svg/frame.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "formats/markup.hpp"
#include "svg/shapes.hpp"

namespace ct::svg {
namespace {

constexpr std::size_t kMaxTickBytes = 16;
constexpr std::size_t kMaxTitleBytes = 60;
constexpr std::size_t kMaxNamedTicks = 6;
constexpr const char* kGrid = "stroke='#e4e4e4'";

std::string tick_text(double value) {
  if (std::abs(value) >= 1e9) return fmt::format("{:.7g}G", value / 1e9);
  if (std::abs(value) >= 1e6) return fmt::format("{:.7g}M", value / 1e6);
  return fmt::format("{:.7g}", value);
}

}  // namespace

double Scale::share(double value) const {
  value = std::clamp(value, low, high);
  return logarithmic ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low);
}

Scale linear_scale(double low, double high, std::string title, int most_steps) {
  const double size = std::max(std::abs(low), std::abs(high));
  if (high - low <= size * 1e-5) {
    if (low != 0) low -= size / 10;
    high += size == 0 ? 1 : size / 10;
  }
  Scale scale{.low = low, .high = high, .title = std::move(title)};
  const double step = round_step(high - low, most_steps);
  for (auto i = std::llround(std::ceil(low / step)); i * step <= high + step * 1e-9; ++i) {
    scale.ticks.push_back({i * step, tick_text(i * step)});
  }
  return scale;
}

Scale log_scale(double low, double high, std::string title) {
  if (high < 20 * low) return linear_scale(low, high, std::move(title));
  Scale scale{.low = low, .high = high, .logarithmic = true, .title = title + ", logarithmic"};
  const double decades = std::log10(high) - std::log10(low);
  const int stride = static_cast<int>(decades / 8) + 1;
  for (int power = std::floor(std::log10(low)); power <= std::log10(high); power += stride) {
    for (const double factor : {1, 2, 5}) {
      const double value = factor * std::pow(10, power);
      if (value < low || value > high || (factor > 1 && decades > 2.5)) continue;
      scale.ticks.push_back({value, tick_text(value)});
    }
  }
  return scale;
}

Scale named_scale(std::span<const std::string> names, std::string title) {
  Scale scale{.low = -0.5, .high = names.size() - 0.5, .title = std::move(title)};
  for (std::size_t i = 0; i < names.size(); i += (names.size() - 1) / kMaxNamedTicks + 1) {
    scale.ticks.push_back({static_cast<double>(i), names[i]});
  }
  return scale;
}

std::string Frame::draw(std::string_view description, std::string_view body) const {
  using formats::escape_markup;
  std::string svg = fmt::format("<svg viewBox='0 0 {} {}' role='img' aria-label='{}'>\n", width,
                                height, escape_markup(description));
  for (const auto& [value, text] : across.ticks) {
    svg += line(x(value), kTop, x(value), bottom() + 4, kGrid);
    svg += label(x(value), bottom() + 18, "middle", escape_markup(text, kMaxTickBytes));
  }
  for (const auto& [value, text] : up.ticks) {
    svg += line(kLeft - 4, y(value), right(), y(value), kGrid);
    svg += label(kLeft - 7, y(value) + 4, "end", escape_markup(text, kMaxTickBytes));
  }
  svg += fmt::format("<path d='M{} {}V{}H{}' fill='none' stroke='#666'/>\n", kLeft, kTop, bottom(),
                     right());
  svg += label((kLeft + right()) / 2, height - 8, "middle",
               escape_markup(across.title, kMaxTitleBytes));
  svg += upright_label(13, (kTop + bottom()) / 2, escape_markup(up.title, kMaxTitleBytes));
  return fmt::format("{}{}</svg>\n", svg, body);
}

}  // namespace ct::svg
