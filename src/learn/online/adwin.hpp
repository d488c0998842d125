// Adaptive windowing (Bifet and Gavaldà 2007): finds when the mean of a stream changes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ct::online {

enum class Change : std::uint8_t { none, fall, rise };

// Keeps the longest recent window whose mean seems constant, in buckets that double in size.
class Adwin {
 public:
  static constexpr std::uint64_t kMaxWidth = 1U << 18U;

  // `delta` bounds the chance of a false alarm at each check.
  explicit Adwin(double delta) : delta_(delta) {}

  // `value` is in [0, 1]. After a change, the window holds only what followed it.
  Change add(double value);

  std::uint64_t width() const { return width_; }
  double mean() const { return width_ == 0 ? 0 : sum_ / static_cast<double>(width_); }
  std::size_t buckets() const { return buckets_.size(); }

 private:
  struct Bucket {
    std::uint64_t width = 0;
    double sum = 0;
    double squares = 0;
  };

  void merge_buckets();
  Change find_change() const;
  void drop_oldest();

  double delta_;
  std::vector<Bucket> buckets_;  // oldest, and widest, first
  std::uint64_t width_ = 0;
  double sum_ = 0;
  double squares_ = 0;
  std::uint32_t unchecked_ = 0;
};

}  // namespace ct::online
