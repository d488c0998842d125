#include "daemon/trainer.hpp"

#include <sys/eventfd.h>

#include <set>

#include "learn/automatic/auto_model.hpp"

namespace ct::daemon {
namespace {

// Each batch wakes this thread and then the event loop, on cores that are also slots.
constexpr Nanos kBatchGap = std::chrono::milliseconds(2);

// Beyond this the trainer has fallen behind, and further observations are dropped.
constexpr std::size_t kMaxQueued = 1024;

// Far more than the models remember.
constexpr std::size_t kMaxLabels = 16384;

}  // namespace

Trainer::Trainer(std::span<const DeviceEntry> devices, os::Fd updated)
    : updated_(std::move(updated)) {
  for (const DeviceEntry& device : devices) models_.push_back(make_auto_model({.seed = device.info.slots}));
  thread_ = std::thread([this] { train(); });
}

Trainer::~Trainer() {
  {
    const std::lock_guard lock(queues_mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Trainer::observe(action::Observe observation) {
  std::unique_lock lock(queues_mutex_);
  if (observations_.size() < kMaxQueued) observations_.push_back(std::move(observation));
  if (!std::exchange(resting_, false)) return;
  lock.unlock();
  wake_.notify_one();
}

std::vector<event::ModelUpdated> Trainer::take_updates() {
  const std::lock_guard lock(queues_mutex_);
  return std::exchange(updates_, {});
}

void Trainer::train() {
  std::uint64_t version = 0;
  std::unique_lock lock(queues_mutex_);
  while (true) {
    resting_ = observations_.empty();
    wake_.wait(lock, [&] { return stopping_ || !observations_.empty(); });
    if (stopping_) return;
    const std::vector<action::Observe> batch = std::exchange(observations_, {});
    lock.unlock();

    std::vector<event::ModelUpdated> updates;
    {
      const std::lock_guard models_lock(models_mutex_);
      std::set<DeviceIndex> taught;
      for (const auto& [device, observation] : batch) {
        models_[device]->learn({&observation, 1});
        ++counts_[{device, observation.work}];
        taught.insert(device);
      }
      for (const DeviceIndex device : taught) {
        updates.push_back({device, ++version, models_[device]->snapshot()});
      }
    }

    lock.lock();
    updates_.insert(updates_.end(), updates.begin(), updates.end());
    lock.unlock();
    ::eventfd_write(updated_.get(), 1);
    std::this_thread::sleep_for(kBatchGap);
    lock.lock();
  }
}

void Trainer::label(WorkKey work, Label label) {
  if (labels_.size() >= kMaxLabels) {
    std::unordered_map<WorkKey, Label> kept;
    for (DeviceIndex device = 0; device < models_.size(); ++device) {
      for (Learned& entry : inspect(device).work) kept[entry.known.work] = std::move(entry.label);
    }
    labels_ = std::move(kept);
  }
  labels_.emplace(work, std::move(label));
}

Trainer::Knowledge Trainer::inspect(DeviceIndex device) {
  const std::lock_guard lock(models_mutex_);
  Knowledge knowledge{.predictor = models_[device]->snapshot()};
  for (const auto& [where, count] : counts_) {
    if (where.first != device) continue;
    const KnownWork known{where.second, count};
    const auto found = labels_.find(known.work);
    if (found != labels_.end()) knowledge.work.push_back({known, found->second});
  }
  return knowledge;
}

}  // namespace ct::daemon
