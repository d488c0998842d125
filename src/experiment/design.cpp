#include "experiment/design.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "core/text.hpp"
#include "sched/registry.hpp"

namespace ct::experiment {
namespace {

auto too_many() {
  return fail(COTENANT_LIMIT,
              "that is more than the limit of {} runs; use fewer seeds, policies or swept values",
              kMaxRuns);
}

Result<void> append_range(std::string_view range, std::vector<std::string>& values) {
  std::string_view rest = range;
  const auto first = parse_number(take_until(rest, ':'));
  const auto last = parse_number(take_until(rest, ':'));
  const auto step = rest.empty() ? 1.0 : parse_number(rest);
  if (!first || !last || !step || *step == 0 || (*last - *first) / *step < 0) {
    return fail(COTENANT_INVALID,
                "'{}' is no range; write FIRST:LAST:STEP with a step that leads to the last, as in "
                "1:8:1",
                printable(range));
  }
  // 0.1:0.3:0.1 must reach its end, and -0.3:0.3:0.1 must pass through 0.
  constexpr double kSlack = 1e-9;
  const double steps = (*last - *first) / *step + kSlack;
  if (steps + static_cast<double>(values.size()) > kMaxRuns) return too_many();
  for (std::size_t i = 0; i <= static_cast<std::size_t>(steps); ++i) {
    const double value = *first + static_cast<double>(i) * *step;
    const bool is_zero = i > 0 && std::abs(value / *step) < kSlack;
    values.push_back(fmt::format("{:.12g}", is_zero ? 0 : value));
  }
  return {};
}

// Every combination of the values of `policy`'s axes, written into `base`. The last varies fastest.
Result<std::vector<Point>> grid(const std::vector<Axis>& axes, std::string_view policy,
                                const Point& base) {
  std::vector<Point> points{base};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (axes[i].policy() != policy) continue;
    if (points.size() * axes[i].values.size() > kMaxRuns) return too_many();
    std::vector<Point> finer;
    for (Point& point : points) {
      for (const std::string& value : axes[i].values) {
        point[i] = value;
        finer.push_back(point);
      }
    }
    points = std::move(finer);
  }
  return points;
}

std::string with_settings(std::string spec, const std::vector<Axis>& axes, const Point& point) {
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (axes[i].policy().empty() || point[i].empty()) continue;
    spec += fmt::format(":{}={}", axes[i].setting(), point[i]);
  }
  return spec;
}

Result<void> check_axes(const Design& design) {
  for (const Axis& axis : design.axes) {
    if (std::ranges::count(design.axes, axis.key, &Axis::key) > 1) {
      return fail(COTENANT_INVALID, "{} is swept twice; give all its values in one --sweep",
                  printable(axis.key));
    }
    const std::string_view policy = axis.policy();
    if (!policy.empty() && std::ranges::count(design.policies, policy, policy_name) == 0) {
      return fail(COTENANT_INVALID, "{} is swept, but {} is not run; add it to --policy",
                  printable(axis.key), policy);
    }
  }
  return {};
}

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  text = trim(text);
  double value = NAN;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), value).ptr;
  if (end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::string_view Axis::policy() const {
  const std::size_t dot = key.find('.');
  if (dot == std::string::npos) return {};
  const auto found = std::ranges::find(policy_names(), to_lower(key.substr(0, dot)));
  return found == policy_names().end() ? std::string_view() : *found;
}

Result<Axis> parse_axis(std::string_view text) {
  Axis axis{.key = std::string(trim(take_until(text, '=')))};
  while (!text.empty()) {
    const std::string_view item = trim(take_until(text, ','));
    if (item.find(':') != std::string_view::npos) {
      CT_TRY(append_range(item, axis.values));
    } else if (!item.empty()) {
      axis.values.emplace_back(item);
    }
  }
  if (axis.key.empty() || axis.values.empty()) {
    return fail(COTENANT_INVALID, "write KEY=V1,V2 or KEY=FIRST:LAST:STEP, as in slots=1:8:1");
  }
  std::set<std::string_view> seen;
  for (const std::string& value : axis.values) {
    if (seen.insert(value).second) continue;
    return fail(COTENANT_INVALID,
                "the value {} comes twice; keep one, and write decimals with a point",
                printable(value));
  }
  return axis;
}

std::string policy_name(std::string_view spec) { return to_lower(trim(take_until(spec, ':'))); }

std::string Design::swept_values(const Variant& variant) const {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (!variant.point[i].empty()) parts.push_back(axes[i].setting() + "=" + variant.point[i]);
  }
  return join(parts, ", ");
}

std::string Design::label(const Variant& variant) const {
  const std::string swept = swept_values(variant);
  return policies[variant.policy] + (swept.empty() ? "" : ", " + swept);
}

Result<Design> expand(Design design) {
  CT_ASSERT(design.seeds > 0 && design.reference < design.policies.size());
  CT_TRY(check_axes(design));
  CT_ASSIGN(design.scenarios, grid(design.axes, "", Point(design.axes.size())));
  std::vector<Variant>& variants = design.variants;
  for (std::size_t scenario = 0; scenario < design.scenarios.size(); ++scenario) {
    const std::size_t first = variants.size();
    std::size_t reference = 0;
    for (std::size_t policy = 0; policy < design.policies.size(); ++policy) {
      const std::string& spec = design.policies[policy];
      if (policy == design.reference) reference = variants.size();
      CT_ASSIGN(const auto points,
                grid(design.axes, policy_name(spec), design.scenarios[scenario]));
      if (variants.size() + points.size() > kMaxRuns / design.seeds) return too_many();
      for (const Point& point : points) {
        variants.push_back({policy, with_settings(spec, design.axes, point), point, scenario});
      }
    }
    for (std::size_t i = first; i < variants.size(); ++i) variants[i].reference = reference;
  }
  return design;
}

}  // namespace ct::experiment
