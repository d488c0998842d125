#include <algorithm>
#include <array>
#include <map>

#include "formats/markup.hpp"
#include "report/sections.hpp"
#include "report/tables.hpp"
#include "svg/frame.hpp"
#include "svg/pen.hpp"
#include "svg/shapes.hpp"

namespace ct::report {
namespace {

using experiment::metric;
using experiment::Study;
using svg::Spot;

constexpr std::size_t kMaxCurves = 14;
constexpr std::size_t kMaxMarkedValues = 40;
constexpr double kWidth = 380;
constexpr double kHeight = 300;

struct Quantity {
  std::string_view name;
  std::string_view title;
  std::string_view bound;
};

constexpr std::array kQuantities{Quantity{"makespan_s", "Makespan (s)", "bound_makespan_s"},
                                 Quantity{"mean_response_s", "Mean response (s)", ""},
                                 Quantity{"energy_j", "Energy (J)", "bound_energy_j"}};

// The variants that differ in one axis only.
struct Curve {
  std::string name;
  bool level = false;  // the axis is another policy's, so there is one variant
  std::vector<std::pair<double, std::size_t>> variants;  // with their places on the axis, rising
};

class SweepCharts {
 public:
  SweepCharts(const Study& study, std::size_t axis) : study_(study), axis_(axis) {
    place_values();
    gather_curves();
  }

  std::string html() const {
    std::string keys;
    for (std::size_t i = 0; i < curves_.size(); ++i) {
      const svg::Pen pen(i);
      keys +=
          key(pen.curve({{{0, 8}, {28, 8}}}) + (curves_[i].level ? "" : pen.marker({14, 8}, "")),
              curves_[i].name);
    }
    if (study_.outcomes[0].bounds) keys += key(svg::line(0, 8, 28, 8, kBoundStyle), "lower bound");
    std::string charts;
    for (const Quantity& quantity : kQuantities) charts += chart(quantity);
    const std::string remark =
        left_out_ == 0 ? "" : fmt::format("{} more curves are left out", left_out_);
    return fmt::format("<h3>{} <small>{}</small></h3>\n{}<div class='charts'>\n{}</div>\n",
                       formats::escape_markup(axis().key), remark, legend(keys), charts);
  }

 private:
  const experiment::Axis& axis() const { return study_.design.axes[axis_]; }

  void place_values() {
    const std::vector<std::string>& values = axis().values;
    const bool numeric = std::ranges::all_of(
        values, [](const std::string& text) { return experiment::parse_number(text).has_value(); });
    std::vector<double> places;
    for (const std::string& value : values) {
      places.push_back(numeric ? *experiment::parse_number(value) : places.size());
      places_[value] = places.back();
    }
    std::ranges::sort(places);
    const double low = places.front();
    const double high = places.back();
    if (!numeric) {
      across_ = svg::named_scale(values, axis().key);
    } else if (low > 0 && places[(places.size() - 1) / 2] < high / 5) {
      across_ = svg::log_scale(low, high, axis().key);
    } else {
      across_ = svg::linear_scale(low, high, axis().key, 8);
    }
  }

  void gather_curves() {
    std::map<std::string, std::size_t> numbers;
    for (std::size_t i = 0; i < study_.design.variants.size(); ++i) {
      experiment::Variant variant = study_.design.variants[i];
      const std::string value = std::exchange(variant.point[axis_], "");
      const auto [entry, is_new] =
          numbers.try_emplace(study_.design.label(variant), curves_.size());
      if (is_new) curves_.push_back({entry->first, value.empty()});
      curves_[entry->second].variants.emplace_back(value.empty() ? 0 : places_.at(value), i);
    }
    left_out_ = curves_.size() - std::min(curves_.size(), kMaxCurves);
    curves_.resize(curves_.size() - left_out_);
    for (Curve& curve : curves_) std::ranges::sort(curve.variants);
  }

  // At each place, the lowest of the curves that the axis moves.
  std::map<double, double> bounds(const Quantity& quantity) const {
    std::map<double, double> lowest;
    for (const Curve& curve : curves_) {
      if (quantity.bound.empty() || curve.level) continue;
      for (const auto& [place, variant] : curve.variants) {
        const auto bound = study_.mean(variant, metric(quantity.bound));
        if (!bound) continue;
        double& least = lowest.try_emplace(place, bound->mean).first->second;
        least = std::min(least, bound->mean);
      }
    }
    return lowest;
  }

  std::optional<svg::Scale> upward_scale(const Quantity& quantity) const {
    std::vector<experiment::Estimate> values;
    for (const Curve& curve : curves_) {
      for (const auto& [place, variant] : curve.variants) {
        if (const auto value = study_.mean(variant, metric(quantity.name)))
          values.push_back(*value);
      }
    }
    if (values.empty()) return std::nullopt;
    for (const auto& [place, least] : bounds(quantity)) values.push_back({least});
    return scale_around(values, std::string(quantity.title));
  }

  std::string draw(const Curve& curve, const svg::Pen& pen, const Quantity& quantity,
                   const svg::Frame& frame) const {
    std::vector<Spot> spots;
    std::string marks;
    for (const auto& [place, variant] : curve.variants) {
      const auto value = study_.mean(variant, metric(quantity.name));
      if (!value) continue;
      const Spot spot{frame.x(place), frame.y(value->mean)};
      if (curve.level) return pen.curve({{{svg::Frame::kLeft, spot.y}, {frame.right(), spot.y}}});
      spots.push_back(spot);
      if (curve.variants.size() > kMaxMarkedValues) continue;
      if (value->margin > 0) {
        marks += svg::line(spot.x, frame.y(value->mean - *value->margin), spot.x,
                           frame.y(value->mean + *value->margin),
                           fmt::format("stroke='{}'", pen.colour()));
      }
      marks += pen.marker(
          spot, fmt::format("{}: {}", study_.design.label(study_.design.variants[variant]),
                            with_margin(value)));
    }
    return pen.curve(spots) + marks;
  }

  std::string chart(const Quantity& quantity) const {
    const auto up = upward_scale(quantity);
    if (!up) return {};
    const svg::Frame frame{kWidth, kHeight, across_, *up};
    std::vector<Spot> bound;
    for (const auto& [place, least] : bounds(quantity)) {
      bound.push_back({frame.x(place), frame.y(least)});
    }
    std::string body;
    if (!bound.empty())
      body = fmt::format("<path d='{}' {}/>\n", svg::path_through(bound), kBoundStyle);
    for (std::size_t i = 0; i < curves_.size(); ++i) {
      body += draw(curves_[i], svg::Pen(i), quantity, frame);
    }
    return frame.draw(fmt::format("{} against {}", quantity.title, axis().key), body);
  }

  const Study& study_;
  std::size_t axis_;
  std::map<std::string, double> places_;
  svg::Scale across_;
  std::vector<Curve> curves_;
  std::size_t left_out_ = 0;
};

}  // namespace

std::string sweep_section(const Study& study) {
  std::string html;
  for (std::size_t axis = 0; axis < study.design.axes.size(); ++axis) {
    if (study.design.axes[axis].values.size() > 1) html += SweepCharts(study, axis).html();
  }
  return html.empty() ? html : section("sweeps", "Sweeps", html);
}

}  // namespace ct::report
