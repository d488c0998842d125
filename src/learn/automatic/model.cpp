// A hierarchical linear model: each work has weights of its own, drawn towards shared ones.
#include "learn/automatic/auto_model.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "learn/automatic/history.hpp"
#include "learn/automatic/regression.hpp"
#include "learn/automatic/snapshot.hpp"

namespace ct {
namespace {

constexpr std::size_t kMaxWorks = 256;

// The mean of the works' weights for one feature, each counted as far as evidence has settled it.
class SharedWeight {
 public:
  SharedWeight() = default;
  explicit SharedWeight(double expected) : sum_(kPriorWorks * expected) {}

  void include(const Fit& fit, std::size_t feature) {
    const double settled = 1 - fit.covariance[feature][feature] / prior_variance(feature);
    sum_ += settled * fit.weights[feature];
    count_ += settled;
  }

  double mean() const { return sum_ / count_; }

 private:
  static constexpr double kPriorWorks = 2;  // how much the expectation counts

  double sum_ = 0;
  double count_ = kPriorWorks;
};

using CommonWeights = std::array<SharedWeight, kCommonFeatures>;

// Until shown otherwise, slots get in each other's way somewhat. Expecting perfect scaling would
// send the planner to try every kind of work alone on the whole device.
CommonWeights expected_weights() {
  CommonWeights weights;
  weights[kOwnLog] = SharedWeight(0.5);
  weights[kOthers] = SharedWeight(0.2);
  return weights;
}

class LinearModel final : public Model {
 public:
  explicit LinearModel(std::uint32_t slots) : map_(std::make_shared<FeatureMap>(slots)) {}

  void learn(std::span<const Observation> together) override {
    for (const Observation& row : together) learn_one(row);
  }
  Estimate group_ms(const Observation& row) const override {
    const auto p = const_cast<LinearModel*>(this)->snapshot()->predict(row.work, row.mix);
    if (!p) return {1, 0.1, 10};
    return {p->group_ms, p->group_ms / std::exp(1.6 * p->log_sigma), p->group_ms * std::exp(1.6 * p->log_sigma)};
  }
  Estimate watts(const Observation&, std::size_t) const override { return {100, 10, 1000}; }
  void learn_one(const Observation& observation) {
    if (!std::isfinite(observation.group_ms) || observation.group_ms <= 0) return;
    if (works_.size() == kMaxWorks && !works_.contains(observation.work)) {
      works_.erase(std::ranges::min_element(
          works_, {}, [](const auto& entry) { return entry.second.last_seen; }));
    }
    Work& work = works_[observation.work];
    work.history.add(observation, *map_);
    work.last_seen = ++observations_;
    work.changed = true;
    snapshot_.reset();
  }

  std::shared_ptr<const Predictor> snapshot() override {
    if (snapshot_) return snapshot_;
    for (auto& [key, work] : works_) {
      if (!work.changed) continue;
      work.fit = std::make_shared<Fit>(regress(work.history, *map_, prior_for(work)));
      work.changed = false;
    }
    pool_weights();
    std::vector<Snapshot::Entry> entries;
    entries.reserve(works_.size());
    for (const auto& [key, work] : works_) entries.push_back({key, work.fit, work.pressure.mean()});
    snapshot_ = std::make_shared<Snapshot>(map_, std::move(entries));
    return snapshot_;
  }


 private:
  struct Work {
    History history;
    std::shared_ptr<const Fit> fit;
    SharedWeight pressure;  // on its neighbours
    std::uint64_t last_seen = 0;
    bool changed = false;  // since `fit`
  };

  Weights prior_for(const Work& work) const {
    const History& history = work.history;
    Weights prior{};
    std::ranges::transform(common_, prior.begin(), &SharedWeight::mean);
    // Work that slows its neighbours is likely to slow its own replicas.
    prior[kOwnLog] += work.pressure.mean();
    for (std::size_t n = 0; n < history.neighbours().size(); ++n) {
      const auto neighbour = works_.find(history.neighbours()[n]);
      if (neighbour != works_.end()) prior[kCommonFeatures + n] = neighbour->second.pressure.mean();
    }
    return prior;
  }

  void pool_weights() {
    common_ = expected_weights();
    for (auto& [key, work] : works_) work.pressure = {};
    for (const auto& [key, work] : works_) {
      const Fit& fit = *work.fit;
      for (std::size_t i = kOwnLog; i < kCommonFeatures; ++i) common_[i].include(fit, i);
      for (std::size_t n = 0; n < fit.neighbour_count; ++n) {
        const auto neighbour = works_.find(fit.neighbours[n]);
        if (neighbour != works_.end()) neighbour->second.pressure.include(fit, kCommonFeatures + n);
      }
    }
  }

  std::shared_ptr<const FeatureMap> map_;
  std::map<WorkKey, Work> works_;
  CommonWeights common_ = expected_weights();
  std::uint64_t observations_ = 0;
  std::shared_ptr<const Predictor> snapshot_;  // null if there is news
};

}  // namespace

std::unique_ptr<Model> make_auto_model(const ModelShape&) {
  return std::make_unique<LinearModel>(8);
}

}  // namespace ct
