#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "scoring/error_axis.hpp"
#include "scoring/plot.hpp"

namespace ct::scoring {
namespace {

constexpr std::size_t kColumns = 60;
constexpr std::size_t kLines = 10;
constexpr std::size_t kLeastStretches = 3;
constexpr std::string_view kTargetMarks = "*ox+%@&$~";
static_assert(kTargetMarks.size() == 1 + kMaxRails);

// The phase that most rows under each column were in.
std::string phase_marks(const std::vector<PhaseRows>& phases) {
  std::string marks;
  for (std::size_t column = 0; column < kColumns; ++column) {
    const std::size_t first = column * phases.size() / kColumns;
    const std::size_t end = std::max(first + 1, (column + 1) * phases.size() / kColumns);
    PhaseRows sum;
    for (std::size_t i = first; i < end; ++i) {
      for (const Phase phase : {Phase::train, Phase::idle, Phase::test})
        sum[phase] += phases[i][phase];
    }
    const bool tested = sum[Phase::test] > sum[Phase::idle];
    const bool trained = sum[Phase::train] >= std::max(sum[Phase::idle], sum[Phase::test]);
    marks += trained ? '#' : tested ? '?' : '.';
  }
  return marks;
}

}  // namespace

std::string plot_text(const Scores& scores) {
  const auto& errors = scores.timeline.errors;
  if (errors.size() < kLeastStretches) return "";
  const ErrorAxis axis(scores.timeline);
  std::vector<std::string> lines(kLines, std::string(kColumns, ' '));
  // Time comes last, and so lies on top.
  for (std::size_t target = scores.targets.size(); target-- > 0;) {
    for (std::size_t column = 0; column < kColumns; ++column) {
      const auto mape = errors[column * errors.size() / kColumns][target].mape();
      if (!mape) continue;
      const auto line = static_cast<std::size_t>(std::lround(axis.height_of(*mape) * (kLines - 1)));
      lines[line][column] = kTargetMarks[target];
    }
  }

  std::string text = "MAPE over the rows:";
  for (std::size_t target = 0; target < scores.targets.size(); ++target) {
    text += fmt::format("  {} {}", kTargetMarks[target], printable(scores.targets[target], 30));
  }
  text += '\n';
  for (std::size_t line = kLines; line-- > 0;) {
    const double mape = axis.mape_at(static_cast<double>(line) / (kLines - 1));
    lines[line].erase(lines[line].find_last_not_of(' ') + 1);
    text += fmt::format("{:>6.{}f}% |{}\n", mape,
                        mape >= 9.95    ? 0
                        : mape >= 0.995 ? 1
                                        : 2,
                        lines[line]);
  }
  text += fmt::format("{:8}+{:-<{}}\n", "", "", kColumns);
  text += fmt::format("{:9}1{:>{}}\n", "", scores.phases.total(), kColumns - 1);
  if (scores.phases[Phase::train] != scores.phases.total()) {
    text += fmt::format("  phase  {}\n{:9}# train  . idle  ? test\n",
                        phase_marks(scores.timeline.phases), "");
  }
  return text;
}

}  // namespace ct::scoring
