#include "energy/reviser.hpp"

#include <algorithm>
#include <cmath>

namespace ct::energy {
namespace {

// Shares of what the kernels of a step drew together.
constexpr double kSettledDeviation = 0.04;
constexpr double kWorthRevising = 0.02;

struct Verdict {
  std::vector<double> shares;  // by load; empty if the model no longer has them all
  bool is_settled = true;
};

Verdict verdict_on(const std::vector<Load>& loads, const PowerModel& model) {
  Verdict verdict;
  double sum = 0;
  double deviation = 0;
  for (const Load& load : loads) {
    const auto belief = load.is_kernel ? model.belief(load) : PowerModel::Belief{};
    if (!belief) return {};
    verdict.shares.push_back(belief->watts);
    sum += belief->watts;
    deviation = std::max(deviation, belief->deviation_w);
  }
  if (sum <= 0) return {};
  for (double& share : verdict.shares) share /= sum;
  verdict.is_settled = deviation <= kSettledDeviation * sum;
  return verdict;
}

}  // namespace

void Reviser::keep(Nanos step_end, const std::vector<Load>& loads, std::vector<Part> parts,
                   const PowerModel& model) {
  if (std::ranges::count(loads, true, &Load::is_kernel) < 2 || verdict_on(loads, model).is_settled)
    return;
  std::erase_if(parts, [&](const Part& part) { return !loads[part.load].is_kernel; });
  parts_ += parts.size();
  steps_.push_back({step_end, loads, std::move(parts)});
  for (; parts_ > kMostParts; steps_.pop_front()) parts_ -= steps_.front().parts.size();
}

std::vector<Share> Reviser::share_again(Step& step, const std::vector<double>& shares) {
  Microjoules total = 0;
  for (const Part& part : step.parts) total += part.share.energy;
  std::vector<Share> changes;
  double due = 0;  // rounded as it adds up, so that no microjoule is lost
  Microjoules given = 0;
  Microjoules moved = 0;
  for (const Part& part : step.parts) {
    due += static_cast<double>(total) * shares[part.load] * part.of_load;
    const Microjoules until =
        &part == &step.parts.back() ? total : std::min<Microjoules>(std::llround(due), total);
    changes.push_back({part.share.job, part.share.tenant, until - given - part.share.energy});
    given = until;
    moved += std::max<Microjoules>(changes.back().energy, 0);
  }
  if (static_cast<double>(moved) <= kWorthRevising * static_cast<double>(total)) return {};
  for (std::size_t i = 0; i < changes.size(); ++i) step.parts[i].share.energy += changes[i].energy;
  return changes;
}

std::vector<Revision> Reviser::revise(Nanos now, const PowerModel& model) {
  std::vector<Revision> revisions;
  for (Step& step : steps_) {
    const Verdict verdict = verdict_on(step.loads, model);
    step.is_closed = verdict.is_settled || now - step.end > kLongestDoubt;
    if (step.is_closed) parts_ -= step.parts.size();
    if (verdict.shares.empty()) continue;
    if (auto changes = share_again(step, verdict.shares); !changes.empty())
      revisions.push_back({step.end, std::move(changes)});
  }
  std::erase_if(steps_, [](const Step& step) { return step.is_closed; });
  return revisions;
}

}  // namespace ct::energy
