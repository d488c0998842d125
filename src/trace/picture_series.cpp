#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "formats/markup.hpp"
#include "svg/pen.hpp"
#include "svg/shapes.hpp"
#include "trace/picture.hpp"

namespace ct::trace {
namespace {

constexpr std::size_t kMostCurves = 8;  // in a panel
constexpr std::size_t kMostSignals = 32;
constexpr double kLargestDrawn = 1e12;

struct Curve {
  const std::string& name;
  const std::vector<Nanos>& times;
  const std::vector<double>& values;
};

struct Panel {
  double y(double value) const { return top + height - 2 - scale.share(value) * (height - 4); }

  svg::Scale scale;
  double top = 0;
  double height = 0;
};

// Steps that fall within one pixel become one stroke over their range, so that no peak is lost.
std::string step_path(const Canvas& canvas, const Panel& panel, const Curve& curve) {
  std::string path;
  bool is_drawing = false;
  for (std::size_t i = 0; i < curve.times.size();) {
    const double x = std::round(canvas.x(curve.times[i]));
    double low = NAN;
    double high = NAN;
    for (; i < curve.times.size() && std::round(canvas.x(curve.times[i])) == x; ++i) {
      low = std::fmin(low, curve.values[i]);
      high = std::fmax(high, curve.values[i]);
    }
    if (is_drawing) path += fmt::format("H{}", x);
    if (!std::isnan(low))
      path += (is_drawing ? "V" : fmt::format("M{} ", x)) + fmt::format("{:.1f}", panel.y(low));
    const double last = curve.values[i - 1];
    if (high > low) path += fmt::format("V{:.1f}", panel.y(high));
    if (last < high) path += fmt::format("V{:.1f}", panel.y(last));
    is_drawing = !std::isnan(last);
  }
  return is_drawing ? path + fmt::format("H{}", Canvas::kRight) : path;
}

void draw_curve(Canvas& canvas, const Panel& panel, const Curve& curve, std::size_t pen) {
  canvas.add(fmt::format("<path d='{}' fill='none' stroke='{}' stroke-width='1.4'/>\n",
                         step_path(canvas, panel, curve), svg::Pen(pen).colour()));
}

// It reaches at least as high as `least_top`.
svg::Scale scale_for(const std::vector<Curve>& curves, bool from_zero, double least_top) {
  double low = from_zero ? 0 : NAN;
  double high = least_top;
  for (const Curve& curve : curves) {
    for (const double value : curve.values) {
      if (!(std::abs(value) < kLargestDrawn)) continue;
      low = std::fmin(low, value);
      high = std::fmax(high, value);
    }
  }
  low = std::fmin(low, high - (from_zero ? 0 : 1));
  const double step = svg::round_step(high - low, 4);
  return svg::linear_scale(std::floor(low / step) * step, std::ceil(high / step) * step, "", 5);
}

void draw_panel(Canvas& canvas, std::string_view heading, const std::vector<Curve>& curves,
                const svg::Scale& scale, double height) {
  if (curves.empty()) return;
  std::vector<Canvas::Key> keys;
  const std::size_t shown = std::min(curves.size(), kMostCurves);
  for (std::size_t i = 0; i < shown; ++i) keys.push_back({svg::Pen(i).colour(), curves[i].name});
  if (shown < curves.size())
    keys.push_back({"none", fmt::format("and {} more", curves.size() - shown)});
  canvas.add_legend(heading, keys);
  const Panel panel{scale, canvas.take_band(height), height};
  for (const svg::Tick& tick : scale.ticks) {
    const double y = panel.y(tick.value);
    canvas.add(svg::line(Canvas::kLeft - 4, y, Canvas::kRight, y, "stroke='#e0e0e0'"));
    canvas.add(svg::label(Canvas::kLeft - 7, y + 4, "end", tick.text));
  }
  for (std::size_t i = 0; i < shown; ++i) draw_curve(canvas, panel, curves[i], i);
}

std::vector<Curve> curves_of(const Trace& trace, std::initializer_list<Quantity> quantities) {
  std::vector<Curve> curves;
  for (const Quantity quantity : quantities) {
    for (const Series& series : trace.series) {
      if (series.quantity == quantity) curves.push_back({series.name, series.times, series.values});
    }
  }
  return curves;
}

std::vector<Curve> curves_of(const std::vector<Signal>& signals) {
  std::vector<Curve> curves;
  curves.reserve(signals.size());
  for (const Signal& signal : signals) curves.push_back({signal.name, signal.times, signal.values});
  return curves;
}

// For each device at which any job waited.
std::vector<Signal> queue_lengths(const Trace& trace) {
  std::vector<std::vector<std::pair<Nanos, int>>> changes(trace.devices.size());
  for (const Span& span : trace.spans) {
    if (span.activity != Activity::wait || span.begin == span.end) continue;
    changes[span.device].emplace_back(span.begin, 1);
    if (span.end < trace.end) changes[span.device].emplace_back(span.end, -1);
  }
  std::vector<Signal> lengths;
  for (DeviceIndex device = 0; device < changes.size(); ++device) {
    if (changes[device].empty()) continue;
    std::ranges::sort(changes[device]);
    const Nanos known_from =
        std::min(trace.spans_lost_until.value_or(trace.begin), changes[device].front().first);
    Signal& length = lengths.emplace_back(Signal{trace.devices[device].name, {known_from}, {0}});
    for (const auto& [at, change] : changes[device]) {
      length.times.push_back(at);
      length.values.push_back(length.values.back() + change);
    }
  }
  return lengths;
}

void draw_signals(Canvas& canvas, const std::vector<Curve>& curves) {
  if (curves.empty()) return;
  std::vector<Canvas::Key> keys;
  if (curves.size() > kMostSignals)
    keys.push_back({"none", fmt::format("{} of {}", kMostSignals, curves.size())});
  canvas.add_legend("Signals", keys);
  for (std::size_t i = 0; i < std::min(curves.size(), kMostSignals); ++i) {
    const Panel panel{svg::linear_scale(-0.1, 1.1, ""), canvas.take_band(18), 18};
    canvas.add(svg::label(Canvas::kLeft - 7, panel.top + 13, "end",
                          formats::escape_markup(curves[i].name, 20)));
    draw_curve(canvas, panel, curves[i], 0);
  }
}

}  // namespace

void draw_series(Canvas& canvas, const Trace& trace) {
  const auto draw = [&](std::string_view heading, const std::vector<Curve>& curves, bool from_zero,
                        double least_top, double height) {
    draw_panel(canvas, heading, curves, scale_for(curves, from_zero, least_top), height);
  };
  const std::vector<Signal> queues = queue_lengths(trace);
  draw("Jobs waiting", curves_of(queues), true, 4, 70);
  draw("Power, W", curves_of(trace, {Quantity::power, Quantity::rail_power}), true, 1e-3, 130);
  draw("Temperature, °C", curves_of(trace, {Quantity::temperature}), false, 0, 80);
  draw("CPU load, %", curves_of(trace, {Quantity::cpu_load}), true, 100, 70);
  draw("Model error, %", curves_of(trace, {Quantity::error}), true, 1, 70);
  const std::vector<std::string> phases{"train", "idle", "test"};
  draw_panel(canvas, "Model phase", curves_of(trace, {Quantity::phase}),
             svg::named_scale(phases, ""), 50);
  draw_signals(canvas, curves_of(trace.signals));
}

}  // namespace ct::trace
