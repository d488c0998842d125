// One device's model, as far as one user may see it, with a name for each work.
#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "daemon/device_model.hpp"

namespace ct::daemon {

// A tenant sees built-in kernels, its own named commands, and the code that it has added itself,
// whoever ran it.
struct Viewer {
  bool is_operator = false;
  std::set<WorkKey> own_families;
  std::string command_tag;

  bool sees(const knowledge::WorkLabel& label) const {
    const auto is_own_command = [&](DeviceKind kind) {
      return knowledge::family_key(command_tag, label.kernel, kind) == label.family;
    };
    return is_operator || label.builtin || own_families.contains(label.family) ||
           std::ranges::any_of(kDeviceKinds, is_own_command);
  }
};

// Valid until the model changes.
class ModelView {
 public:
  struct Work {
    WorkKey key{};
    std::string name;
    const knowledge::WorkRecord* record = nullptr;
    std::optional<double> alone_ms;  // on one slot; empty if the model does not know the work
    std::map<WorkKey, std::uint32_t> most_beside;  // slots, of each neighbour and its own replicas

    // By the name of its kernel, or by its own.
    bool answers_to(std::string_view wanted) const;
    std::uint64_t samples_beside(const Work& other) const;
  };

  ModelView(DeviceModel& model, const Viewer& viewer);

  DeviceModel& model() const { return *model_; }
  std::uint32_t slots() const { return model_->evidence().type().slots; }

  // By kernel and size.
  const std::vector<Work>& works() const { return works_; }

  // The most slots that `other`, which may be itself, has held beside `work`: beyond that a model
  // only extrapolates. All the rest if they have not met.
  std::uint32_t slots_beside(const Work& work, const Work& other) const;

  // Of one slot of `work`, beside `count` slots of `other`.
  std::optional<double> slowdown(const Work& work, const Work& other, std::uint32_t count) const;
  std::optional<double> slowdown(const Work& work, const Work& other) const {
    return slowdown(work, other, slots_beside(work, other));
  }

  // Such as "triad=2,chase". A name without a number has one slot.
  Result<Mix> parse_mix(std::string_view text) const;

  Error unknown(std::string_view name) const;

 private:
  Result<WorkKey> find_one(std::string_view name) const;

  DeviceModel* model_;
  std::shared_ptr<const Predictor> predictor_;
  std::vector<Work> works_;
};

}  // namespace ct::daemon
