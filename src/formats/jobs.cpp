#include "formats/jobs.hpp"

#include <algorithm>
#include <array>

#include "core/layout.hpp"
#include "core/platform.hpp"
#include "core/rng.hpp"
#include "core/text.hpp"
#include "formats/csv.hpp"
#include "formats/csv_reader.hpp"
#include "formats/csv_text.hpp"
#include "formats/skipped_rows.hpp"
#include "formats/timestamp.hpp"

namespace ct::formats {
namespace {

constexpr std::size_t kShortestRowBytes = 8;  // "0,a,b,1\n"
constexpr NumberRule kTokens{.min = -1e11, .max = 1e11, .whole = true, .optional = true};
constexpr NumberRule kDelay{.max = kMaxJobSeconds, .optional = true};

// Goes row by row, so that the jobs are all that it holds.
class JobsReader {
 public:
  explicit JobsReader(CsvReader& csv) : csv_(csv) {}

  Result<std::vector<JobRow>> read(std::size_t most_rows) {
    for (std::size_t field = 0; field < kNames.size(); ++field) {
      CT_ASSIGN(const auto column, csv_.header().find(kNames[field]));
      columns_[field] = column.value_or(kMaxCsvColumns);
    }
    std::vector<JobRow> jobs;
    jobs.reserve(std::min(most_rows, kMaxJobs));
    for (;;) {
      CT_ASSIGN(const bool more, csv_.next(row_));
      if (!more) return jobs;
      if (jobs.size() == kMaxJobs) {
        return fail(COTENANT_LIMIT, "a jobs file has at most {} rows; split it", kMaxJobs);
      }
      CT_TRY(read_row(jobs.emplace_back()));
    }
  }

 private:
  enum Field : std::uint8_t {
    arrival,
    tenant,
    kernel,
    groups,
    replicas,
    priority,
    deadline,
    cancel
  };
  static constexpr std::array<std::string_view, 8> kNames = {
      "arrival_s", "tenant", "kernel", "groups", "replicas", "priority", "deadline_s", "cancel_s"};

  Result<void> read_row(JobRow& job) {
    job.line = row_.line();
    CT_TRY(number(arrival, {.max = kMaxJobSeconds}, job.arrival_s));
    CT_TRY(name(tenant, job.tenant));
    CT_TRY(name(kernel, job.kernel));
    CT_TRY(number(groups, {.min = 1, .max = kMaxGroups, .whole = true}, job.groups));
    CT_TRY(number(replicas, {.max = kMaxSlots, .whole = true, .optional = true}, job.replicas));
    CT_TRY(number(priority,
                  {.min = -kMaxPriority, .max = kMaxPriority, .whole = true, .optional = true},
                  job.priority));
    CT_TRY(number(deadline, kDelay, job.deadline_s));
    return number(cancel, kDelay, job.cancel_s);
  }

  template <typename T>
  Result<void> number(Field field, const NumberRule& rule, T& into) {
    if (rule.optional && row_[columns_[field]].empty()) return {};
    CT_ASSIGN(const auto value, csv_.number(row_, columns_[field], rule));
    into = static_cast<T>(value.value_or(0));
    return {};
  }

  Result<void> name(Field field, std::string& into) const {
    const std::string_view text = unguarded(row_[columns_[field]]);
    if (text.empty()) {
      return fail(COTENANT_INVALID, "line {}: {} is empty; fill it in", row_.line(), kNames[field]);
    }
    if (!is_job_name(text)) {
      return fail(COTENANT_INVALID,
                  "line {}: {} is '{}'; write a name of at most {} bytes, on one line", row_.line(),
                  kNames[field], printable(text, 40), kMaxJobNameBytes);
    }
    into = text;
    return {};
  }

  CsvReader& csv_;
  CsvRow row_;
  std::array<std::size_t, kNames.size()> columns_{};  // beyond every row where there is none
};

// Growing the list of jobs instead would for a moment take twice its memory.
std::size_t most_rows_in(std::string_view bytes) {
  const auto count = [&](char mark) {
    std::size_t found = 0;
    for (std::size_t at = 0; (at = bytes.find(mark, at)) != std::string_view::npos; ++at) ++found;
    return found;
  };
  return std::min(std::max(count('\n'), count('\r')), bytes.size() / kShortestRowBytes);
}

// Extra columns are welcome, but a misspelt optional one would be ignored without a word.
void note_near_misses(const CsvHeader& header, std::vector<std::string>& notes) {
  for (const std::string name : {"replicas", "priority", "deadline_s", "cancel_s"}) {
    if (header.has(name)) continue;
    std::optional<std::string> written(closest(name, header.names));
    for (const std::string& column : header.names) {
      if (column.size() >= 4 && name.starts_with(to_lower(column))) written = column;
    }
    if (written) {
      notes.push_back(
          fmt::format("the column '{}' is ignored; did you mean {}?", printable(*written), name));
    }
  }
}

Result<JobsFile> read_trace(const CsvTable& table, const TraceOptions& options) {
  CT_ASSERT(!options.kernels.empty() && options.tenants != 0 && options.tokens_per_group != 0);
  CT_ASSIGN(const auto times, table.cells("TIMESTAMP"));
  CT_ASSIGN(const auto context, table.numbers("ContextTokens", kTokens));
  CT_ASSIGN(const auto generated, table.numbers("GeneratedTokens", kTokens));
  JobsFile file{.is_trace = true, .notes = table.notes()};
  SkippedRows skipped(options.strict);
  Timestamps timestamps;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::size_t line = table.line(row);
    if (times[row].empty()) {
      CT_TRY(skipped.add(line, "TIMESTAMP is missing"));
    } else if (context[row].value_or(-1) < 0 || generated[row].value_or(-1) < 0) {
      CT_TRY(skipped.add(line, "a count of tokens is missing or negative"));
    } else {
      CT_TRY(timestamps.add({times[row], line, 0, "TIMESTAMP"}, read_timestamp(times[row])));
      const auto tokens =
          static_cast<std::uint64_t>(std::max(*context[row] + *generated[row], 1.0));
      file.jobs.push_back({.line = line, .groups = (tokens - 1) / options.tokens_per_group + 1});
    }
  }
  if (file.jobs.empty()) return fail(skipped.nothing_left());
  for (std::string& note : skipped.notes()) file.notes.push_back(std::move(note));
  CT_ASSIGN(const std::vector<double> arrivals, timestamps.elapsed_seconds());
  for (std::size_t i = 0; i < arrivals.size(); ++i) file.jobs[i].arrival_s = arrivals[i];
  sort_by_arrival(file.jobs);
  if (file.jobs.back().arrival_s > kMaxJobSeconds) {
    return fail(COTENANT_LIMIT,
                "line {}: TIMESTAMP is over {:g} s after that of line {}; check both years",
                file.jobs.back().line, kMaxJobSeconds, file.jobs.front().line);
  }
  Rng rng(1);
  for (std::size_t i = 0; i < file.jobs.size(); ++i) {
    file.jobs[i].tenant = fmt::format("tenant{}", i % options.tenants + 1);
    file.jobs[i].kernel = options.kernels[rng.below(options.kernels.size())];
  }
  return file;
}

}  // namespace

bool is_job_name(std::string_view text) {
  if (text.empty() || text.size() > kMaxJobNameBytes) return false;
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~'; };
  return std::ranges::all_of(text, is_plain) || printable(text, kMaxJobNameBytes) == text;
}

// In place, unlike a stable sort.
void sort_by_arrival(std::vector<JobRow>& jobs) {
  const auto order = [](const JobRow& job) { return std::pair(job.arrival_s, job.line); };
  if (!std::ranges::is_sorted(jobs, {}, order)) std::ranges::sort(jobs, {}, order);
}

Result<JobsFile> parse_jobs(std::string_view bytes, const TraceOptions& trace) {
  if (bytes.size() > kMaxJobsBytes) {
    return fail(COTENANT_LIMIT, "a jobs file has at most {}; split it",
                format_bytes(kMaxJobsBytes));
  }
  const std::array<CsvLayout, 2> layouts = {
      CsvLayout{"arrival_s", "tenant", "kernel", "groups"},
      CsvLayout{"TIMESTAMP", "ContextTokens", "GeneratedTokens"}};
  CT_ASSIGN(CsvReader csv, CsvReader::open(source_of(bytes), layouts));
  if (csv.header().layout == 1) {
    CT_ASSIGN(const CsvTable table, CsvTable::parse(bytes, layouts));
    return read_trace(table, trace);
  }
  JobsFile file;
  CT_ASSIGN(file.jobs, JobsReader(csv).read(most_rows_in(bytes)));
  if (file.jobs.empty()) {
    return fail(COTENANT_INVALID, "there are no rows below the header; add one for each job");
  }
  sort_by_arrival(file.jobs);
  file.notes = csv.notes();
  note_near_misses(csv.header(), file.notes);
  return file;
}

}  // namespace ct::formats
