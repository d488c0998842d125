#include "formats/observations.hpp"

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "formats/mix_returns.hpp"

namespace ct::formats {
namespace {

constexpr std::size_t kRunsBetweenReports = 1024;
constexpr std::size_t kAllocationOverhead = 16;

std::uint32_t slots_of(const ObservationRow& row, std::uint32_t kernel) {
  const auto found = std::find_if(row.counts.begin(), row.counts.end(),
                                  [&](const KernelSlots& count) { return count.kernel == kernel; });
  return found == row.counts.end() ? 0 : found->slots;
}

// Appends the works that have rows for one kernel. Those that do not state their share divide
// what the others leave, and `unnamed` takes it if there are none.
void append_works(std::span<const ObservationRow> run, KernelSlots count, WorkKey unnamed,
                  Mix& mix) {
  const auto first = static_cast<std::ptrdiff_t>(mix.size());
  const auto find = [&](WorkKey work) {
    return std::find_if(mix.begin() + first, mix.end(),
                        [&](const MixEntry& entry) { return entry.work == work; });
  };
  std::uint32_t left = count.slots;
  std::uint32_t unstated = 0;
  for (const ObservationRow& row : run) {
    if (row.kernel != count.kernel || find(row.observation.work) != mix.end()) continue;
    mix.push_back({row.observation.work, row.own_slots});
    left -= std::min(left, row.own_slots);
    if (row.own_slots == 0) ++unstated;
  }
  for (auto entry = mix.begin() + first; unstated != 0; ++entry) {
    if (entry->slots != 0) continue;
    entry->slots = std::max(1U, left / unstated--);
    left -= std::min(left, entry->slots);
  }
  if (left == 0) return;
  if (const auto same = find(unnamed); same != mix.end()) {
    same->slots += left;
  } else {
    mix.push_back({unnamed, left});
  }
}

}  // namespace

std::size_t bytes_of(const Observation& observation) {
  return sizeof(Observation) + observation.mix.size() * sizeof(MixEntry) +
         (observation.context.size() + observation.watts.size()) * sizeof(double) +
         3 * kAllocationOverhead;
}

Result<ObservationReader> ObservationReader::open(const ByteSource& source,
                                                  const Progress& progress) {
  CT_ASSIGN(ObservationRows rows, ObservationRows::open(source));
  ObservationReader reader(std::move(rows));
  CT_TRY(reader.check_all(progress));
  reader.summarise();
  CT_TRY(reader.restart());
  if (reader.summary_.mixes != reader.continued_.size()) {
    CT_TRY(reader.check_waiting());
    CT_TRY(reader.restart());
  }
  return reader;
}

Result<void> ObservationReader::check_all(const Progress& progress) {
  MixReturns returns;
  for (;;) {
    CT_ASSIGN(const std::span<ObservationRow> run, next_run());
    if (run.empty()) break;
    summary_.rows += run.size();
    returns.add(run);
    if (progress && runs_read_ % kRunsBetweenReports == 0) progress(rows_.csv().bytes_read());
  }
  if (summary_.rows == 0) {
    return fail(COTENANT_INVALID, "line {}: there are no rows below the header; add observations",
                rows_.csv().header().line);
  }
  if (summary_.rows > kMaxObservationRows) {
    return fail(COTENANT_LIMIT, "a file has at most {} rows; split it", kMaxObservationRows);
  }
  continued_ = returns.continued();
  summary_.notes = rows_.notes();
  for (std::string& note : returns.notes()) summary_.notes.push_back(std::move(note));
  return {};
}

// Whoever learns the mixes must hold the rows of those that go on later.
Result<void> ObservationReader::check_waiting() {
  std::map<std::pair<std::size_t, std::uint64_t>, std::size_t> waiting;
  std::size_t total = 0;
  for (ObservedMix mix;;) {
    CT_ASSIGN(const bool more, next(mix));
    if (!more) return {};
    std::size_t& bytes = waiting[{mix.device, mix.number}];
    total -= bytes;
    if (!mix.continues) {
      waiting.erase({mix.device, mix.number});
      continue;
    }
    for (const Observation& row : mix.rows) bytes += bytes_of(row);
    total += bytes;
    if (total > kMaxWaitingBytes) {
      return fail(COTENANT_LIMIT,
                  "line {}: {} mixes go on further down, which is too many to hold; sort the file "
                  "by mix",
                  run_[0].line, waiting.size());
    }
  }
}

void ObservationReader::summarise() {
  const ObservationColumns& columns = rows_.columns();
  summary_.mixes =
      static_cast<std::uint64_t>(std::count(continued_.begin(), continued_.end(), false));
  summary_.devices = rows_.devices();
  for (std::size_t kernel = 0; kernel < columns.counts.size(); ++kernel) {
    const std::string& spelling = rows_.spellings()[kernel];
    summary_.kernels.push_back(spelling.empty() ? printable(columns.counts[kernel].name)
                                                : spelling);
  }
  for (const SeriesColumn& context : columns.contexts) {
    summary_.contexts.push_back("x_" + printable(context.name));
  }
  for (const SeriesColumn& rail : columns.rails) {
    summary_.rails.push_back(rail.name.empty() ? "watts" : "watts_" + printable(rail.name));
  }
}

// Rows that were appended since the check are not read.
Result<void> ObservationReader::restart() {
  usual_works_.clear();
  ahead_ = 0;
  runs_read_ = 0;
  rows_left_ = summary_.rows;
  return rows_.rewind();
}

Result<void> ObservationReader::check_member(const ObservationRow& row, std::size_t index) {
  const ObservationRow& first = run_[0];
  if (index == kMaxMixRows) {
    return fail(COTENANT_LIMIT,
                "line {}: mix {} has more than {} rows; give each measurement a number of its own",
                row.line, row.mix, kMaxMixRows);
  }
  if (index <= 1) run_works_.assign(1, first.observation.work);
  if (std::find(run_works_.begin(), run_works_.end(), row.observation.work) == run_works_.end()) {
    run_works_.push_back(row.observation.work);
  }
  if (const std::size_t width = std::max(run_works_.size(), row.counts.size());
      (index + 1) * width > kMaxMixEntries) {
    return fail(COTENANT_LIMIT,
                "line {}: mix {} has {} rows of {} kernels, variants and sizes, and the product "
                "may be {}; split it",
                row.line, row.mix, index + 1, width, kMaxMixEntries);
  }
  if (row.counts == first.counts) return {};
  std::uint32_t kernel = 0;
  while (slots_of(row, kernel) == slots_of(first, kernel)) ++kernel;
  return fail(COTENANT_INVALID,
              "line {}: {} is {}, but {} on line {}, which is also of mix {}; correct the count, "
              "or give each measurement a number of its own",
              row.line,
              printable(rows_.csv().header().names[rows_.columns().counts[kernel].column]),
              slots_of(row, kernel), slots_of(first, kernel), first.line, row.mix);
}

// Empty at the end.
Result<std::span<ObservationRow>> ObservationReader::next_run() {
  std::size_t size = 0;
  if (ahead_ != 0) std::swap(run_[size++], run_[std::exchange(ahead_, 0)]);
  while (rows_left_ != 0) {
    if (size == run_.size()) run_.emplace_back();
    ObservationRow& row = run_[size];
    CT_ASSIGN(const bool more, rows_.next(row));
    if (!more) break;
    --rows_left_;
    if (row.mix != run_[0].mix || row.device != run_[0].device) {
      ahead_ = size;
      break;
    }
    CT_TRY(check_member(row, size++));
  }
  if (size != 0) ++runs_read_;
  return std::span(run_).first(size);
}

void ObservationReader::fill_mixes(std::span<ObservationRow> run) {
  for (const ObservationRow& row : run) {
    const WorkKey work = row.observation.work;
    WorkKey& usual = usual_works_.try_emplace({row.device, row.kernel}, work).first->second;
    if (usual != work) usual = rows_.bare_key(row.kernel);
  }
  Mix& mix = run[0].observation.mix;
  mix.clear();
  for (const KernelSlots count : run[0].counts) {
    const auto usual = usual_works_.find({run[0].device, count.kernel});
    append_works(run, count,
                 usual == usual_works_.end() ? rows_.bare_key(count.kernel) : usual->second, mix);
  }
  for (ObservationRow& row : run.subspan(1)) row.observation.mix = mix;
}

Result<bool> ObservationReader::next(ObservedMix& mix) {
  CT_ASSIGN(const std::span<ObservationRow> run, next_run());
  if (run.empty() && rows_left_ == 0) return false;
  if (run.empty() || runs_read_ > continued_.size() || run[0].device >= summary_.devices.size()) {
    return fail(COTENANT_INVALID, "the file changed while it was read; use a copy of it");
  }
  fill_mixes(run);
  mix.number = run[0].mix;
  mix.device = run[0].device;
  mix.continues = continued_[runs_read_ - 1];
  mix.rows.resize(run.size());
  mix.kernels.resize(run.size());
  for (std::size_t i = 0; i < run.size(); ++i) {
    std::swap(mix.rows[i], run[i].observation);
    mix.kernels[i] = run[i].kernel;
  }
  return true;
}

}  // namespace ct::formats
