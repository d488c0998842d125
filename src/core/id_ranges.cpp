#include "core/id_ranges.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace ct {
namespace {

constexpr std::uint64_t kHighestId = std::uint64_t{1} << 62U;

}  // namespace

Result<IdRanges> IdRanges::parse(std::string_view text) {
  std::vector<Range> given;
  while (!text.empty()) {
    const std::string_view item = text.substr(0, text.find_first_of(", \t\r\n"));
    text.remove_prefix(std::min(item.size() + 1, text.size()));
    if (item.empty()) continue;
    const std::size_t dash = item.find('-');
    const auto first = parse_unsigned(item.substr(0, dash));
    const auto last =
        dash == std::string_view::npos ? first : parse_unsigned(item.substr(dash + 1));
    if (!first || !last || *last < *first || *last > kHighestId) {
      return fail(
          COTENANT_INVALID,
          "'{}' is no job's id; write a number that `cotenant ps` shows, or a range such as 12-40",
          printable(item, 40));
    }
    given.push_back({*first, *last});
  }
  std::ranges::sort(given, {}, &Range::first);
  IdRanges ids;
  for (const Range& range : given) {
    if (ids.empty() || range.first > ids.ranges_.back().last + 1) {
      ids.ranges_.push_back(range);
    } else {
      ids.ranges_.back().last = std::max(ids.ranges_.back().last, range.last);
    }
  }
  if (ids.size() > kMaxIds) return fail(COTENANT_LIMIT, "name at most {} jobs at a time", kMaxIds);
  return ids;
}

std::uint64_t IdRanges::size() const {
  std::uint64_t count = 0;
  for (const Range& range : ranges_) count += range.last - range.first + 1;
  return count;
}

bool IdRanges::contains(JobId id) const {
  const auto range = std::ranges::lower_bound(ranges_, raw(id), {}, &Range::last);
  return range != ranges_.end() && range->first <= raw(id);
}

std::string IdRanges::text() const {
  std::string text;
  for (const Range& range : ranges_) {
    text += fmt::format("{}{}", text.empty() ? "" : ",", range.first);
    if (range.last != range.first) text += fmt::format("-{}", range.last);
  }
  return text;
}

}  // namespace ct
