// The latest values of what is measured, in a fixed amount of memory.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "trace/ring.hpp"
#include "trace/trace.hpp"

namespace ct::trace {

struct Sample {
  Nanos at{};
  double value = 0;
};

// Each series has an equal part, so that one that changes often pushes no other out.
class SampleLog {
 public:
  static constexpr std::size_t kMaxSeries = 256;  // further ones are not kept

  struct Line {
    // The number of the sample that holds at `time`, or else of the first.
    std::uint64_t holding_at(Nanos time) const;

    Quantity quantity;
    std::string name;
    Ring<Sample> samples;
  };

  explicit SampleLog(std::size_t bytes) : bytes_(bytes) {}
  void resize(std::size_t bytes);

  // A value that repeats takes no room. One that is no later than the last replaces it.
  void add(Quantity quantity, std::string_view name, Sample sample);

  const std::vector<Line>& lines() const { return lines_; }

 private:
  std::size_t bytes_;
  std::vector<Line> lines_;
};

}  // namespace ct::trace
