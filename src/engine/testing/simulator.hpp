// For tests: the real engine and model, driven as the daemon drives them, over simulated workers.
#pragma once

#include <cmath>
#include <functional>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "core/rng.hpp"
#include "engine/testing/referee.hpp"
#include "learn/automatic/auto_model.hpp"

namespace ct::testing {

// The true time of one group on one slot.
using Truth = std::function<double(WorkKey, const Mix&)>;

struct World {
  std::uint32_t slots = 8;
  Truth truth;
  double chunk_ms = 0.6;
  double move_ms = 0.5;          // from a grant to the first chunk
  double cold_factor = 1.3;      // on a lease's first chunk
  double report_delay_ms = 10;   // chunk reports are batched for this long
  double training_ms = 4;        // from an observation to the model that has learned it
  double noise = 0.05;           // a chunk's time varies by up to this share
  double stall_probability = 0;  // of a chunk being preempted for `stall_ms`
  double stall_ms = 4;
  std::uint64_t seed = 1;
};

struct Arrival {
  double at_ms = 0;
  JobSpec job;  // the simulator numbers it
};

class Simulator {
 public:
  Simulator(World world, std::string_view policy)
      : world_(std::move(world)),
        referee_({.device_slots = {world_.slots}, .seed = world_.seed}, policy),
        model_(make_auto_model({})),
        rng_(world_.seed),
        workers_(world_.slots) {}

  // `arrivals` are in order of time, and become jobs 1, 2 and so on.
  void run(const std::vector<Arrival>& arrivals) {
    std::uint64_t id = 0;
    for (const Arrival& arrival : arrivals) {
      JobSpec job = arrival.job;
      job.id = JobId{++id};
      unclaimed_[job.id] = job.groups;
      after(arrival.at_ms, [this, job] { send(event::Submitted{job}); });
    }
    while (!agenda_.empty() || referee_.engine().next_deadline()) {
      now_ = referee_.engine().next_deadline().value_or(Nanos::max());
      has_news_ = agenda_.empty() || now_ <= agenda_.begin()->first;
      if (!has_news_) now_ = agenda_.begin()->first;
      while (!agenda_.empty() && agenda_.begin()->first == now_) {
        agenda_.extract(agenda_.begin()).mapped()();
      }
      if (!has_news_) continue;
      for (const Action& action : referee_.decide(now_)) {
        std::visit([&](const auto& what) { act(what); }, action);
      }
    }
  }

  const Referee& referee() const { return referee_; }

  double makespan_ms() const {
    Nanos last{};
    for (const auto& [id, job] : referee_.jobs()) last = std::max(last, job.finished);
    return to_millis(last);
  }

  double response_ms(std::uint64_t id) const {
    return to_millis(referee_.job(id).finished - referee_.job(id).submitted);
  }

  double mean_response_ms() const {
    double sum = 0;
    for (const auto& [id, job] : referee_.jobs()) sum += response_ms(raw(id));
    return sum / static_cast<double>(referee_.jobs().size());
  }

 private:
  struct Worker {
    Lease lease;
    std::optional<WorkKey> running;
    std::vector<event::ChunkDone> unreported;
  };

  void after(double ms, std::function<void()> step) {
    agenda_.emplace(now_ + from_millis(ms), std::move(step));
  }

  void send(const Event& event) {
    referee_.send(now_, event);
    has_news_ = true;
  }

  void act(const action::Grant& grant) {
    Worker& worker = workers_[grant.lease.slot];
    worker.lease = grant.lease;
    after(world_.move_ms, [this, &worker] { work(worker); });
  }

  void act(const action::Observe& observe) {
    model_->learn({&observe.observation, 1});
    if (std::exchange(training_, true)) return;
    after(world_.training_ms, [this] {
      training_ = false;
      send(event::ModelUpdated{0, ++model_version_, model_->snapshot()});
    });
  }

  // Workers read the flag from the referee's books.
  void act(const action::Revoke& /*revoke*/) {}
  void act(const action::Finish& /*finish*/) {}

  Mix running_mix() const {
    Mix mix;
    for (const Worker& worker : workers_) {
      if (!worker.running) continue;
      auto entry = std::ranges::find(mix, *worker.running, &MixEntry::work);
      if (entry == mix.end()) entry = mix.insert(entry, {*worker.running, 0});
      ++entry->slots;
    }
    return mix;
  }

  // Between two chunks: reports, then stops or claims the next.
  void work(Worker& worker) {
    std::uint64_t& unclaimed = unclaimed_[worker.lease.job];
    const bool stops = unclaimed == 0 || referee_.slots()[worker.lease.slot]->revoked;
    if (stops || (!worker.unreported.empty() &&
                  to_millis(now_ - worker.unreported.front().begin) >= world_.report_delay_ms)) {
      for (const event::ChunkDone& chunk : std::exchange(worker.unreported, {})) send(chunk);
    }
    if (stops) {
      worker.running.reset();
      send(event::Released{worker.lease, unclaimed == 0});
      return;
    }

    const double coldness = worker.running ? 1 : world_.cold_factor;
    worker.running = referee_.jobs().at(worker.lease.job).spec.work;
    const double group_ms = world_.truth(*worker.running, running_mix());
    const auto groups =
        std::clamp<std::uint64_t>(std::llround(world_.chunk_ms / group_ms), 1, unclaimed);
    unclaimed -= groups;
    double ms = static_cast<double>(groups) * group_ms * coldness;
    ms *= 1 + world_.noise * (2 * rng_.uniform() - 1);
    if (rng_.uniform() < world_.stall_probability) ms += world_.stall_ms;
    after(ms, [this, &worker, groups, begin = now_] {
      worker.unreported.push_back({worker.lease, groups, begin, now_});
      work(worker);
    });
  }

  World world_;
  Referee referee_;
  std::unique_ptr<Model> model_;
  Rng rng_;
  std::vector<Worker> workers_;
  std::map<JobId, std::uint64_t> unclaimed_;
  std::multimap<Nanos, std::function<void()>> agenda_;
  Nanos now_{};
  bool has_news_ = false;
  bool training_ = false;
  std::uint64_t model_version_ = 0;
};

}  // namespace ct::testing
