// The live model of one type of device: its learner, its file and its share of a core. Only the
// trainer's thread uses it.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "daemon/daemon.hpp"
#include "daemon/model_store.hpp"
#include "knowledge/budget.hpp"
#include "knowledge/learner.hpp"

namespace ct::daemon {

knowledge::DeviceType type_of(const DeviceInfo& info);

class DeviceModel {
 public:
  struct Snapshot {
    std::shared_ptr<const Predictor> predictor;
    bool frozen = false;
    bool rebuilt = false;
    Phase phase = Phase::train;
    std::optional<double> error_percent;
  };
  using Publish = std::function<void(Snapshot)>;

  DeviceModel(const DeviceEntry& device, knowledge::LearnerSettings settings,
              const std::string& state_folder, Publish publish);

  // Replays what is stored.
  void load();

  // `surroundings.affords` is set here. All of the thread's processor time since `cpu_before` is
  // charged to the budget.
  void take(std::vector<knowledge::Report> batch, knowledge::Learner::Surroundings surroundings,
            Nanos cpu_before);

  // Empty while the file is up to date.
  std::optional<Nanos> save_due() const { return save_due_; }
  void save();

  // Stores `evidence`, and rebuilds the model from it. If it cannot be stored, nothing changes.
  Result<void> replace(knowledge::Evidence evidence);
  knowledge::Evidence no_evidence() const;

  knowledge::Learner& learner() { return learner_; }
  const knowledge::Evidence& evidence() const { return learner_.evidence(); }
  const knowledge::Budget& budget() const { return budget_; }
  const ModelStore& store() const { return store_; }
  Nanos time_learning() const { return time_learning_; }
  Nanos time_storing() const { return time_storing_; }  // saving and replaying

  std::vector<DeviceIndex> devices;
  std::uint64_t dropped = 0;  // reports for which the queue had no room

 private:
  void publish(bool rebuilt);

  bool has_meter_;
  knowledge::Learner learner_;
  ModelStore store_;
  knowledge::Budget budget_;
  Publish publish_;
  std::optional<Nanos> save_due_;
  Nanos save_delay_{};
  Nanos last_save_cost_{};
  Nanos time_learning_{};
  Nanos time_storing_{};
};

}  // namespace ct::daemon
