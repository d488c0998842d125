// Turns observations into the numbers that a regressor takes, and its answers back.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "learn/model.hpp"
#include "learn/offline/regressor.hpp"

namespace ct::offline {

enum class Target : std::uint8_t { time, power };

// One measurement of a target.
struct Sample {
  Observation row;
  double value = 0;
  std::uint64_t mix_number = 0;  // equal for those measured together
};

using Samples = std::span<const Sample* const>;

// Works that differ only in group size are one kernel.
inline WorkKey kernel_of(const Observation& row) {
  return row.family == WorkKey{} ? row.work : row.family;
}

// Adds to `samples` what the rows of one mix measured. Column 0 is time and the rest are the rails,
// which yield one sample at most.
void collect_samples(std::span<const Observation> together, std::size_t column,
                     std::uint64_t mix_number, std::vector<Sample>& samples);

// A regressor learns the logarithm of a measurement, less the median of its kernel, in units of the
// mean distance from that median. One grid then suits any device.
class Encoder {
 public:
  // `samples` is not empty.
  Encoder(Target target, Samples samples);

  Features features(const Observation& row) const;
  double encode(const Sample& sample) const;
  double decode(const Observation& row, double answer) const;  // gives a logarithm

  bool has_timed(const Observation& row) const;

  // A row like the latest of `work`, with no mix or context. Empty if there was none.
  std::optional<Observation> describe(WorkKey work) const;

 private:
  struct Kernel {
    std::uint32_t column = 0;  // of its slots; the next is 1 in its own rows
    std::optional<double> log_median;
    std::optional<double> log_size_median;
  };
  struct Work {
    WorkKey family{};
    double group_size = 0;
  };
  struct Scale {
    double mean = 0;
    double deviation = 0;
  };

  void list_kernels(Samples samples);
  void find_medians(Samples samples);
  void scale_contexts(Samples samples);
  WorkKey kernel_behind(const MixEntry& entry, const Observation& row) const;
  double baseline(const Observation& row) const;

  Target target_;
  std::unordered_map<WorkKey, Kernel> kernels_;
  std::unordered_map<WorkKey, Work> works_;
  std::vector<Scale> contexts_;
  double most_slots_ = 1;
  double log_median_ = 0;
  double unit_ = 1;
};

}  // namespace ct::offline
