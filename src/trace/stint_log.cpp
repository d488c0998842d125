#include "trace/stint_log.hpp"

#include <functional>

namespace ct::trace {
namespace {

constexpr unsigned kKeyBits = 11;
constexpr std::size_t kPlacesPerKey = 4;
constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

constexpr std::size_t bytes_for_authors(std::size_t bytes) { return bytes / 8; }
constexpr std::size_t stints_in(std::size_t bytes) {
  return (bytes - bytes_for_authors(bytes)) / sizeof(Stint);
}

}  // namespace

StintLog::StintLog(std::size_t bytes)
    : stints_(stints_in(bytes)),
      authors_(bytes_for_authors(bytes) / sizeof(Entry)),
      by_key_((std::size_t{1} << kKeyBits) + kPlacesPerKey) {}

void StintLog::resize(std::size_t bytes) {
  const std::size_t authors = bytes_for_authors(bytes) / sizeof(Entry);
  make_room_for_authors(authors);
  authors_.resize(authors);
  stints_.resize(stints_in(bytes));
}

void StintLog::add(const Stint& stint, const Author& author, std::uint64_t key) {
  const std::uint64_t number = find_or_enter(author, key);
  authors_[number].last_stint = stints_.next();
  horizon_ = std::max(horizon_, stint.end);
  Stint& added = stints_.push(stint);
  added.horizon = horizon_;
  added.label = static_cast<std::uint32_t>(number);
}

void StintLog::add(const Stint& stint, const Author& author) {
  add(stint, author, std::hash<std::string_view>{}(author.name));
}

Author StintLog::author_of(const Stint& stint) const {
  // A stint has room for only the low half of the number.
  const std::uint32_t age = static_cast<std::uint32_t>(authors_.next()) - stint.label;
  const Entry& entry = authors_[authors_.next() - age];
  return {entry.owner, entry.tenant.view(), entry.name.view()};
}

Nanos StintLog::lost_until() const {
  return stints_.size() == 0 ? horizon_ : stints_[stints_.first()].horizon;
}

std::uint64_t StintLog::find_or_enter(const Author& author, std::uint64_t key) {
  const std::string_view tenant = author.tenant.substr(0, kMaxNameBytes);
  const std::string_view name = author.name.substr(0, kMaxNameBytes);
  const std::uint64_t mixed = (key * kGoldenRatio + raw(author.owner)) * kGoldenRatio;
  std::uint64_t* const places = &by_key_[mixed >> (64 - kKeyBits)];
  for (std::size_t i = 0; i < kPlacesPerKey; ++i) {
    const std::uint64_t number = places[i] - 1;
    // One in the older half is entered anew, lest it take recent stints with it when it leaves.
    if (places[i] <= authors_.first() || authors_.next() - number > authors_.capacity() / 2)
      continue;
    const Entry& entry = authors_[number];
    if (entry.owner == author.owner && entry.name.view() == name && entry.tenant.view() == tenant)
      return number;
  }
  make_room_for_authors(authors_.capacity() - 1);
  Entry& entry = authors_.push({.owner = author.owner});
  entry.tenant.size = tenant.copy(entry.tenant.letters.data(), kMaxNameBytes);
  entry.name.size = name.copy(entry.name.letters.data(), kMaxNameBytes);
  *std::min_element(places, places + kPlacesPerKey) = authors_.next();
  return authors_.next() - 1;
}

void StintLog::make_room_for_authors(std::size_t staying) {
  while (authors_.size() > staying) {
    stints_.drop_before(authors_[authors_.first()].last_stint + 1);
    authors_.drop_before(authors_.first() + 1);
  }
}

}  // namespace ct::trace
