#include "daemon/device_model.hpp"

#include <algorithm>

#include "daemon/load_gauge.hpp"
#include "os/clock.hpp"

namespace ct::daemon {
namespace {

// On a CPU, learning takes its time from the slots. Beside a GPU it takes none of theirs.
constexpr double kCoreSharePerCpuSlot = 0.004;
constexpr double kMostCoreShare = 0.1;

// New work is saved soon. After that the delay doubles, as there is ever less to lose.
constexpr Nanos kShortestSaveDelay = std::chrono::seconds(2);
constexpr Nanos kLongestSaveDelay = std::chrono::seconds(60);
constexpr int kSaveDelayPerCost = 1000;

double core_share_of(const DeviceInfo& info) {
  if (info.kind != DeviceKind::cpu) return kMostCoreShare;
  return std::min(kCoreSharePerCpuSlot * info.slots, kMostCoreShare);
}

knowledge::Evidence nothing_about(knowledge::DeviceType type, bool has_meter) {
  return {std::move(type), LoadGauge::names(),
          std::vector<std::string>(has_meter ? 1 : 0, "watts")};
}

}  // namespace

knowledge::DeviceType type_of(const DeviceInfo& info) {
  return {std::string(name_of(info.kind)), info.model, info.slots};
}

DeviceModel::DeviceModel(const DeviceEntry& device, knowledge::LearnerSettings settings,
                         const std::string& state_folder, Publish publish)
    : has_meter_(device.has_meter),
      learner_(std::move(settings), nothing_about(type_of(device.info), has_meter_)),
      store_(state_folder, type_of(device.info)),
      budget_(core_share_of(device.info), os::now()),
      publish_(std::move(publish)) {}

knowledge::Evidence DeviceModel::no_evidence() const {
  return nothing_about(evidence().type(), has_meter_);
}

void DeviceModel::publish(bool rebuilt) {
  publish_({learner_.snapshot(), learner_.frozen(), rebuilt, learner_.phase(),
            learner_.progress().recent_error_percent});
}

void DeviceModel::load() {
  const Nanos cpu_before = os::thread_cpu_time();
  if (const auto stored = store_.load()) {
    // Merging puts its columns in this release's order, and within this release's bounds.
    knowledge::Evidence evidence = no_evidence();
    evidence.merge(*stored);
    learner_.rebuild(std::move(evidence), [this] { publish(false); });
    publish(false);
  }
  time_storing_ += os::thread_cpu_time() - cpu_before;
}

void DeviceModel::take(std::vector<knowledge::Report> batch,
                       knowledge::Learner::Surroundings surroundings, Nanos cpu_before) {
  const auto pay = [&] {
    const Nanos cpu = os::thread_cpu_time();
    const Nanos used = cpu - std::exchange(cpu_before, cpu);
    budget_.spend(os::now(), used);
    time_learning_ += used;
  };
  surroundings.affords = [&](knowledge::Novelty novelty) {
    pay();
    return budget_.grant(novelty);
  };
  const bool new_work =
      std::ranges::count(batch, knowledge::Novelty::new_work, &knowledge::Report::novelty) > 0;
  const Phase phase_before = learner_.phase();
  if (learner_.take(std::move(batch), surroundings) || learner_.phase() != phase_before) {
    publish(false);
  }
  pay();

  if (new_work) save_delay_ = {};
  const Nanos delay =
      std::max({save_delay_, kShortestSaveDelay, last_save_cost_ * kSaveDelayPerCost});
  save_due_ =
      std::min(save_due_.value_or(Nanos::max()), os::now() + std::min(delay, kLongestSaveDelay));
}

void DeviceModel::save() {
  const Nanos cpu_before = os::thread_cpu_time();
  const Result<void> saved = store_.save(evidence());
  last_save_cost_ = os::thread_cpu_time() - cpu_before;
  time_storing_ += last_save_cost_;
  save_delay_ = std::min(2 * std::max(save_delay_, kShortestSaveDelay), kLongestSaveDelay);
  save_due_.reset();
  if (!saved && saved.error().status != COTENANT_DENIED) save_due_ = os::now() + save_delay_;
}

Result<void> DeviceModel::replace(knowledge::Evidence evidence) {
  const Nanos cpu_before = os::thread_cpu_time();
  if (auto saved = store_.save(evidence); !saved) {
    save_due_ = save_due_.value_or(os::now() + kLongestSaveDelay);
    return saved;
  }
  store_.dismiss_damage();
  save_due_.reset();
  learner_.rebuild(std::move(evidence));
  publish(true);
  time_storing_ += os::thread_cpu_time() - cpu_before;
  return {};
}

}  // namespace ct::daemon
