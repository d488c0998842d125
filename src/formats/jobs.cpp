#include "formats/jobs.hpp"

#include <algorithm>
#include <array>

#include "core/layout.hpp"
#include "core/platform.hpp"
#include "core/rng.hpp"
#include "core/text.hpp"
#include "formats/csv.hpp"
#include "formats/timestamp.hpp"

namespace ct::formats {
namespace {

constexpr std::size_t kMaxNameBytes = 64;
constexpr double kMaxSeconds = 1e10;  // takes Unix times
constexpr NumberRule kTokens{.max = 1e11, .whole = true};

Result<std::vector<std::string_view>> names(const CsvTable& table, std::string_view column) {
  CT_ASSIGN(std::vector<std::string_view> texts, table.texts(column));
  for (std::size_t row = 0; row < texts.size(); ++row) {
    if (printable(texts[row], kMaxNameBytes) == texts[row]) continue;
    return fail(COTENANT_INVALID,
                "line {}: {} is '{}'; write a name of at most {} bytes, on one line",
                table.line(row), column, printable(texts[row], 40), kMaxNameBytes);
  }
  return texts;
}

void sort_by_arrival(std::vector<JobRow>& jobs) {
  std::stable_sort(jobs.begin(), jobs.end(),
                   [](const JobRow& a, const JobRow& b) { return a.arrival_s < b.arrival_s; });
}

Result<std::vector<JobRow>> read_jobs(const CsvTable& table) {
  CT_ASSIGN(const auto arrivals, table.numbers("arrival_s", {.max = kMaxSeconds}));
  CT_ASSIGN(const auto tenants, names(table, "tenant"));
  CT_ASSIGN(const auto kernels, names(table, "kernel"));
  CT_ASSIGN(const auto groups,
            table.numbers("groups", {.min = 1, .max = kMaxGroups, .whole = true}));
  CT_ASSIGN(const auto replicas,
            table.numbers("replicas", {.max = kMaxSlots, .whole = true, .optional = true}));
  CT_ASSIGN(const auto priorities,
            table.numbers("priority", {.min = -1e9, .max = 1e9, .whole = true, .optional = true}));
  CT_ASSIGN(const auto deadlines,
            table.numbers("deadline_s", {.max = kMaxSeconds, .optional = true}));
  std::vector<JobRow> jobs(table.rows());
  for (std::size_t row = 0; row < jobs.size(); ++row) {
    jobs[row] = {.line = table.line(row),
                 .arrival_s = arrivals[row].value_or(0),
                 .tenant = std::string(tenants[row]),
                 .kernel = std::string(kernels[row]),
                 .groups = static_cast<std::uint64_t>(groups[row].value_or(1)),
                 .replicas = static_cast<std::uint32_t>(replicas[row].value_or(0)),
                 .priority = static_cast<std::int32_t>(priorities[row].value_or(0)),
                 .deadline_s = deadlines[row]};
  }
  sort_by_arrival(jobs);
  return jobs;
}

Result<std::vector<JobRow>> read_trace(const CsvTable& table, const TraceOptions& options) {
  CT_ASSERT(!options.kernels.empty() && options.tenants != 0 && options.tokens_per_group != 0);
  CT_ASSIGN(const auto arrivals, read_elapsed_seconds(table, "TIMESTAMP"));
  CT_ASSIGN(const auto context, table.numbers("ContextTokens", kTokens));
  CT_ASSIGN(const auto generated, table.numbers("GeneratedTokens", kTokens));
  std::vector<JobRow> jobs(table.rows());
  for (std::size_t row = 0; row < jobs.size(); ++row) {
    const auto tokens =
        static_cast<std::uint64_t>(context[row].value_or(0) + generated[row].value_or(0));
    jobs[row] = {.line = table.line(row),
                 .arrival_s = arrivals[row],
                 .groups = (std::max<std::uint64_t>(tokens, 1) - 1) / options.tokens_per_group + 1};
  }
  sort_by_arrival(jobs);
  Rng rng(1);
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    jobs[i].tenant = fmt::format("tenant{}", i % options.tenants + 1);
    jobs[i].kernel = options.kernels[rng.below(options.kernels.size())];
  }
  return jobs;
}

// Extra columns are welcome, but a misspelt optional one would be ignored without a word.
void note_near_misses(const CsvTable& table, std::vector<std::string>& notes) {
  for (const std::string name : {"replicas", "priority", "deadline_s"}) {
    if (table.has(name)) continue;
    if (const auto written = closest(name, table.header())) {
      notes.push_back(
          fmt::format("the column '{}' is ignored; did you mean {}?", printable(*written), name));
    }
  }
}

}  // namespace

Result<JobsFile> parse_jobs(std::string_view bytes, const TraceOptions& trace) {
  const std::array<CsvLayout, 2> layouts = {
      CsvLayout{"arrival_s", "tenant", "kernel", "groups"},
      CsvLayout{"TIMESTAMP", "ContextTokens", "GeneratedTokens"}};
  CT_ASSIGN(const CsvTable table, CsvTable::parse(bytes, layouts));
  if (table.rows() == 0) {
    return fail(COTENANT_INVALID, "there are no rows below the header; add one for each job");
  }
  JobsFile file{.is_trace = table.layout() == 1, .notes = table.notes()};
  CT_ASSIGN(file.jobs, file.is_trace ? read_trace(table, trace) : read_jobs(table));
  if (!file.is_trace) note_near_misses(table, file.notes);
  return file;
}

}  // namespace ct::formats
