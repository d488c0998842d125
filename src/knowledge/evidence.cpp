#include "knowledge/evidence.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/text.hpp"
#include "learn/model.hpp"

namespace ct::knowledge {
namespace {

void add_samples(std::uint64_t& total, std::uint64_t samples) {
  total = std::min(total + samples, Evidence::kMaxCount);
}

// For each of `theirs`, its place in `ours`, which grows up to `most` names. Beyond: `most`.
std::vector<std::size_t> match_columns(std::vector<std::string>& ours,
                                       const std::vector<std::string>& theirs, std::size_t most) {
  std::vector<std::size_t> places;
  for (const std::string& name : theirs) {
    places.push_back(static_cast<std::size_t>(std::ranges::find(ours, name) - ours.begin()));
    if (places.back() == ours.size() && ours.size() < most) ours.push_back(name);
  }
  return places;
}

std::vector<double> rearranged(const std::vector<double>& values,
                               const std::vector<std::size_t>& places, std::size_t columns) {
  std::vector<double> result(columns, NAN);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (places[i] < columns) result[places[i]] = values[i];
  }
  return result;
}

}  // namespace

std::string describe(const DeviceType& type) {
  return fmt::format("{} '{}' with {} slot{}", printable(type.kind), printable(type.model),
                     type.slots, type.slots == 1 ? "" : "s");
}

bool MixOrder::operator()(const Mix& a, const Mix& b) const {
  return std::ranges::lexicographical_compare(a, b, [](const MixEntry& x, const MixEntry& y) {
    return std::tie(x.work, x.slots) < std::tie(y.work, y.slots);
  });
}

Observation Evidence::Row::observation() const {
  return {.work = work,
          .mix = *mix,
          .group_ms = reading->group_ms,
          .busy_ms = reading->busy_ms,
          .family = record->label.family,
          .group_size = static_cast<double>(record->label.group_bytes),
          .context = reading->context,
          .watts = reading->watts};
}

bool Evidence::Row::taken_with(const Row& other) const {
  return reading->at_us == other.reading->at_us && *mix == *other.mix;
}

Evidence::Evidence(DeviceType type, std::vector<std::string> contexts,
                   std::vector<std::string> rails)
    : type_(std::move(type)), contexts_(std::move(contexts)), rails_(std::move(rails)) {}

void Evidence::introduce(WorkKey work, const WorkLabel& label) {
  restore_work(work, {.label = label});
}

void Evidence::restore_work(WorkKey work, WorkRecord without_mixes) {
  latest_us_ = std::max(latest_us_, without_mixes.last_us);
  works_.emplace(work, std::move(without_mixes));
}

bool Evidence::makes_sense(WorkKey work, const Mix& mix, const Reading& reading) const {
  std::uint64_t slots = 0;
  for (std::size_t i = 0; i < mix.size(); ++i) {
    if (mix[i].slots == 0 || (i > 0 && mix[i - 1].work >= mix[i].work)) return false;
    slots += mix[i].slots;
  }
  const auto is_infinite = [](double value) { return std::isinf(value); };
  return slots <= type_.slots && std::ranges::find(mix, work, &MixEntry::work) != mix.end() &&
         is_usable(reading.group_ms) && (reading.busy_ms == 0 || is_usable(reading.busy_ms)) &&
         reading.samples > 0 && reading.samples <= kMaxCount && reading.at_us <= kMaxCount &&
         reading.context.size() <= contexts_.size() && reading.watts.size() <= rails_.size() &&
         std::ranges::none_of(reading.context, is_infinite) &&
         std::ranges::none_of(reading.watts, is_infinite);
}

bool Evidence::restore_reading(WorkKey work, const Mix& mix, Reading reading) {
  const auto found = works_.find(work);
  if (found == works_.end() || !makes_sense(work, mix, reading)) return false;
  insert(found->second, mix, std::move(reading));
  return true;
}

bool Evidence::add(WorkKey work, const Mix& mix, Reading reading) {
  const std::uint64_t samples = reading.samples;
  const std::uint64_t at_us = reading.at_us;
  if (!restore_reading(work, mix, std::move(reading))) return false;
  count(work, mix, samples);
  for (const MixEntry& entry : mix) {
    const auto found = works_.find(entry.work);
    if (found != works_.end()) found->second.last_us = std::max(found->second.last_us, at_us);
  }
  return true;
}

void Evidence::insert(WorkRecord& record, const Mix& mix, Reading reading) {
  latest_us_ = std::max(latest_us_, reading.at_us);
  std::vector<Reading>& readings = record.mixes[mix];
  const auto place = std::ranges::lower_bound(readings, reading.at_us, {}, &Reading::at_us);
  if (place != readings.end() && place->at_us == reading.at_us) return;
  readings.insert(place, std::move(reading));
  if (readings.size() > kMaxReadingsPerMix) {
    readings.erase(readings.begin());
  } else {
    ++rows_;
    mix_entries_ += mix.size();
  }
}

void Evidence::count(WorkKey work, const Mix& mix, std::uint64_t samples) {
  WorkRecord& record = works_.at(work);
  add_samples(record.samples, samples);
  for (const MixEntry& entry : mix) {
    if (entry.work == work ? entry.slots > 1 : works_.contains(entry.work)) {
      add_samples(record.beside[entry.work], samples);
    }
  }
}

void Evidence::keep_bounded() {
  const auto exceeds = [](std::size_t count, std::size_t bound) {
    return count > bound + bound / 12;
  };
  if (exceeds(works_.size(), kMaxWorks)) trim_works();
  if (exceeds(rows_, kMaxRows) || exceeds(mix_entries_, kMaxMixEntries)) trim_rows();
}

void Evidence::trim_works() {
  std::vector<std::pair<std::uint64_t, WorkKey>> by_age;
  by_age.reserve(works_.size());
  for (const auto& [work, record] : works_) by_age.emplace_back(record.last_us, work);
  std::ranges::sort(by_age);
  for (std::size_t i = 0; works_.size() > kMaxWorks; ++i) {
    forget(by_age[i].second);
    works_.erase(by_age[i].second);
  }
  for (auto& [work, record] : works_) {
    std::erase_if(record.beside, [&](const auto& entry) { return !works_.contains(entry.first); });
  }
}

// Each work ranks its mixes: first those that it has to itself, on which every slowdown rests, then
// the latest. Each mix ranks its readings, latest first. Rows go by the product of the two ranks,
// so the work with the most mixes loses first, and it loses repeats before it loses mixes.
void Evidence::trim_rows() {
  if (rows_ <= kMaxRows && mix_entries_ <= kMaxMixEntries) return;
  struct Candidate {
    bool spare;
    std::size_t rank;
    std::uint64_t at_us;
    WorkKey work;
    std::size_t mix_rank;
    std::pair<const Mix, std::vector<Reading>>* cell;
  };
  std::vector<Candidate> candidates;
  candidates.reserve(rows_);
  for (auto& [work, record] : works_) {
    std::vector<std::pair<const Mix, std::vector<Reading>>*> cells;
    for (auto& cell : record.mixes) cells.push_back(&cell);
    std::ranges::stable_sort(cells, std::greater{}, [](const auto* cell) {
      return std::pair(cell->first.size() == 1, cell->second.back().at_us);
    });
    for (std::size_t i = 0; i < cells.size(); ++i) {
      std::size_t age = cells[i]->second.size();
      for (const Reading& reading : cells[i]->second) {
        candidates.push_back(
            {age > kCoreReadings, (i + 1) * age, reading.at_us, work, i, cells[i]});
        --age;
      }
    }
  }
  std::ranges::sort(candidates, std::greater{}, [](const Candidate& row) {
    return std::tuple(row.spare, row.rank, ~row.at_us, row.work, row.mix_rank);
  });
  for (const Candidate& row : candidates) {
    if (rows_ <= kMaxRows && mix_entries_ <= kMaxMixEntries) break;
    row.cell->second.erase(row.cell->second.begin());
    --rows_;
    mix_entries_ -= row.cell->first.size();
  }
  for (auto& [work, record] : works_) {
    std::erase_if(record.mixes, [](const auto& cell) { return cell.second.empty(); });
  }
}

bool Evidence::holds(const Row& row) const {
  const auto record = works_.find(row.work);
  if (record == works_.end()) return false;
  const auto cell = record->second.mixes.find(*row.mix);
  return cell != record->second.mixes.end() &&
         std::ranges::binary_search(cell->second, row.reading->at_us, {}, &Reading::at_us);
}

std::size_t Evidence::merge(const Evidence& other) {
  const Evidence before = *this;
  const auto context_places = match_columns(contexts_, other.contexts_, kMaxContexts);
  const auto rail_places = match_columns(rails_, other.rails_, kMaxRails);
  for (const auto& [work, theirs] : other.works_) {
    introduce(work, theirs.label);
    WorkRecord& ours = works_.at(work);
    ours.last_us = std::max(ours.last_us, theirs.last_us);
    for (const auto& [mix, readings] : theirs.mixes) {
      for (Reading reading : readings) {
        reading.context = rearranged(reading.context, context_places, contexts_.size());
        reading.watts = rearranged(reading.watts, rail_places, rails_.size());
        insert(ours, mix, std::move(reading));
      }
    }
  }
  latest_us_ = std::max(latest_us_, other.latest_us_);
  trim_works();
  trim_rows();

  // The two histories may overlap, so their totals cannot be added. What is sure: the new rows come
  // on top of ours, and there were at least as many samples as they had.
  std::size_t added = 0;
  for (const Row& row : in_time_order()) {
    if (before.holds(row)) continue;
    count(row.work, *row.mix, row.reading->samples);
    ++added;
  }
  for (auto& [work, ours] : works_) {
    const auto theirs = other.works_.find(work);
    if (theirs == other.works_.end()) continue;
    ours.samples = std::max(ours.samples, theirs->second.samples);
    for (const auto& [neighbour, samples] : theirs->second.beside) {
      if (!works_.contains(neighbour)) continue;
      std::uint64_t& total = ours.beside[neighbour];
      total = std::max(total, samples);
    }
  }
  return added;
}

void Evidence::forget(WorkKey work) {
  WorkRecord& record = works_.at(work);
  for (const auto& [mix, readings] : record.mixes) {
    rows_ -= readings.size();
    mix_entries_ -= readings.size() * mix.size();
  }
  record.mixes.clear();
  record.beside.clear();
  record.samples = 0;
}

Evidence Evidence::restricted_to(const std::function<bool(const WorkLabel&)>& visible) const {
  Evidence result(type_, contexts_, rails_);
  for (const auto& [work, record] : works_) {
    if (work == kOthers || !visible(record.label)) continue;
    result.restore_work(work, {record.label, record.last_us, record.samples, record.beside});
  }
  for (auto& [work, record] : result.works_) {
    std::erase_if(record.beside,
                  [&](const auto& entry) { return !result.works_.contains(entry.first); });
    for (const auto& [mix, readings] : works_.at(work).mixes) {
      Mix shown{{kOthers, 0}};
      for (const MixEntry& entry : mix) {
        if (result.works_.contains(entry.work)) {
          shown.push_back(entry);
        } else {
          shown.front().slots += entry.slots;
        }
      }
      if (shown.front().slots == 0) shown.erase(shown.begin());
      for (const Reading& reading : readings) result.insert(record, shown, reading);
    }
  }
  return result;
}

std::vector<Evidence::Row> Evidence::in_time_order() const {
  std::vector<Row> rows;
  rows.reserve(rows_);
  for (const auto& [work, record] : works_) {
    for (const auto& [mix, readings] : record.mixes) {
      for (const Reading& reading : readings) rows.push_back({work, &record, &mix, &reading});
    }
  }
  std::ranges::stable_sort(rows, [](const Row& a, const Row& b) {
    if (a.reading->at_us != b.reading->at_us) return a.reading->at_us < b.reading->at_us;
    return MixOrder{}(*a.mix, *b.mix);
  });
  return rows;
}

}  // namespace ct::knowledge
