// The error over time, on a logarithmic scale, with the orchestrator's phases.
#pragma once

#include <string>
#include <string_view>

#include "scoring/scores.hpp"

namespace ct::scoring {

// ASCII, within 80 columns. Empty if the file is too short to show a course.
std::string plot_text(const Scores& scores);

// A file that needs no other. `title` may be anyone's text.
std::string plot_svg(const Scores& scores, std::string_view title);

}  // namespace ct::scoring
