#include "learn/online/online.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/rng.hpp"
#include "learn/online/inputs.hpp"
#include "learn/online/learner.hpp"
#include "learn/online/recent_errors.hpp"
#include "learn/online/standardiser.hpp"

namespace ct::online {
namespace {

constexpr Estimate kFirstGuess = vague(1);
constexpr double kSigmasInInterval = 2 * 1.645;

// The time is target 0, and the rails follow.
constexpr std::size_t kTime = 0;

double measurement(const Observation& row, std::size_t target) {
  if (target == kTime) return row.group_ms;
  return target <= row.watts.size() ? row.watts[target - 1] : NAN;
}

class Snapshot final : public Predictor {
 public:
  // `trees` has none for a target that was never measured.
  Snapshot(Encoder encoder, std::vector<std::vector<FrozenTree>> trees, double log_sigma)
      : encoder_(std::move(encoder)), trees_(std::move(trees)), log_sigma_(log_sigma) {}

  std::optional<Prediction> predict(WorkKey work, std::span<const MixEntry> mix) const override {
    const Encoder::Work* known = encoder_.find(work);
    if (known == nullptr || !known->timed) return {};
    return Prediction{online::predict(trees_[kTime], encoder_.encode(work, mix)), log_sigma_};
  }

  // The work is an input even for power, so this is the mean of what each one's row would give.
  std::optional<double> watts(std::span<const MixEntry> mix) const override {
    double sum = 0;
    for (const MixEntry& entry : mix) {
      const Inputs inputs = encoder_.encode(entry.work, mix);
      if (inputs.work == kUnknownWork) return {};
      for (const auto& rail : std::span(trees_).subspan(kTime + 1)) {
        if (!rail.empty()) sum += online::predict(rail, inputs);
      }
    }
    if (sum == 0) return {};
    return sum / static_cast<double>(mix.size());
  }

 private:
  Encoder encoder_;
  std::vector<std::vector<FrozenTree>> trees_;  // by target
  double log_sigma_;
};

class OnlineModel final : public Model {
 public:
  OnlineModel(const ModelShape& shape, MakeLearner make_learner)
      : make_learner_(make_learner),
        seed_(shape.seed),
        encoder_(shape.contexts),
        targets_(1 + std::min(shape.rails, kMaxRails)) {}

  void learn(std::span<const Observation> together) override {
    // Errors come first: having learned one row of a mix, a learner knows the others' power.
    for (const Observation& row : together) record_errors(row);
    for (const Observation& row : together) learn_row(row);
  }

  Estimate group_ms(const Observation& row) const override { return estimate(row, kTime); }

  Estimate watts(const Observation& row, std::size_t rail) const override {
    return rail < targets_.size() - 1 ? estimate(row, 1 + rail) : kFirstGuess;
  }

  std::shared_ptr<const Predictor> snapshot() override {
    if (snapshot_) return snapshot_;
    std::vector<std::vector<FrozenTree>> trees(targets_.size());
    for (std::size_t i = 0; i < targets_.size(); ++i) {
      if (targets_[i].learner) trees[i] = targets_[i].learner->freeze();
    }
    const Estimate unit = targets_[kTime].errors.around(1);
    const double log_sigma = std::log(unit.high / unit.low) / kSigmasInInterval;
    snapshot_ = std::make_shared<Snapshot>(encoder_, std::move(trees), log_sigma);
    return snapshot_;
  }

 private:
  struct Target {
    std::unique_ptr<Learner> learner;  // null until the first measurement
    RecentErrors errors;
  };

  Estimate estimate(const Observation& row, std::size_t index) const {
    const Target& target = targets_[index];
    if (!target.learner) return kFirstGuess;
    const Inputs inputs = encoder_.encode(row);
    const double value = target.learner->predict(inputs);
    return inputs.work == kUnknownWork ? vague(value) : target.errors.around(value);
  }

  void record_errors(const Observation& row) {
    const Inputs inputs = encoder_.encode(row);
    if (inputs.work == kUnknownWork) return;
    for (std::size_t i = 0; i < targets_.size(); ++i) {
      const double measured = measurement(row, i);
      if (!targets_[i].learner || !is_usable(measured)) continue;
      targets_[i].errors.add(targets_[i].learner->predict(inputs), measured);
    }
  }

  bool measures_anything(const Observation& row) const {
    for (std::size_t i = 0; i < targets_.size(); ++i) {
      if (is_usable(measurement(row, i))) return true;
    }
    return false;
  }

  void learn_row(const Observation& row) {
    if (!measures_anything(row)) return;
    snapshot_.reset();
    encoder_.admit(row);
    const Inputs inputs = encoder_.encode(row);
    const Step& step = standardiser_.add(inputs);
    for (std::size_t i = 0; i < targets_.size(); ++i) {
      const double measured = measurement(row, i);
      if (!is_usable(measured)) continue;
      std::unique_ptr<Learner>& learner = targets_[i].learner;
      if (!learner) learner = make_learner_(scramble(scramble(seed_) + i), measured);
      learner->learn({inputs, step, measured});
    }
  }

  MakeLearner make_learner_;
  std::uint64_t seed_;
  Encoder encoder_;
  Standardiser standardiser_;
  std::vector<Target> targets_;
  std::shared_ptr<const Predictor> snapshot_;  // null if there is news
};

}  // namespace
}  // namespace ct::online

namespace ct {

std::unique_ptr<Model> make_hoeffding_tree(const ModelShape& shape) {
  return std::make_unique<online::OnlineModel>(shape, online::make_tree_learner);
}

std::unique_ptr<Model> make_adaptive_forest(const ModelShape& shape) {
  return std::make_unique<online::OnlineModel>(shape, online::make_forest_learner);
}

}  // namespace ct
