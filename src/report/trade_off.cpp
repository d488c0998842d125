#include <algorithm>
#include <map>

#include "formats/markup.hpp"
#include "report/sections.hpp"
#include "report/tables.hpp"
#include "svg/frame.hpp"
#include "svg/pen.hpp"
#include "svg/shapes.hpp"

namespace ct::report {
namespace {

using experiment::Estimate;
using experiment::metric;
using experiment::Study;
using svg::Spot;

constexpr std::size_t kMaxPointsOffTheFront = 2000;
constexpr double kLabelHeight = 14;
constexpr const char* kFrontStyle = "class='front' fill='none' stroke='#777' stroke-width='1.5'";

struct Point {
  std::size_t variant;
  Estimate time;
  Estimate energy;
  bool on_front;
};

std::string ring(Spot spot) {
  return fmt::format(
      "<circle class='ring' cx='{:.1f}' cy='{:.1f}' r='7.5' fill='#fff' stroke='#555'/>\n", spot.x,
      spot.y);
}

std::vector<Point> points_of(const Study& study, const experiment::Metric& time) {
  const auto front = study.front(time);
  std::vector<Point> points;
  for (std::size_t i = 0; i < front.size(); ++i) {
    if (!front[i] || (front[i] == false && points.size() >= kMaxPointsOffTheFront)) continue;
    points.push_back({i, *study.mean(i, time), *study.mean(i, metric("energy_j")), *front[i]});
  }
  std::ranges::stable_sort(points, {}, [](const Point& point) { return point.time.mean; });
  return points;
}

std::optional<double> lowest(const Study& study, std::string_view name) {
  std::optional<double> least;
  for (const experiment::Outcome& outcome : study.outcomes) {
    const auto value = metric(name).of(outcome);
    if (value && (!least || *value < *least)) least = value;
  }
  return least;
}

svg::Scale scale_of(const std::vector<Point>& points, Estimate Point::*cost,
                    std::optional<double> bound, std::string title) {
  std::vector<Estimate> costs;
  if (bound) costs.push_back({*bound});
  for (const Point& point : points) costs.push_back(point.*cost);
  return scale_around(costs, std::move(title));
}

// One staircase for each arrival speed.
std::string draw_fronts(const Study& study, const std::vector<Point>& points,
                        const svg::Frame& frame) {
  std::map<double, std::vector<Spot>> stairs;
  std::string rings;
  for (const Point& point : points) {
    if (!point.on_front) continue;
    const Spot spot{frame.x(point.time.mean), frame.y(point.energy.mean)};
    auto& stair = stairs[study.scenario_of(study.design.variants[point.variant]).speed];
    if (!stair.empty()) stair.push_back({spot.x, stair.back().y});
    stair.push_back(spot);
    rings += ring(spot);
  }
  std::string body;
  for (const auto& [speed, stair] : stairs) {
    body += fmt::format("<path d='{}' {}/>\n", svg::path_through(stair), kFrontStyle);
  }
  return body + rings;
}

// The swept values of the front's points, where there is room for them.
std::string label_front(const Study& study, const std::vector<Point>& points,
                        const svg::Frame& frame) {
  std::string body;
  double last_y = -kLabelHeight;
  for (const Point& point : points) {
    const std::string text = study.design.swept_values(study.design.variants[point.variant]);
    const Spot spot{frame.x(point.time.mean), frame.y(point.energy.mean)};
    // A front only falls, so labels that clear the last one clear them all.
    if (!point.on_front || text.empty() || spot.y < last_y + kLabelHeight) continue;
    last_y = spot.y;
    const bool leftwards = spot.x > frame.width / 2;
    body += svg::label(spot.x + (leftwards ? -10 : 10), spot.y + (leftwards ? 17 : -9),
                       leftwards ? "end" : "start", formats::escape_markup(text, 36));
  }
  return "<g class='halo'>" + body + "</g>\n";
}

std::string chart(const Study& study, std::string_view time, const std::string& title,
                  std::optional<double> time_bound) {
  const std::vector<Point> points = points_of(study, metric(time));
  if (points.empty()) return {};
  const std::optional<double> energy_bound = lowest(study, "bound_energy_j");
  const svg::Frame frame{kChartWidth, kChartHeight,
                         scale_of(points, &Point::time, time_bound, title),
                         scale_of(points, &Point::energy, energy_bound, "Energy (J)")};
  std::string body;
  if (time_bound) {
    const double x = frame.x(*time_bound);
    body += svg::line(x, svg::Frame::kTop, x, frame.bottom(), kBoundStyle);
  }
  if (energy_bound) {
    const double y = frame.y(*energy_bound);
    body += svg::line(svg::Frame::kLeft, y, frame.right(), y, kBoundStyle);
  }
  body += draw_fronts(study, points, frame);
  for (const auto& [index, seconds, joules, on_front] : points) {
    const experiment::Variant& variant = study.design.variants[index];
    const svg::Pen pen(variant.policy);
    const Spot spot{frame.x(seconds.mean), frame.y(joules.mean)};
    const std::string whisker = fmt::format("stroke='{}'", pen.colour());
    if (seconds.margin > 0) {
      body += svg::line(frame.x(seconds.mean - *seconds.margin), spot.y,
                        frame.x(seconds.mean + *seconds.margin), spot.y, whisker);
    }
    if (joules.margin > 0) {
      body += svg::line(spot.x, frame.y(joules.mean - *joules.margin), spot.x,
                        frame.y(joules.mean + *joules.margin), whisker);
    }
    body += pen.marker(spot, fmt::format("{}: {} s, {} J", study.design.label(variant),
                                         with_margin(seconds), with_margin(joules)));
  }
  return frame.draw(title + " against energy", body + label_front(study, points, frame));
}

}  // namespace

std::string trade_off_section(const Study& study) {
  const std::string charts =
      chart(study, "makespan_s", "Makespan (s)", lowest(study, "bound_makespan_s")) +
      chart(study, "mean_response_s", "Mean response (s)", std::nullopt);
  if (charts.empty()) return {};
  std::string keys;
  for (std::size_t i = 0; i < study.design.policies.size(); ++i) {
    keys += key(svg::Pen(i).marker({14, 8}, ""), study.design.policies[i]);
  }
  keys += key(svg::line(0, 8, 28, 8, kFrontStyle) + ring({14, 8}), "Pareto front");
  if (study.outcomes[0].bounds) {
    keys += key(svg::line(0, 8, 28, 8, kBoundStyle),
                study.design.axes.empty() ? "lower bound" : "lowest of the lower bounds");
  }
  std::string text = "Lower and further left is better.";
  if (study.design.seeds > 1) text += " Whiskers are 95% intervals.";
  if (!study.design.axes.empty()) text += " Point at a marker for its swept values.";
  if (study.design.variants.size() > kMaxPointsOffTheFront) {
    text += fmt::format(" Off the front, only the first {} rows are drawn.", kMaxPointsOffTheFront);
  }
  return section("trade-off", "Time against energy",
                 paragraph(text) + legend(keys) + "<div class='charts'>\n" + charts + "</div>\n");
}

}  // namespace ct::report
