#include "learn/automatic/auto_model.hpp"

#include <algorithm>
#include <cmath>

#include "learn/automatic/learner.hpp"

namespace ct::automatic {
namespace {

// A timing over less slot time than this is rough, and counts in proportion, down to a quarter.
constexpr double kFullLengthMs = 2;
constexpr double kLeastWeight = 0.25;

Question time_question(const Observation& row) {
  return {row.work, row.mix, row.family, row.group_size};
}

// A rail is learned as if it were a work that the whole mix keeps company.
Question power_question(std::span<const MixEntry> mix, std::size_t rail) {
  return {WorkKey{scramble(~rail)}, mix};
}

class Snapshot final : public Predictor {
 public:
  Snapshot(Knowledge time, std::shared_ptr<const Knowledge> power, std::size_t rails,
           const ContextTerms& context)
      : time_(std::move(time)), power_(std::move(power)), rails_(rails), context_(context) {}

  std::optional<Prediction> predict(WorkKey work, std::span<const MixEntry> mix) const override {
    const Forecast forecast = time_.forecast({work, mix}, context_);
    if (!forecast.timed) return std::nullopt;
    return Prediction{time_.calibration.value(forecast.spread()), std::sqrt(forecast.doubt)};
  }

  std::optional<double> watts(std::span<const MixEntry> mix) const override {
    std::optional<double> sum;
    for (std::size_t rail = 0; power_ && rail < rails_; ++rail) {
      const Forecast forecast = power_->forecast(power_question(mix, rail), context_);
      if (!forecast.timed) continue;
      sum = sum.value_or(0) + power_->calibration.value(forecast.spread());
    }
    return sum;
  }

 private:
  Knowledge time_;
  std::shared_ptr<const Knowledge> power_;
  std::size_t rails_;
  ContextTerms context_;
};

class AutoModel final : public Model {
 public:
  explicit AutoModel(const ModelShape& shape)
      : rails_(std::min(shape.rails, kMaxRails)),
        scale_(shape.contexts),
        time_(Quantity::time, scale_.term_count(), shape.seed),
        power_(Quantity::power, scale_.term_count(), scramble(shape.seed)) {}

  void learn(std::span<const Observation> together) override {
    if (together.empty()) return;
    learn_times(together);
    learn_rails(together);
    scale_.learn(together.back().context);
    latest_context_ = scale_.terms(together.back().context);
    snapshot_.reset();
  }

  Estimate group_ms(const Observation& row) const override {
    return estimate(time_.knowledge(), time_question(row), row);
  }

  Estimate watts(const Observation& row, std::size_t rail) const override {
    return estimate(power_.knowledge(), power_question(row.mix, rail), row);
  }

  std::shared_ptr<const Predictor> snapshot() override {
    if (snapshot_) return snapshot_;
    if (power_.knowledge().now > (power_copy_ ? power_copy_->now : 0)) {
      power_copy_ = std::make_shared<Knowledge>(power_.knowledge());
    }
    snapshot_ = std::make_shared<Snapshot>(time_.knowledge(), power_copy_, rails_, latest_context_);
    return snapshot_;
  }

 private:
  Estimate estimate(const Knowledge& known, const Question& question,
                    const Observation& row) const {
    const Forecast forecast = known.forecast(question, scale_.terms(row.context));
    return known.calibration.estimate(forecast.spread());
  }

  void learn_times(std::span<const Observation> together) {
    lessons_.clear();
    for (const Observation& row : together) {
      time_.introduce(row.work, row.family);
      if (!is_usable(row.group_ms)) continue;
      const double length = row.busy_ms > 0 ? row.busy_ms / kFullLengthMs : 1;
      lessons_.push_back({time_question(row), scale_.terms(row.context),
                          static_cast<float>(std::log(row.group_ms)),
                          static_cast<float>(std::clamp(length, kLeastWeight, 1.0))});
    }
    time_.learn(lessons_);
  }

  void learn_rails(std::span<const Observation> together) {
    lessons_.clear();
    for (std::size_t rail = 0; rail < rails_; ++rail) {
      const auto row = std::ranges::find_if(together, [rail](const Observation& other) {
        return rail < other.watts.size() && is_usable(other.watts[rail]);
      });
      if (row == together.end()) continue;
      lessons_.push_back({power_question(row->mix, rail), scale_.terms(row->context),
                          static_cast<float>(std::log(row->watts[rail]))});
    }
    if (lessons_.empty()) return;
    for (const Observation& row : together) power_.introduce(row.work, row.family);
    power_.learn(lessons_);
  }

  std::size_t rails_;
  ContextScale scale_;
  Learner time_;
  Learner power_;
  ContextTerms latest_context_{};
  std::vector<Lesson> lessons_;
  std::shared_ptr<const Knowledge> power_copy_;
  std::shared_ptr<const Predictor> snapshot_;  // null if there is news
};

}  // namespace
}  // namespace ct::automatic

namespace ct {

std::unique_ptr<Model> make_auto_model(const ModelShape& shape) {
  return std::make_unique<automatic::AutoModel>(shape);
}

}  // namespace ct
