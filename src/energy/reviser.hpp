// Kernels that have only ever run side by side cannot be told apart, and the first moment in which
// one runs without the other says what each drew all along. So a step that was shared in doubt is
// kept for a while, and shared again as the model learns.
#pragma once

#include <deque>
#include <vector>

#include "core/job.hpp"
#include "energy/book.hpp"
#include "energy/power_model.hpp"

namespace ct::energy {

struct Share {
  JobId job{};
  TenantId tenant{};
  Microjoules energy = 0;
};

// Its changes add up to 0.
struct Revision {
  Nanos step_end{};
  std::vector<Share> changes;
};

class Reviser {
 public:
  static constexpr Nanos kLongestDoubt = std::chrono::minutes(5);
  static constexpr std::size_t kMostParts = 100'000;

  struct Part {
    Share share;
    std::size_t load = 0;
    double of_load = 0;  // the share of that load's slots
  };

  // Keeps the kernels' parts, if the model is in doubt about them. What other programs draw now
  // says little about what they drew before.
  void keep(Nanos step_end, const std::vector<Load>& loads, std::vector<Part> parts,
            const PowerModel& model);

  std::vector<Revision> revise(Nanos now, const PowerModel& model);

  void clear() { *this = {}; }

 private:
  struct Step {
    Nanos end{};
    std::vector<Load> loads;
    std::vector<Part> parts;
    bool is_closed = false;
  };

  static std::vector<Share> share_again(Step& step, const std::vector<double>& shares);

  std::deque<Step> steps_;
  std::size_t parts_ = 0;
};

}  // namespace ct::energy
