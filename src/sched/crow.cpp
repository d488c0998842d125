#include "sched/crow.hpp"

#include "sched/baselines.hpp"
#include "sched/baselines_starts.hpp"
#include "sched/crow_search.hpp"

namespace ct {
namespace {

// Whether there is anything to choose for it, but its turn.
bool is_flexible(const JobView& job) { return job.max_slots > 1 && !job.alone; }

class Crow final : public Policy {
 public:
  explicit Crow(const crow::Settings& settings) : settings_(settings) {}

  Outlook outlook() const override { return {.predicts = true, .lookahead = settings_.candidates}; }

  // A search may leave slots free, which then go to a search over the next jobs.
  void propose(const DeviceView& view, const Predictor& predictor, Rng& rng, Plan& plan) override {
    Starts starts(view, plan);
    for (std::size_t first = 0; first < view.jobs.size() && starts.free() > 0;) {
      if (!starts.waits(first)) {
        ++first;
      } else if (!start_some(first, view, predictor, rng, starts)) {
        return;
      }
    }
  }

 private:
  bool start_some(std::size_t first, const DeviceView& view, const Predictor& predictor, Rng& rng,
                  Starts& starts) {
    const JobView& head = view.jobs[first];
    gather_candidates(first, view, starts);
    const auto is_known = [&](const crow::Candidate& candidate) {
      return starts.group_ms(predictor, candidate.work, 1).has_value();
    };
    if (!std::ranges::all_of(candidates_, is_known)) {
      return starts.start_if_it_fits(first, std::min(drawn_replicas(view, head), head.max_slots));
    }
    if (!is_flexible(head)) return starts.start_if_it_fits(first, head.max_slots);

    const crow::Problem problem{.candidates = candidates_,
                                .running = starts.mix(),
                                .free = starts.free(),
                                .device_slots = view.device_slots,
                                .must_start = head.overdue || starts.mix().empty()};
    const crow::Position best = crow::search(problem, settings_, predictor, rng);
    for (std::size_t i = 0; i < places_.size(); ++i) {
      if (best[i] > 0) starts.start(places_[i], best[i]);
    }
    return best != crow::Position{};
  }

  // None may pass a job that is overdue or more urgent, or one that starts in its turn.
  void gather_candidates(std::size_t first, const DeviceView& view, const Starts& starts) {
    candidates_.clear();
    places_.clear();
    const JobView& head = view.jobs[first];
    const std::size_t most = is_flexible(head) && !head.overdue ? settings_.candidates : 1;
    for (std::size_t i = first; i < view.jobs.size() && places_.size() < most; ++i) {
      const JobView& job = view.jobs[i];
      if (!starts.waits(i)) continue;
      if (i != first && (job.priority != head.priority || !is_flexible(job))) return;
      candidates_.push_back({job.work, job.max_slots});
      places_.push_back(i);
    }
  }

  crow::Settings settings_;
  std::vector<crow::Candidate> candidates_;
  std::vector<std::size_t> places_;  // of the candidates, in the view
};

}  // namespace

Result<std::unique_ptr<Policy>> make_crow(PolicySettings& settings) {
  constexpr std::string_view kFitnesses[] = {"program", "printed"};
  CT_ASSIGN(const std::size_t fitness, settings.choice("fitness", kFitnesses));
  CT_ASSIGN(const auto alpha, settings.number("alpha", 0, 1));
  CT_ASSIGN(const auto candidates, settings.count("candidates", 1, crow::kMaxCandidates));
  CT_ASSIGN(const auto crows, settings.count("crows", 1, 64));
  CT_ASSIGN(const auto iterations, settings.count("iterations", 0, 256));
  CT_ASSIGN(const auto awareness, settings.number("awareness", 0, 1));
  CT_ASSIGN(const auto flight, settings.number("flight", 0, 100));
  const crow::Settings thesis;
  return std::make_unique<Crow>(crow::Settings{.fitness = static_cast<crow::Fitness>(fitness),
                                               .alpha = alpha.value_or(thesis.alpha),
                                               .candidates = candidates.value_or(thesis.candidates),
                                               .crows = crows.value_or(thesis.crows),
                                               .iterations = iterations.value_or(thesis.iterations),
                                               .awareness = awareness.value_or(thesis.awareness),
                                               .flight = flight.value_or(thesis.flight)});
}

}  // namespace ct
