// The meter and the engine together in virtual time, on a device whose sensor is as late and as
// coarse as an H100's.
#include "daemon/device_meter.hpp"

#include <gtest/gtest.h>

#include "daemon/daemon.hpp"
#include "engine/engine.hpp"

namespace ct::daemon {
namespace {

using namespace std::chrono_literals;

class CappedDevice {
 public:
  static constexpr double kIdleW = 120;
  static constexpr double kCapW = 400;
  static constexpr std::uint32_t kSlots = 8;

  explicit CappedDevice(const std::string& policy) {
    EXPECT_TRUE(engine_.set_policy(policy));
    PowerGoal goal = power_goal_of(policy);
    goal.cap_w = kCapW;
    meter_.set_goal(goal);
    meter_.set_times(std::make_shared<OneMillisecond>());
    while (now_ < 1s) tick();
  }

  // Kind k draws 20 + 40 k watts on each slot, and a group takes a millisecond.
  void submit(std::uint64_t kind, std::uint64_t groups) {
    const JobId id = add(kind, groups);
    engine_.handle(now_, event::Submitted{{.id = id, .work = WorkKey{kind}, .groups = groups}});
  }
  void submit_command(std::uint64_t kind, std::uint32_t slots, std::uint64_t ms) {
    engine_.handle(now_,
                   event::CommandQueued{
                       {.id = add(kind, ms * slots), .slots = slots, .power_work = WorkKey{kind}}});
  }

  // Returns the mean power until all was done.
  double finish() {
    const std::size_t first = joules_.size() - 1;
    while (!jobs_.empty() && now_ < 300s) tick();
    EXPECT_TRUE(jobs_.empty());
    return 1e3 * (joules_.back() - joules_[first]) /
           static_cast<double>(joules_.size() - 1 - first);
  }

  Nanos ended(JobId command) const { return ended_.at(command); }

  double peak_watts() const {
    double peak = 0;
    for (std::size_t i = 2000; i < joules_.size(); ++i)
      peak = std::max(peak, (joules_[i] - joules_[i - 2000]) / 2);
    return peak;
  }

 private:
  struct OneMillisecond final : Predictor {
    std::optional<Prediction> predict(WorkKey /*work*/,
                                      std::span<const MixEntry> /*mix*/) const override {
      return Prediction{1};
    }
  };
  struct Work {
    std::uint64_t kind = 0;
    std::uint64_t left = 0;
  };
  struct Holding {
    Lease lease;
    energy::Holder holder;
    bool revoked = false;
  };

  JobId add(std::uint64_t kind, std::uint64_t groups) {
    jobs_[JobId{++last_job_}] = {kind, groups};
    return JobId{last_job_};
  }

  void hold(const Lease& lease, bool is_kernel) {
    const energy::Holder holder{lease.job, {}, WorkKey{jobs_.at(lease.job).kind}, 1, is_kernel};
    ASSERT_TRUE(held_.emplace(lease.slot, Holding{lease, holder}).second);
    meter_.hold(now_, lease.slot, holder);
  }

  void decide() {
    while (meter_.settle_next(now_)) {
    }
    if (auto model = meter_.take_model(now_))
      engine_.handle(now_, event::ModelUpdated{0, ++version_, model});
    engine_.note_meter(0, meter_.metering(now_));
    if (const auto limits = meter_.take_limits()) engine_.handle(now_, *limits);
    std::vector<Action> actions;
    engine_.decide(now_, actions);
    for (const Action& action : actions) {
      if (const auto* grant = std::get_if<action::Grant>(&action)) hold(grant->lease, true);
      if (const auto* revoke = std::get_if<action::Revoke>(&action))
        held_.at(revoke->lease.slot).revoked = true;
      if (const auto* finish = std::get_if<action::Finish>(&action)) jobs_.erase(finish->job);
      if (const auto* launch = std::get_if<action::Launch>(&action)) {
        for (const SlotIndex slot : launch->slots) hold({launch->job, 0, slot}, false);
      }
    }
  }

  void release_done() {
    std::vector<JobId> left;
    std::erase_if(held_, [&](const auto& entry) {
      const auto& [lease, holder, revoked] = entry.second;
      const bool exhausted = jobs_.at(lease.job).left == 0;
      if (!exhausted && !revoked) return false;
      meter_.release(now_, lease.slot, holder);
      if (holder.is_kernel) engine_.handle(now_, event::Released{lease, exhausted});
      if (!holder.is_kernel) left.push_back(lease.job);
      return true;
    });
    for (const JobId job : left) {
      ended_[job] = now_;
      if (jobs_.erase(job) > 0) engine_.handle(now_, event::CommandLeft{0, job});
    }
  }

  void tick() {
    decide();
    double watts = kIdleW;
    now_ += 1ms;
    for (const auto& [slot, holding] : held_) {
      Work& work = jobs_.at(holding.lease.job);
      if (work.left == 0) continue;
      --work.left;
      watts += 20 + 40 * static_cast<double>(work.kind);
      if (!holding.holder.is_kernel) continue;
      meter_.splitter().count_chunk(slot, 1, now_ - 1ms, now_);
      engine_.handle(now_, event::ChunkDone{holding.lease, 1, now_ - 1ms, now_});
    }
    release_done();
    joules_.push_back(joules_.back() + watts / 1e3);
    if (const auto end = now_ / 1ms - 15; end >= 100 && end % 100 == 0) {
      meter_.take({0, (end - 100) * 1ms, end * 1ms, joules_[end] - joules_[end - 100]},
                  std::nullopt);
    }
  }

  DeviceEntry entry_{.name = "gpu0", .info = {.slots = kSlots}};
  DeviceMeter meter_{{.name = "gpu0", .most_watts = 700}, 0, &entry_};
  Engine engine_{{.device_slots = {kSlots}, .sharing = SharingOptions{{1}}}};
  Nanos now_{};
  std::uint64_t version_ = 0;
  std::uint64_t last_job_ = 0;
  std::map<JobId, Work> jobs_;
  std::map<JobId, Nanos> ended_;
  std::map<SlotIndex, Holding> held_;
  std::vector<double> joules_{0};  // at each millisecond
};

TEST(PowerCap, HoldsOverEveryTwoSecondsUnderEachPolicyAndIsUsed) {
  for (const char* policy :
       {"planner", "planner:objective=energy", "one-slot", "serial", "fcfs-random", "sjf"}) {
    CappedDevice device(policy);
    for (std::uint64_t job = 0; job < 240; ++job) device.submit(job % 3, 40 + job % 7 * 20);
    EXPECT_GT(device.finish(), 0.7 * CappedDevice::kCapW) << policy;
    EXPECT_LT(device.peak_watts(), 1.05 * CappedDevice::kCapW) << policy;
  }
}

TEST(PowerCap, HoldsWhenAHotKernelFollowsACoolOne) {
  CappedDevice device("planner");
  device.submit(0, 20'000);
  device.finish();
  device.submit(2, 15'000);
  EXPECT_GT(device.finish(), 0.95 * CappedDevice::kCapW);
  EXPECT_LT(device.peak_watts(), 1.05 * CappedDevice::kCapW);
}

TEST(PowerCap, StartsOnlyTheCommandsThatFit) {
  CappedDevice device("planner");
  for (int job = 0; job < 24; ++job) device.submit_command(2, 1, 700);
  device.submit(1, 3000);
  EXPECT_GT(device.finish(), 0.75 * CappedDevice::kCapW);
  EXPECT_LT(device.peak_watts(), 1.05 * CappedDevice::kCapW);
}

TEST(PowerCap, AdmitsEachCommandByItsOwnPower) {
  CappedDevice device("planner");
  for (const std::uint64_t kind : {2, 0}) {
    device.submit_command(kind, 1, 1000);
    device.finish();
  }
  for (int job = 0; job < 8; ++job) device.submit_command(2, 1, 3000);
  device.finish();
  EXPECT_LT(device.peak_watts(), CappedDevice::kCapW);
}

TEST(PowerCap, StarvesNoCommandThatIsTooHotToFitBesideOthers) {
  for (const char* policy : {"planner", "one-slot"}) {
    CappedDevice device(policy);
    for (int job = 0; job < 300; ++job) {
      device.submit_command(1, 1, 300 + job % 3 * 70);
      device.submit(1, 200);
      if (job == 1) device.submit_command(2, 3, 50);
    }
    device.finish();
    // Submitted at 1 s, and passed over for no more than the bound on waiting.
    EXPECT_LT(device.ended(JobId{5}), 13s) << policy;
    EXPECT_GT(device.ended(JobId{600}), 20s) << policy;
  }
}

}  // namespace
}  // namespace ct::daemon
