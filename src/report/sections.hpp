// The page's charts. Each function gives a <section>, or nothing if it has nothing to show.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "experiment/study.hpp"
#include "report/portrait.hpp"
#include "svg/frame.hpp"

namespace ct::report {

std::string trade_off_section(const experiment::Study& study);
std::string sweep_section(const experiment::Study& study);
std::string waits_section(const experiment::Study& study, std::span<const Portrait> portraits);
std::string gantt_section(const experiment::Study& study, std::span<const Portrait> portraits);

// What they share. Only `drawing` and `html` are markup.
inline constexpr double kChartWidth = 520;
inline constexpr double kChartHeight = 340;
inline constexpr double kWideChartWidth = 1060;
inline constexpr const char* kBoundStyle =
    "class='bound' fill='none' stroke='#222' stroke-width='1.3' stroke-dasharray='5 4'";

// With room for the intervals of `costs`, which is not empty. Logarithmic if they lie far apart.
svg::Scale scale_around(std::span<const experiment::Estimate> costs, std::string title);

std::string section(std::string_view id, std::string_view title, std::string_view html);
std::string paragraph(std::string_view text);

// An entry of a legend. `drawing` fits 28 by 16.
std::string key(std::string_view drawing, std::string_view name);
std::string legend(std::string_view keys_html);

}  // namespace ct::report
