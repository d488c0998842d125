#include "core/layout.hpp"

#include <algorithm>
#include <optional>

namespace ct {
namespace {

constexpr std::uint64_t kMaxBytes = std::uint64_t{1} << 56U;

// A value that several arguments must agree on, and the first one to give it.
struct Agreed {
  std::uint64_t value;
  const Parameter* source;  // null: the caller
};

class Solver {
 public:
  Solver(const Signature& signature, std::span<const std::uint64_t> bytes)
      : signature_(signature), bytes_(bytes) {}

  Result<void> solve(std::uint64_t groups, Layout& layout) {
    if (groups != 0) groups_ = Agreed{groups, nullptr};
    for (std::size_t i = 0; i < bytes_.size(); ++i) CT_TRY(count_groups(i));
    layout.groups = groups_ ? groups_->value : 1;
    layout.around = {};
    if (layout.groups > kMaxGroups) {
      return fail(COTENANT_LIMIT, "a job has at most {} groups; split it", kMaxGroups);
    }
    for (std::size_t i = 0; i < bytes_.size(); ++i) CT_TRY(measure_extent(i, layout.groups));
    for (std::size_t i = 0; i < bytes_.size(); ++i) CT_TRY(place(i, layout));
    return {};
  }

 private:
  const Parameter& parameter(std::size_t i) const { return signature_.parameters[i]; }
  std::string quoted(const Parameter& which) const {
    return "'" + to_string(signature_, which) + "'";
  }
  std::uint64_t capacity_of(const Parameter& which) const {
    return which.extent < 0 ? 0 : signature_.extents[which.extent].capacity;
  }

  Result<void> count_groups(std::size_t i) {
    if (bytes_[i] == kUnknownBytes) return {};
    const Parameter& given = parameter(i);
    const std::uint64_t row_bytes = given.row_bytes();
    if (given.access == Access::constant && given.extent < 0) {
      if (bytes_[i] == row_bytes) return {};
      return fail(COTENANT_INVALID, "argument {} has {} bytes; pass exactly {}", quoted(given),
                  bytes_[i], row_bytes);
    }
    if (bytes_[i] % row_bytes != 0) {
      return fail(COTENANT_INVALID, "argument {} has {} bytes; pass a multiple of {}",
                  quoted(given), bytes_[i], row_bytes);
    }
    const std::uint64_t capacity = capacity_of(given);
    if (given.extent >= 0 && capacity == 0) return {};
    const std::uint64_t rows = bytes_[i] / row_bytes;
    const std::uint64_t groups =
        capacity == 0 ? rows : rows / capacity + (rows % capacity == 0 ? 0 : 1);
    if (!groups_) groups_ = Agreed{groups, &given};
    if (groups_->value == groups) return {};
    return fail(COTENANT_INVALID,
                "argument {} has {} bytes, which is {} groups, but {} {}; give every argument the "
                "same number of groups",
                quoted(given), bytes_[i], groups,
                groups_->source ? quoted(*groups_->source) + " holds" : "the job asks for",
                groups_->value);
  }

  // An extent's value is the rows of a slice or, if it has a capacity, of the whole argument.
  Result<void> measure_extent(std::size_t i, std::uint64_t groups) {
    const Parameter& given = parameter(i);
    if (bytes_[i] == kUnknownBytes || given.extent < 0) return {};
    std::uint64_t rows = bytes_[i] / given.row_bytes();
    if (is_sliced(given.access) && capacity_of(given) == 0) {
      if (groups == 0 && rows == 0) return {};
      if (groups == 0 || rows % groups != 0) {
        return fail(COTENANT_INVALID,
                    "argument {} has {} bytes, which do not divide among {} groups; pass a "
                    "multiple of {}",
                    quoted(given), bytes_[i], groups, groups * given.row_bytes());
      }
      rows /= groups;
    }
    const std::uint32_t bit = 1U << static_cast<unsigned>(given.extent);
    Agreed& agreed = extents_[given.extent];
    if ((measured_ & bit) == 0) agreed = {rows, &given};
    measured_ |= bit;
    if (agreed.value == rows) return {};
    return fail(COTENANT_INVALID, "argument {} makes {} {}, but {} makes it {}; give both one size",
                quoted(given), signature_.extents[given.extent].name, rows, quoted(*agreed.source),
                agreed.value);
  }

  Result<void> place(std::size_t i, Layout& layout) const {
    const Parameter& given = parameter(i);
    std::uint64_t rows = 1;
    if (given.extent >= 0) {
      const bool measured = (measured_ >> static_cast<unsigned>(given.extent) & 1U) != 0;
      if (!measured && layout.groups != 0) {
        return fail(COTENANT_INVALID, "the size of {} does not follow from the inputs; give it",
                    quoted(given));
      }
      rows = measured ? extents_[given.extent].value : 0;
    }
    const std::uint64_t capacity = capacity_of(given);
    const bool repeated = is_sliced(given.access) && capacity == 0;
    ArgLayout& arg = layout.args[i];
    if (__builtin_mul_overflow(rows, given.row_bytes(), &arg.bytes) ||
        __builtin_mul_overflow(arg.bytes, repeated ? layout.groups : 1, &arg.bytes) ||
        arg.bytes > kMaxBytes) {
      return fail(COTENANT_LIMIT, "argument {} would be larger than any memory", quoted(given));
    }
    if (capacity != 0 && (rows + capacity - 1) / capacity != layout.groups) {
      return fail(COTENANT_INVALID, "argument {} does not make {} groups", quoted(given),
                  layout.groups);
    }
    const std::uint64_t slice_rows = capacity == 0 ? rows : capacity;
    const std::uint64_t last_rows = capacity == 0 || rows == 0 ? rows : (rows - 1) % capacity + 1;
    arg.stride = is_sliced(given.access) ? slice_rows * given.row_bytes() : 0;
    arg.count = slice_rows * given.row_elements;
    arg.last_count = last_rows * given.row_elements;
    return {};
  }

  const Signature& signature_;
  std::span<const std::uint64_t> bytes_;
  std::optional<Agreed> groups_;
  std::array<Agreed, kMaxArgs> extents_;  // set where `measured_` has the bit
  std::uint32_t measured_ = 0;
};

}  // namespace

Result<void> check_argument_count(const Signature& signature, std::size_t count) {
  if (count == signature.parameters.size()) return {};
  return fail(COTENANT_INVALID, "it takes {} arguments but got {}; pass ({})",
              signature.parameters.size(), count, to_string(signature));
}

Result<void> lay_out(const Signature& signature, std::span<const std::uint64_t> bytes,
                     std::uint64_t groups, Layout& layout) {
  CT_TRY(check_argument_count(signature, bytes.size()));
  return Solver(signature, bytes).solve(groups, layout);
}

}  // namespace ct
