// How long one variant takes on one device, by the size of the job.
#pragma once

#include <array>
#include <cstdint>
#include <map>

namespace ct::variants {

// The time is taken to be flat while the groups do not fill the device, and a line from there on.
// So it never falls with the size, and the time for each group never rises.
class TimeCurve {
 public:
  struct Estimate {
    double ms = 0;
    double least_ms = 0;        // that what was measured still allows
    std::uint32_t support = 0;  // measurements within about three times the size, either way
  };

  // Two to a doubling.
  static int class_of(std::uint64_t groups);

  bool empty() const { return classes_.empty(); }
  void add(std::uint64_t groups, double ms);

  // All zeros while it is empty.
  Estimate at(std::uint64_t groups) const;

 private:
  struct Point {
    double groups = 0;
    double ms = 0;
  };

  struct SizeClass {
    std::array<Point, 5> latest;
    std::uint64_t count = 0;
    Point usual;
  };

  Estimate beyond_largest(double groups) const;
  Estimate below_smallest(double groups) const;

  std::map<int, SizeClass> classes_;
};

}  // namespace ct::variants
