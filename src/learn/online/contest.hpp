// Compares a young tree with the one that it may replace, on the same rows.
#pragma once

#include <algorithm>
#include <cstdint>

namespace ct::online {

class Contest {
 public:
  void record(double holder_error, double challenger_error) {
    // Old rows fade, as the challenger's first errors say little about what it has become.
    const double share = 1.0 / std::min(++rows_, kMemoryRows);
    const double surprise = holder_error - challenger_error - lead_;
    lead_ += share * surprise;
    variance_ = (1 - share) * (variance_ + share * surprise * surprise);
  }

  // Whether the challenger is better, at a significance of about 5%.
  bool is_won() const {
    return rows_ >= kLeastRows && lead_ > 0 &&
           lead_ * lead_ * std::min(rows_, kMemoryRows) > kCritical * kCritical * variance_;
  }

  bool is_over() const { return rows_ >= kMostRows; }

 private:
  static constexpr std::uint32_t kLeastRows = 50;
  static constexpr std::uint32_t kMemoryRows = 300;
  static constexpr std::uint32_t kMostRows = 5000;
  static constexpr double kCritical = 1.96;

  std::uint32_t rows_ = 0;
  double lead_ = 0;
  double variance_ = 0;
};

}  // namespace ct::online
