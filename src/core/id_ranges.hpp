// A set of job ids, as people write it: "7,12-40".
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/ids.hpp"
#include "core/result.hpp"

namespace ct {

class IdRanges {
 public:
  static constexpr std::uint64_t kMaxIds = 1'000'000;

  // Commas or white space separate them, in any order.
  static Result<IdRanges> parse(std::string_view text);

  bool empty() const { return ranges_.empty(); }
  JobId front() const { return JobId{ranges_.front().first}; }
  std::uint64_t size() const;
  bool contains(JobId id) const;
  std::string text() const;

  // In rising order, until `visit` gives an error.
  template <typename Visit>
  Result<void> for_each(Visit visit) const {
    for (const Range& range : ranges_) {
      for (std::uint64_t id = range.first; id <= range.last; ++id) CT_TRY(visit(JobId{id}));
    }
    return {};
  }

 private:
  struct Range {
    std::uint64_t first = 0;
    std::uint64_t last = 0;
  };

  std::vector<Range> ranges_;  // rising, with gaps between them
};

}  // namespace ct
