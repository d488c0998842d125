#include "formats/mix_returns.hpp"

#include <algorithm>

#include "core/rng.hpp"

namespace ct::formats {
namespace {

std::uint64_t hash_of(std::span<const KernelSlots> counts) {
  std::uint64_t hash = 0;
  for (const KernelSlots& count : counts) {
    hash = scramble(hash + (std::uint64_t{count.kernel} << 32U | count.slots));
  }
  return hash;
}

}  // namespace

void MixReturns::add(std::span<const ObservationRow> run) {
  const ObservationRow& first = run.front();
  const Key key{first.device, first.mix};
  const std::uint64_t counts_hash = hash_of(first.counts);
  const auto [found, is_new] = seen_.try_emplace(key);
  Seen& seen = found->second;
  const auto is_timed_again = [&](const ObservationRow& row) {
    return std::find(seen.works.begin(), seen.works.end(), row.observation.work) !=
           seen.works.end();
  };
  if (!is_new && seen.counts_hash == counts_hash && seen.works.size() < kMaxMixRows &&
      std::none_of(run.begin(), run.end(), is_timed_again)) {
    continued_[seen.run] = true;
    if (continued_note_.empty()) {
      continued_note_ = fmt::format(
          "line {}: mix {} goes on after other rows; such a mix is learned only after its last "
          "row, so sort the file by mix to learn sooner",
          first.line, first.mix);
    }
  } else if (!is_new) {
    seen.works.clear();
    if (reused_note_.empty()) {
      reused_note_ = fmt::format(
          "line {}: mix {} returns with other counts, or times a kernel again; such a number "
          "counts as a new mix",
          first.line, first.mix);
    }
  }
  seen.counts_hash = counts_hash;
  seen.run = continued_.size();
  for (const ObservationRow& row : run) seen.works.push_back(row.observation.work);
  continued_.push_back(false);
  recent_.push_back({key, run.size()});
  recent_rows_ += run.size();
  while (recent_rows_ - recent_.front().rows > kMixMemoryRows) forget_oldest();
}

void MixReturns::forget_oldest() {
  const auto found = seen_.find(recent_.front().key);
  if (found->second.run == continued_.size() - recent_.size()) seen_.erase(found);
  recent_rows_ -= recent_.front().rows;
  recent_.pop_front();
}

std::vector<std::string> MixReturns::notes() const {
  std::vector<std::string> notes = {continued_note_, reused_note_};
  std::erase(notes, "");
  return notes;
}

}  // namespace ct::formats
