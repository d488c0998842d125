#include <algorithm>

#include "report/sections.hpp"
#include "svg/frame.hpp"
#include "svg/pen.hpp"

namespace ct::report {
namespace {

// Logarithmic if some curve would otherwise hug the axis.
svg::Scale wait_scale(std::span<const Portrait> portraits) {
  double longest = 0;
  for (const Portrait& one : portraits) {
    if (!one.waits_s.empty()) longest = std::max(longest, one.waits_s.back());
  }
  double shortest = longest;
  double least_median = longest;
  for (const Portrait& one : portraits) {
    if (one.waits_s.empty()) continue;
    least_median = std::min(least_median, one.waits_s[one.waits_s.size() / 2]);
    const auto positive = std::ranges::upper_bound(one.waits_s, 0.0);
    if (positive != one.waits_s.end()) shortest = std::min(shortest, *positive);
  }
  if (least_median * 20 >= longest || shortest * 20 >= longest) {
    return svg::linear_scale(0, longest, "Wait (s)", 12);
  }
  return svg::log_scale(std::max(shortest, longest * 1e-5), longest, "Wait (s)");
}

}  // namespace

std::string waits_section(const experiment::Study& study, std::span<const Portrait> portraits) {
  if (std::ranges::all_of(portraits, [](auto& one) { return one.waits_s.empty(); })) return {};
  const experiment::Design& design = study.design;
  const svg::Frame frame{kWideChartWidth, kChartHeight, wait_scale(portraits),
                         svg::linear_scale(0, 100, "Jobs that had started (%)")};
  std::string body;
  std::string keys;
  for (std::size_t i = 0; i < portraits.size(); ++i) {
    const std::vector<double>& waits = portraits[i].waits_s;
    std::vector<svg::Spot> steps;
    for (std::size_t rank = 0; rank < waits.size(); ++rank) {
      const double x = frame.x(waits[rank]);
      const svg::Spot top{x, frame.y(100.0 * (rank + 1) / waits.size())};
      // Many small steps would blur the dashes.
      if (rank == 0 || waits.size() < 100)
        steps.push_back({x, frame.y(100.0 * rank / waits.size())});
      steps.push_back(top);
    }
    const svg::Pen pen(i);
    body += pen.curve(steps);
    keys +=
        key(pen.curve({{{0, 8}, {28, 8}}}), design.label(design.variants[portraits[i].variant]));
  }
  const std::string text = fmt::format(
      "The share of jobs that waited at most so long for their first slot, with seed {}. Further "
      "left is better.{}",
      design.first_seed, frame.across.logarithmic ? " Shorter waits stand at the left edge." : "");
  return section("waits", "Waiting times",
                 paragraph(text) + legend(keys) + frame.draw("Distribution of waits", body));
}

}  // namespace ct::report
