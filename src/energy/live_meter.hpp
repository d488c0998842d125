// A meter that is up to date. A sensor says what was drawn until some time ago; what has run since
// is priced by the model, and each step puts right what was supposed for its time.
#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "energy/power_terms.hpp"

namespace ct::energy {

class LiveMeter {
 public:
  // Mixes cost predictions to price, so without a model they are only followed. It may be null.
  void set_model(Nanos now, std::shared_ptr<const Predictor> model);

  void change(Nanos now, WorkKey work, std::int32_t more_slots);

  // Steps come in order. In a gap, what was supposed stands.
  void correct(Nanos begin, Nanos end, std::optional<double> joules);

  // Since any fixed time.
  double joules(Nanos now);
  double watts();

  // As measured in the latest step that this mix all but filled, if that is recent. Entries are in
  // order of their keys.
  std::optional<double> measured_watts(std::span<const MixEntry> mix) const;

 private:
  struct Period {
    Nanos began{};
    std::uint64_t hash = 0;
    double joules = 0;  // supposed, until it began
    double watts = 0;
  };
  struct Measured {
    std::uint64_t hash = 0;
    double watts = 0;
  };

  void open_period(Nanos now);
  void price();
  double supposed(Nanos at) const;
  void note_steady_mix(Nanos begin, Nanos end, double joules);

  std::shared_ptr<const Predictor> model_;
  Mix mix_;
  std::uint64_t hash_ = 0;
  bool is_priced_ = true;  // the last period
  std::deque<Period> periods_{Period{}};
  double correction_j_ = 0;
  std::deque<Measured> measured_;
};

}  // namespace ct::energy
