#include "energy/power_terms.hpp"

#include <algorithm>

namespace ct::energy {
namespace {

// A model of time that is far off must not make a work's power absurd.
constexpr double kMostSpeed = 4;

class PoweredPredictor final : public Predictor {
 public:
  PoweredPredictor(std::shared_ptr<const Predictor> times, std::shared_ptr<const PowerTerms> terms)
      : times_(std::move(times)), terms_(std::move(terms)) {}

  std::optional<Prediction> predict(WorkKey work, std::span<const MixEntry> mix) const override {
    return times_ ? times_->predict(work, mix) : std::nullopt;
  }

  std::optional<double> watts(std::span<const MixEntry> mix) const override {
    return terms_->watts(mix, times_.get());
  }

 private:
  std::shared_ptr<const Predictor> times_;
  std::shared_ptr<const PowerTerms> terms_;
};

}  // namespace

double PowerTerms::watts(std::span<const MixEntry> mix, const Predictor* times) const {
  double sum = mix.empty() ? idle_w : idle_w + awake_w;
  for (const MixEntry& entry : mix) {
    const auto found = works.find(entry.work);
    if (found == works.end()) {
      sum += entry.slots * unknown_slot_w;
      continue;
    }
    const Term& term = found->second;
    const auto time = times && term.pace > 0 ? times->predict(entry.work, mix) : std::nullopt;
    const double speed = time ? std::min(1e3 / time->group_ms / term.pace, kMostSpeed) : 1;
    sum += entry.slots * term.watts(speed);
  }
  return sum;
}

std::shared_ptr<const Predictor> with_power(std::shared_ptr<const Predictor> times,
                                            std::shared_ptr<const PowerTerms> terms) {
  return std::make_shared<PoweredPredictor>(std::move(times), std::move(terms));
}

}  // namespace ct::energy
