#include <algorithm>
#include <cmath>

#include "formats/markup.hpp"
#include "report/sections.hpp"
#include "report/tables.hpp"
#include "svg/frame.hpp"
#include "svg/pen.hpp"
#include "svg/shapes.hpp"

namespace ct::report {
namespace {

using experiment::Study;
using formats::escape_markup;
using svg::Frame;

constexpr const char* kLoadFill = "#111";
constexpr double kRowFill = 0.9;
constexpr double kLeastWidth = 0.5;  // so that a brief lease still shows

// Beyond the colours, kernels get them again with stripes, then with dots.
std::string fill_of(std::size_t kernel) {
  if (kernel >= kMaxNamedKernels) return "#bbb";
  return kernel < svg::kColours.size() ? std::string(svg::kColours[kernel])
                                       : fmt::format("url(#kernel{})", kernel);
}

std::string patterns(std::size_t kernels) {
  std::string defs;
  for (std::size_t kernel = svg::kColours.size(); kernel < kernels; ++kernel) {
    defs += fmt::format(
        "<pattern id='kernel{}' width='5' height='5' patternUnits='userSpaceOnUse' "
        "patternTransform='rotate(45)'><rect width='5' height='5' fill='{}'/>{}</pattern>\n",
        kernel, svg::kColours[kernel % svg::kColours.size()],
        kernel < 2 * svg::kColours.size() ? "<rect width='1.8' height='5' fill='#fff'/>"
                                          : "<circle cx='2.5' cy='2.5' r='1.4' fill='#fff'/>");
  }
  return "<svg class='defs' aria-hidden='true'>" + defs + "</svg>\n";
}

std::string kernel_legend(const Portrait& portrait) {
  const auto swatch = [](std::string_view fill, std::string_view name) {
    return key(fmt::format("<rect x='3' y='1' width='22' height='14' fill='{}'/>", fill), name);
  };
  std::string keys;
  for (std::size_t i = 0; i < portrait.kernels.size(); ++i) {
    keys += swatch(fill_of(i), portrait.kernels[i]);
  }
  if (portrait.has_other_kernels) keys += swatch(fill_of(kMaxNamedKernels), "other kernels");
  return legend(keys + swatch(kLoadFill, "moving or loading"));
}

// Slot s lies between the heights s - 0.5 and s + 0.5.
Frame frame_for(const Portrait& portrait, double start_s, double end_s) {
  const double row = std::clamp(160.0 / portrait.slots, 6.0, 28.0);
  Frame frame{.width = kWideChartWidth,
              .height = portrait.slots * row + Frame::kTop + Frame::kBottomMargin,
              .across = svg::linear_scale(start_s, end_s, "Time (s)", 12),
              .up = {.low = -0.5, .high = portrait.slots - 0.5, .title = "Slot"}};
  const auto stride = static_cast<std::uint32_t>(std::ceil(14 / row));
  for (std::uint32_t slot = 0; slot < portrait.slots; slot += stride) {
    frame.up.ticks.push_back({static_cast<double>(slot), std::to_string(slot)});
  }
  return frame;
}

std::string draw_leases(const Portrait& portrait, const Frame& frame) {
  const double height = (frame.y(-0.5) - frame.y(0.5)) * kRowFill;
  std::string work;
  std::string loads;
  for (const auto& [stay, kernel] : portrait.leases) {
    const double top = frame.y(stay.slot) - height / 2;
    const double granted = frame.x(to_seconds(stay.granted));
    const double working = frame.x(to_seconds(stay.working));
    const double width = std::max(frame.x(to_seconds(stay.released)) - granted, kLeastWidth);
    const double gap = width > 3 ? 0.6 : 0;
    work += fmt::format(
        "<rect class='lease' x='{:.2f}' y='{:.1f}' width='{:.2f}' height='{:.1f}' fill='{}'>"
        "<title>job {}{}: {} to {} s</title></rect>\n",
        granted, top, width - gap, height, fill_of(kernel), stay.job + 1,
        kernel < portrait.kernels.size() ? ", " + escape_markup(portrait.kernels[kernel], 64) : "",
        number(to_seconds(stay.granted)), number(to_seconds(stay.released)));
    if (working - granted < 0.005) continue;
    loads += fmt::format("M{:.2f} {:.1f}h{:.2f}v{:.1f}H{:.2f}z", granted, top, working - granted,
                         height, granted);
  }
  return loads.empty()
             ? work
             : work + fmt::format("<path class='load' d='{}' fill='{}'/>\n", loads, kLoadFill);
}

// Each stretch is as high as it is busy, with loads at its foot.
std::string draw_stretches(const Portrait& portrait, const Frame& frame) {
  const double row = (frame.y(-0.5) - frame.y(0.5)) * kRowFill;
  std::vector<std::string> paths(kMaxNamedKernels + 2);
  for (std::uint32_t slot = 0; slot < portrait.slots; ++slot) {
    const std::vector<Stretch>& stretches = portrait.stretches[slot];
    const auto x = [&](std::size_t i) { return frame.x(portrait.end_s * i / stretches.size()); };
    const auto add_bars = [&](auto bar_of) {
      for (std::size_t first = 0, end = 0; first < stretches.size(); first = end) {
        const auto bar = bar_of(stretches[first]);
        while (end < stretches.size() && bar_of(stretches[end]) == bar) ++end;
        if (bar.second == 0) continue;
        paths[bar.first] += fmt::format("M{0:.1f} {1:.1f}v-{2}H{3:.1f}v{2}z", x(first),
                                        frame.y(slot) + row / 2, bar.second, x(end));
      }
    };
    add_bars([&](const Stretch& one) {
      const double busy = one.working + one.loading;
      return std::pair(one.kernel, busy > 0 ? std::max(1.0, std::round(busy * row)) : 0);
    });
    add_bars([&](const Stretch& one) {
      return std::pair(paths.size() - 1, std::round(one.loading * row * 2) / 2);
    });
  }
  std::string body;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const bool load = i + 1 == paths.size();
    if (paths[i].empty()) continue;
    body += fmt::format("<path class='{}' d='{}' fill='{}'/>\n", load ? "load" : "work", paths[i],
                        load ? kLoadFill : fill_of(i));
  }
  return body;
}

std::string chart(const Study& study, const Portrait& portrait, double end_s) {
  const experiment::Variant& variant = study.design.variants[portrait.variant];
  const experiment::Outcome& outcome = study.outcomes[portrait.variant * study.design.seeds];
  const std::string name = study.design.label(variant);
  std::string remark = fmt::format("makespan {} s", number(outcome.figures.makespan_s));
  if (portrait.is_cut) remark += fmt::format("; only the first {} s", number(portrait.end_s));
  if (portrait.slots < study.scenario_of(variant).platform->slots) {
    remark += fmt::format("; only the first {} slots", portrait.slots);
  }
  const Frame frame = frame_for(portrait, 0, end_s);
  std::string body =
      portrait.stretches.empty() ? draw_leases(portrait, frame) : draw_stretches(portrait, frame);
  if (outcome.bounds && outcome.bounds->makespan_s <= end_s) {
    const double x = frame.x(outcome.bounds->makespan_s);
    body += svg::line(x, 0, x, frame.bottom(), "stroke='#fff' stroke-width='4'");
    body += svg::line(x, 0, x, frame.bottom(), kBoundStyle);
    body += fmt::format("<path d='M{:.1f} 9l-5-9h10z'/>\n", x);
  }
  std::string html = fmt::format("<h3>{} <small>{}</small></h3>\n{}", escape_markup(name), remark,
                                 frame.draw("Slots over time under " + name, body));
  if (portrait.stretches.empty() || portrait.leases.empty()) return html;
  const auto granted = [](const Lease& lease) { return lease.stay.granted; };
  const Nanos start = granted(std::ranges::min(portrait.leases, {}, granted));
  const Frame opening = frame_for(portrait, to_seconds(start), portrait.leases_end_s);
  return html + fmt::format(
                    "<details><summary>The start, lease by lease</summary>\n{}</details>\n",
                    opening.draw("The first leases under " + name, draw_leases(portrait, opening)));
}

}  // namespace

std::string gantt_section(const Study& study, std::span<const Portrait> portraits) {
  const experiment::Design& design = study.design;
  std::string text = fmt::format("Which kernel held which slot, with seed {}.", design.first_seed);
  if (portraits.size() < design.variants.size()) {
    text += fmt::format(" These are {} of the {} rows.", portraits.size(), design.variants.size());
  }
  if (study.outcomes[0].bounds) text += " The dashed line is the lower bound on the makespan.";
  if (std::ranges::any_of(portraits, [](auto& one) { return !one.stretches.empty(); })) {
    text +=
        " Where leases are too many to draw, a bar is as high as the slot was busy, and kernels "
        "that share it take turns in proportion to their time.";
  }
  std::string html =
      paragraph(text) + patterns(portraits[0].kernels.size()) + kernel_legend(portraits[0]);
  for (const Portrait& portrait : portraits) {
    // Policies that met the same scenario share a time axis.
    double end_s = 0;
    for (const Portrait& other : portraits) {
      if (design.variants[other.variant].scenario != design.variants[portrait.variant].scenario) {
        continue;
      }
      end_s = std::max(end_s, other.end_s);
    }
    html += chart(study, portrait, end_s);
  }
  return section("gantt", "Slots over time", html);
}

}  // namespace ct::report
