#include "sim/simulation.hpp"

#include <algorithm>
#include <cmath>
#include <queue>

#include "engine/engine.hpp"
#include "learn/registry/registry.hpp"
#include "sim/device.hpp"
#include "sim/trainer.hpp"

namespace ct::sim {
namespace {

// Two thirds of what the clock holds.
constexpr Nanos kEndOfTime = std::chrono::hours(24 * 365 * 200);

// A policy that leaves the device empty for this many plans in a row will never end.
constexpr std::uint64_t kMostIdlePlans = 1'000'000;

void summarise(const Workload& workload, Run& run) {
  Figures& figures = run.figures;
  double waits_s = 0;
  double pauses_s = 0;
  double responses_s = 0;
  for (std::size_t i = 0; i < run.jobs.size(); ++i) {
    const Job& job = workload.jobs[i];
    const JobOutcome& outcome = run.jobs[i];
    const bool done = outcome.state == JobState::done;
    const Nanos response = outcome.finished - job.arrival;
    figures.makespan_s = std::max(figures.makespan_s, to_seconds(outcome.finished));
    ++(done ? figures.jobs_done : figures.jobs_cancelled);
    if (job.deadline) {
      const bool met = done && response <= *job.deadline;
      figures.deadlines_missed = figures.deadlines_missed.value_or(0) + (met ? 0 : 1);
    }
    if (!done) continue;
    const double wait_s = to_seconds(outcome.started.value_or(job.arrival) - job.arrival);
    waits_s += wait_s;
    pauses_s += to_seconds(outcome.paused);
    responses_s += to_seconds(response);
    figures.max_wait_s = std::max(figures.max_wait_s.value_or(0), wait_s);
    figures.max_response_s = std::max(figures.max_response_s.value_or(0), to_seconds(response));
  }
  if (figures.jobs_done == 0) return;
  figures.mean_wait_s = waits_s / static_cast<double>(figures.jobs_done);
  figures.mean_paused_s = pauses_s / static_cast<double>(figures.jobs_done);
  figures.mean_response_s = responses_s / static_cast<double>(figures.jobs_done);
}

// Stands where the daemon's dispatcher does: between the engine, the slots and the trainer.
class Driver {
 public:
  Driver(const truth::Platform& platform, const Workload& workload, const Settings& settings,
         Engine& engine, Trainer* trainer, Run& run)
      : jobs_(workload.jobs),
        settings_(settings),
        decision_time_(std::llround(platform.overheads.decision_ms * 1e6)),
        engine_(engine),
        trainer_(trainer),
        run_(run),
        device_(platform, workload, settings, trainer != nullptr, run) {}

  Result<void> run() {
    while (ended_ < jobs_.size()) {
      now_ = std::max(now_, next_event());
      if (now_ > kEndOfTime) {
        return fail(COTENANT_LIMIT, "{} of the jobs have not ended after 200 simulated years",
                    jobs_.size() - ended_);
      }
      if (const auto reports = device_.advance(now_); !reports.empty()) {
        engine_.handle(now_, 0, reports);
        has_news_ = true;
      }
      submit_and_cancel();
      if (now_ >= busy_until_) CT_TRY(consult_engine());
      device_.settle();
    }
    device_.close_books();
    run_.figures.plans = engine_.plans();
    return {};
  }

 private:
  using Cancellation = std::pair<Nanos, JobId>;

  Nanos next_event() const {
    Nanos next = device_.next_event();
    if (submitted_ < jobs_.size()) next = std::min(next, jobs_[submitted_].arrival);
    if (!cancellations_.empty()) next = std::min(next, cancellations_.top().first);
    Nanos wanted = has_news_ || has_orders_ ? now_ : engine_deadline_;
    if (trainer_) wanted = std::min(wanted, trainer_->next_event());
    return std::min(next, std::max(wanted, busy_until_));
  }

  template <typename Kind>
  void tell(const Kind& event) {
    engine_.handle(now_, event);
    has_news_ = true;
  }

  void submit_and_cancel() {
    for (; submitted_ < jobs_.size() && jobs_[submitted_].arrival <= now_; ++submitted_) {
      const Job& job = jobs_[submitted_];
      const JobId id{submitted_ + 1};
      tell(event::Submitted{{.id = id,
                             .client = ClientId{job.tenant},
                             .work = work_of(job.kernel),
                             .groups = job.groups,
                             .max_replicas = job.replicas,
                             .priority = job.priority,
                             .deadline = job.deadline}});
      if (job.cancel) cancellations_.emplace(job.arrival + *job.cancel, id);
    }
    for (; !cancellations_.empty() && cancellations_.top().first <= now_; cancellations_.pop()) {
      const JobId id = cancellations_.top().second;
      if (run_.jobs[raw(id) - 1].groups_done == jobs_[raw(id) - 1].groups) continue;
      device_.note_cancellation(static_cast<std::uint32_t>(raw(id) - 1));
      tell(event::Stopped{id});
    }
  }

  Result<void> consult_engine() {
    if (has_orders_) carry_out_orders();
    if (trainer_ && now_ >= trainer_->next_event()) train();
    if (!has_news_ && now_ < engine_deadline_) return {};
    has_news_ = false;
    if (const auto reading = device_.metering()) engine_.note_meter(0, *reading);

    const std::uint64_t plans = engine_.plans();
    const Nanos started = settings_.stopwatch ? settings_.stopwatch() : Nanos{};
    engine_.decide(now_, actions_);
    const bool planned = engine_.plans() != plans;
    if (planned && settings_.stopwatch) {
      run_.plan_us.push_back(static_cast<float>(to_millis(settings_.stopwatch() - started) * 1e3));
    }
    engine_deadline_ = engine_.deadline_or_never();
    if (planned) busy_until_ = now_ + decision_time_;
    if (!actions_.empty()) take_actions();
    if (!planned) return {};
    if (settings_.on_plan) CT_TRY(settings_.on_plan(ended_));
    return check_progress();
  }

  void take_actions() {
    bool observed = false;
    for (Action& action : actions_) {
      if (const auto* grant = std::get_if<action::Grant>(&action)) {
        grants_.push_back(grant->lease);
        idle_plans_ = 0;
      } else if (const auto* finish = std::get_if<action::Finish>(&action)) {
        run_.jobs[raw(finish->job) - 1].state = finish->state;
        ++ended_;
        idle_plans_ = 0;
      } else if (auto* observe = std::get_if<action::Observe>(&action)) {
        trainer_->observe(now_, std::move(observe->observation));
        observed = true;
      } else {
        revocations_.push_back(std::get<action::Revoke>(action).lease);
      }
    }
    actions_.clear();
    has_orders_ = !grants_.empty() || !revocations_.empty();
    if (has_orders_ && now_ >= busy_until_) carry_out_orders();
    if (observed) train();
  }

  void carry_out_orders() {
    device_.grant(grants_);
    for (const Lease& lease : revocations_) device_.revoke(lease);
    grants_.clear();
    revocations_.clear();
    has_orders_ = false;
  }

  void train() {
    if (const auto update = trainer_->step(now_)) tell(*update);
  }

  Result<void> check_progress() {
    if (device_.next_event() != kNever || ++idle_plans_ < kMostIdlePlans) return {};
    return fail(COTENANT_LIMIT, "the policy has left every slot idle for {} plans in a row",
                kMostIdlePlans);
  }

  const std::vector<Job>& jobs_;
  const Settings& settings_;
  Nanos decision_time_;
  Engine& engine_;
  Trainer* trainer_;  // null if the policy asks no model
  Run& run_;
  Device device_;

  Nanos now_{};
  Nanos busy_until_{};  // with a decision, whose orders wait until then
  Nanos engine_deadline_ = kNever;
  bool has_news_ = false;
  bool has_orders_ = false;
  std::size_t submitted_ = 0;
  std::size_t ended_ = 0;
  std::uint64_t idle_plans_ = 0;
  std::priority_queue<Cancellation, std::vector<Cancellation>, std::greater<>> cancellations_;
  std::vector<Action> actions_;
  std::vector<Lease> grants_;
  std::vector<Lease> revocations_;
};

}  // namespace

Result<Run> simulate(const truth::Platform& platform, const Workload& workload,
                     const Settings& settings) {
  CT_ASSIGN(const ModelKind model, find_online_model_kind(settings.model));
  EngineOptions options{
      .device_slots = {platform.slots}, .seed = settings.seed, .wait_bound = settings.wait_bound};
  if (platform.overheads.one_loader && platform.overheads.load_ms > 0)
    options.with_one_loader = {0};
  Engine engine(options);
  CT_TRY(engine.set_policy(settings.policy, settings.make_policy));
  std::optional<Trainer> trainer;
  if (engine.outlook().predicts || engine.outlook().elastic) {
    trainer.emplace(platform,
                    knowledge::LearnerSettings{.make_model = model.make, .seed = settings.seed});
  }
  engine.set_observing({}, trainer.has_value());

  Run run;
  CT_TRY(Driver(platform, workload, settings, engine, trainer ? &*trainer : nullptr, run).run());
  summarise(workload, run);
  return run;
}

}  // namespace ct::sim
