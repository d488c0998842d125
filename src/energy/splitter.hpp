// Shares each step of one meter among the jobs that ran in it, idleness, and whatever else drew
// power.
#pragma once

#include <unordered_map>
#include <vector>

#include "core/job.hpp"
#include "energy/book.hpp"
#include "energy/idle_gauge.hpp"
#include "energy/reviser.hpp"

namespace ct::energy {

struct Holder {
  JobId job{};
  TenantId tenant{};
  WorkKey work{};
  double slots = 1;
  bool is_kernel = false;
};

struct Reading {
  Nanos begin{};
  Nanos end{};
  double joules = 0;
  std::optional<double> busy_processors;  // on a CPU: of the whole machine, ours included
};

// meter = idle + unassigned + all shares, and none is below 0.
struct Split {
  Microjoules meter = 0;
  Microjoules idle = 0;
  Microjoules unassigned = 0;
  std::vector<Share> shares;        // a job may have several
  double slots = 0;                 // that jobs held, on average
  std::vector<Revision> revisions;  // of earlier steps
};

class Splitter {
 public:
  // Of ended holdings and of chunks, while the sensor is late. Those beyond go unassigned.
  static constexpr std::size_t kMostPending = 1U << 18U;

  Splitter(std::uint32_t slots, std::optional<double> most_watts) : model_(slots, most_watts) {}

  // `place` is any number that no other holder has meanwhile, such as that of its slot.
  void hold(Nanos now, std::uint64_t place, const Holder& holder);
  void count_chunk(std::uint64_t place, std::uint64_t groups, Nanos begin, Nanos end);
  void release(Nanos now, std::uint64_t place);

  // Steps come in order, each once the chunks that ended in it have been counted.
  Split split(const Reading& reading);
  // In place of that, for a gap.
  void skip_to(Nanos end);

  bool is_quiet() const { return open_.empty(); }
  bool knows_idleness() const { return idle_.is_settled(); }
  std::optional<double> idle_watts() const { return idle_.watts(); }
  PowerTerms terms() const { return model_.terms(idle_.watts().value_or(0)); }
  void restore(const PowerTerms& terms);
  void forget() {
    model_.forget();
    reviser_.clear();
  }
  const PowerModel& model() const { return model_; }

 private:
  struct Stint {
    Holder holder;
    Nanos begin{};
    Nanos end = Nanos::max();
    Nanos reported{};  // until when its groups are counted
  };
  struct Chunk {
    WorkKey work{};
    double groups = 0;
    Nanos begin{};
    Nanos end{};
  };
  struct Part {
    const Stint* stint = nullptr;
    std::size_t load = 0;
    double slots = 0;
  };
  struct Survey {
    std::vector<Load> loads;
    std::vector<Part> parts;
    double slots = 0;
    double awake = 0;
  };

  Survey survey(Nanos begin, Nanos end) const;
  void gauge_idle(const Reading& reading, bool has_jobs);

  PowerModel model_;
  Reviser reviser_;
  Nanos revised_{};
  IdleGauge idle_;
  bool had_jobs_ = false;  // in the last step
  int steps_below_idle_ = 0;
  std::unordered_map<std::uint64_t, Stint> open_;
  std::vector<Stint> ended_;
  std::vector<Chunk> chunks_;
};

}  // namespace ct::energy
