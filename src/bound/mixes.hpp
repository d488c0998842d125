// The mixes that a workload can make on a platform, and how fast each is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "truth/mix_index.hpp"
#include "truth/platform.hpp"

namespace ct::bound {

using truth::Share;

struct Space {
  std::uint32_t slots = 0;
  std::vector<Share> limits;  // each kernel, and the most slots that it can hold

  bool operator==(const Space&) const = default;

  double count_mixes() const;
};

// In its mixes, a kernel is an index of Space::limits. Work is counted in seconds of one slot
// alone, which keeps a programme well scaled. Mix 0 is the idle device.
class Mixes {
 public:
  // Starts with each kernel alone on each number of slots.
  Mixes(const truth::Behaviour& behaviour, Space space);

  std::uint32_t add(const truth::Behaviour& behaviour, std::span<const Share> mix);
  void add_all(const truth::Behaviour& behaviour);

  const Space& space() const { return space_; }
  std::uint32_t size() const { return index_.size(); }
  std::size_t shares() const { return index_.shares(); }
  std::span<const Share> operator[](std::uint32_t mix) const { return index_[mix]; }

  // For each share, the work that it does in a second.
  std::span<const double> speeds(std::uint32_t mix) const {
    return std::span(speeds_).subspan(index_.first_share(mix), index_[mix].size());
  }
  double watts(std::uint32_t mix) const { return watts_[mix]; }  // 0 if unknown

  // The mix of that kernel on one slot, and the seconds that a group takes there.
  static std::uint32_t alone(std::size_t kernel) { return static_cast<std::uint32_t>(kernel + 1); }
  double group_s(std::size_t kernel) const { return group_s_[kernel]; }

  // For each kernel, and each number of slots n from 1, the most work in a second on n or fewer.
  std::vector<std::vector<double>> top_speeds() const;

 private:
  void add_extensions(const truth::Behaviour& behaviour, std::vector<Share>& mix,
                      std::uint32_t free);

  Space space_;
  truth::MixIndex index_;
  std::vector<double> speeds_;
  std::vector<double> watts_;
  std::vector<double> group_s_;
  std::vector<Share> question_;
};

// Every mix of the space. The last table is kept for whoever asks for it again.
std::shared_ptr<const Mixes> all_mixes(const std::shared_ptr<const truth::Behaviour>& behaviour,
                                       const Space& space);

}  // namespace ct::bound
