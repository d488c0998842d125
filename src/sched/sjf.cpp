#include "sched/sjf.hpp"

#include <cmath>
#include <tuple>

#include "sched/baselines_starts.hpp"

namespace ct {
namespace {

constexpr std::size_t kWorksSeen = 256;

// Within a priority.
enum class Turn : std::uint8_t { stream, probe, by_length, stream_beyond_share };

class ShortestFirst final : public Policy {
 public:
  Outlook outlook() const override { return {.predicts = true, .works = kWorksSeen}; }

  void propose(const DeviceView& view, const Predictor& predictor, Rng& /*rng*/,
               Plan& plan) override {
    Starts starts(view, plan);
    if (starts.free() == 0) return;
    estimate(view, predictor, starts);
    while (starts.free() > 0 && !waiting_.empty()) {
      const auto next = std::ranges::min_element(waiting_, {}, [&](const Estimate& estimate) {
        const JobView& job = view.jobs[estimate.job];
        return std::tuple(!job.overdue, -std::int64_t{job.priority},
                          turn_of(estimate, view, starts.mix()), estimate.length_ms, job.id);
      });
      if (!starts.start_if_it_fits(next->job, 1)) return;
      waiting_.erase(next);
    }
  }

 private:
  struct Estimate {
    std::size_t job = 0;
    double length_ms = 0;
    bool guessed = false;
  };

  // An unknown kernel is taken to be like the known ones.
  void estimate(const DeviceView& view, const Predictor& predictor, Starts& starts) {
    waiting_.clear();
    double log_sum = 0;
    double known = 0;
    for (std::size_t i = 0; i < view.jobs.size(); ++i) {
      if (!starts.waits(i)) continue;
      const auto group_ms = starts.group_ms(predictor, view.jobs[i].work, 1);
      const auto groups = static_cast<double>(view.jobs[i].groups_left);
      waiting_.push_back({i, groups * group_ms.value_or(1), !group_ms});
      if (!group_ms) continue;
      log_sum += std::log(*group_ms);
      ++known;
    }
    const double typical_ms = known > 0 ? std::exp(log_sum / known) : 1;
    for (Estimate& estimate : waiting_) {
      if (estimate.guessed) estimate.length_ms *= typical_ms;
    }
  }

  static Turn turn_of(const Estimate& estimate, const DeviceView& view, const Mix& mix) {
    if (!estimate.guessed) return Turn::by_length;
    const JobView& job = view.jobs[estimate.job];
    const auto entry = std::ranges::find(mix, job.work, &MixEntry::work);
    const std::uint32_t held = entry == mix.end() ? 0 : entry->slots;
    // A stream's turn is short, but another always follows, so streams keep to their share.
    if (job.stream) return held < view.stream_slots ? Turn::stream : Turn::stream_beyond_share;
    return held == 0 ? Turn::probe : Turn::by_length;
  }

  std::vector<Estimate> waiting_;
};

}  // namespace

std::unique_ptr<Policy> make_sjf() { return std::make_unique<ShortestFirst>(); }

}  // namespace ct
