// Finds the mixes whose rows do not stand together, as in a file that was sorted by kernel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "formats/observation_rows.hpp"

namespace ct::formats {

// A mix's number is remembered for this many rows after its last one.
inline constexpr std::size_t kMixMemoryRows = 100'000;

inline constexpr std::size_t kMaxMixRows = 4096;

// A run is consecutive rows with one device and mix number. A number that returns continues its mix
// if the counts are the same and no work is timed again. Otherwise it is a new measurement, as
// where files were joined.
class MixReturns {
 public:
  void add(std::span<const ObservationRow> run);

  // For each run, whether a later one continues its mix.
  const std::vector<bool>& continued() const { return continued_; }

  std::vector<std::string> notes() const;

 private:
  using Key = std::pair<std::size_t, std::uint64_t>;  // device and number

  struct Seen {
    std::uint64_t counts_hash = 0;
    std::size_t run = 0;  // the latest
    std::vector<WorkKey> works;
  };

  struct Run {
    Key key;
    std::size_t rows = 0;
  };

  void forget_oldest();

  std::map<Key, Seen> seen_;
  std::deque<Run> recent_;
  std::size_t recent_rows_ = 0;
  std::vector<bool> continued_;
  std::string continued_note_;
  std::string reused_note_;
};

}  // namespace ct::formats
