#include "trace/picture.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/markup.hpp"
#include "formats/quantity.hpp"
#include "svg/shapes.hpp"
#include "trace/exports.hpp"
#include "trace/words.hpp"

namespace ct::trace {
namespace {

constexpr double kLineHeight = 18;
constexpr std::size_t kMaxKeyBytes = 40;

svg::Scale time_scale(double length_s) {
  constexpr int kSteps = 12;
  if (length_s >= 7200) return svg::linear_scale(0, length_s / 3600, "h", kSteps);
  if (length_s >= 600) return svg::linear_scale(0, length_s / 60, "min", kSteps);
  if (length_s >= 1) return svg::linear_scale(0, length_s, "s", kSteps);
  if (length_s >= 1e-3) return svg::linear_scale(0, length_s * 1e3, "ms", kSteps);
  return svg::linear_scale(0, length_s * 1e6, "µs", kSteps);
}

std::string picture_title(const Trace& trace) {
  std::string title = "Trace of " + formats::format_duration(trace.end - trace.begin);
  if (trace.wall_offset != Nanos{}) title += " from " + format_utc(trace.begin + trace.wall_offset);
  return trace.cause ? title + ": " + trace.cause->text : title;
}

}  // namespace

Canvas::Canvas(const Trace& trace)
    : begin_(trace.begin),
      length_s_(to_seconds(std::max(trace.end - trace.begin, Nanos(1)))),
      axis_(time_scale(length_s_)) {}

double Canvas::x(Nanos time) const {
  return kLeft + std::clamp(to_seconds(time - begin_) / length_s_, 0.0, 1.0) * (kRight - kLeft);
}

double Canvas::take_band(double height) {
  const double top = take(height);
  add_box(kLeft, kRight, top, height, "#f7f7f7");
  for (const svg::Tick& tick : axis_.ticks)
    add(svg::line(x_of_tick(tick.value), top, x_of_tick(tick.value), y_, "stroke='#e0e0e0'"));
  return top;
}

void Canvas::add_box(double left, double right, double top, double height, std::string_view colour,
                     std::string_view tip) {
  add(fmt::format("<rect x='{:.1f}' y='{:.1f}' width='{:.1f}' height='{:.1f}' fill='{}'", left, top,
                  right - left, height, colour));
  add(tip.empty() ? "/>\n" : "><title>" + formats::escape_markup(tip, 300) + "</title></rect>\n");
}

void Canvas::add_legend(std::string_view heading, const std::vector<Key>& keys) {
  double baseline = take(kLineHeight + 10) + kLineHeight + 4;
  add("<g font-weight='bold'>" + svg::label(10, baseline, "start", heading) + "</g>\n");
  double left = kLeft;
  for (const Key& key : keys) {
    const double width = 32 + 6.8 * static_cast<double>(std::min(key.text.size(), kMaxKeyBytes));
    if (left + width > kWidth) {
      left = kLeft;
      baseline = take(kLineHeight) + kLineHeight - 6;
    }
    add_box(left, left + 11, baseline - 10, 11, key.colour);
    add(svg::label(left + 15, baseline, "start", formats::escape_markup(key.text, kMaxKeyBytes)));
    left += width;
  }
}

void Canvas::add_time_axis() {
  const double baseline = take(kLineHeight) + 14;
  for (const svg::Tick& tick : axis_.ticks)
    add(svg::label(x_of_tick(tick.value), baseline, "middle", tick.text + " " + axis_.title));
}

std::string Canvas::finish(std::string_view description) const {
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1:.0f}' viewBox='0 0 {0} "
      "{1:.0f}' role='img' aria-label='{2}' font-family='sans-serif' font-size='12' fill='#222'>\n"
      "<rect width='100%' height='100%' fill='#fff'/>\n{3}</svg>\n",
      kWidth, y_ + 10, formats::escape_markup(description), body_);
}

std::string to_svg(const Trace& trace) {
  Canvas canvas(trace);
  const std::string title = picture_title(trace);
  const auto write_line = [&](std::string_view text) {
    return svg::label(10, canvas.take(kLineHeight) + 14, "start",
                      formats::escape_markup(text, 160));
  };
  canvas.add("<g font-size='15' font-weight='bold'>" + write_line(title) + "</g>\n");
  for (const std::string& shortfall : shortfalls(trace))
    canvas.add(write_line("Note: " + shortfall));
  const double top = canvas.take(0) + kLineHeight + 10;
  draw_slots(canvas, trace);
  draw_series(canvas, trace);
  if (trace.cause) {
    const double x = canvas.x(trace.cause->at);
    canvas.add(svg::line(x, top, x, canvas.take(0), "stroke='#c00' stroke-dasharray='5 3'"));
  }
  canvas.add_time_axis();
  return canvas.finish(title);
}

}  // namespace ct::trace
