#include "learn/offline/offline.hpp"

#include <cmath>

#include "core/result.hpp"
#include "learn/offline/refitter.hpp"

namespace ct {
namespace offline {
namespace {

class Snapshot final : public Predictor {
 public:
  Snapshot(const Refitter& time, std::span<const Refitter> rails, std::vector<double> context)
      : time_(time.fit()), log_sigma_(time.log_sigma()), context_(std::move(context)) {
    for (const Refitter& rail : rails) {
      if (rail.fit()) rails_.push_back(rail.fit());
    }
  }

  std::optional<Prediction> predict(WorkKey work, std::span<const MixEntry> mix) const override {
    std::optional<Observation> row = time_ ? time_->encoder().describe(work) : std::nullopt;
    if (!row) return {};
    row->mix.assign(mix.begin(), mix.end());
    row->context = context_;
    return Prediction{std::exp(time_->log_estimate(*row)), log_sigma_};
  }

  std::optional<double> watts(std::span<const MixEntry> mix) const override {
    if (rails_.empty()) return {};
    const Observation row{.mix = {mix.begin(), mix.end()}, .context = context_};
    double sum = 0;
    for (const auto& rail : rails_) sum += std::exp(rail->log_estimate(row));
    return sum;
  }

 private:
  std::shared_ptr<const Fit> time_;
  std::vector<std::shared_ptr<const Fit>> rails_;
  double log_sigma_;
  std::vector<double> context_;
};

class OfflineModel final : public Model {
 public:
  OfflineModel(const Method& method, const ModelShape& shape) : time_(method, 0, shape.seed) {
    for (std::size_t rail = 0; rail < shape.rails; ++rail) {
      rails_.emplace_back(method, 1 + rail, shape.seed);
    }
  }

  void learn(std::span<const Observation> together) override {
    if (together.empty()) return;
    time_.learn(together);
    for (Refitter& rail : rails_) rail.learn(together);
    context_ = together.back().context;
  }

  Estimate group_ms(const Observation& row) const override { return time_.estimate(row); }

  Estimate watts(const Observation& row, std::size_t rail) const override {
    CT_ASSERT(rail < rails_.size());
    return rails_[rail].estimate(row);
  }

  std::shared_ptr<const Predictor> snapshot() override {
    return std::make_shared<Snapshot>(time_, rails_, context_);
  }

 private:
  Refitter time_;
  std::vector<Refitter> rails_;
  std::vector<double> context_;
};

}  // namespace
}  // namespace offline

std::unique_ptr<Model> make_svr(const ModelShape& shape) {
  return std::make_unique<offline::OfflineModel>(offline::svr_method(), shape);
}

std::unique_ptr<Model> make_tree(const ModelShape& shape) {
  return std::make_unique<offline::OfflineModel>(offline::tree_method(), shape);
}

std::unique_ptr<Model> make_tree_ensemble(const ModelShape& shape) {
  return std::make_unique<offline::OfflineModel>(offline::tree_ensemble_method(), shape);
}

}  // namespace ct
