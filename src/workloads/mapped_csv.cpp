#include "workloads/mapped_csv.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/layout.hpp"
#include "core/platform.hpp"
#include "core/text.hpp"
#include "formats/csv_text.hpp"
#include "formats/skipped_rows.hpp"
#include "formats/timestamp.hpp"
#include "workloads/mapped_header.hpp"

namespace ct::workloads {
namespace {

constexpr double kHuge = std::numeric_limits<double>::max();
constexpr double kDayOf1970 = 25569;
constexpr double kDayOf2100 = 73051;

// As databases, spreadsheets and schedulers write an empty cell.
bool is_missing(std::string_view text) {
  constexpr std::array<std::string_view, 10> marks = {"",     "-",    "na",  "n/a", "#n/a",
                                                      "null", "none", "nan", "\\n", "unknown"};
  return text.size() < 8 && std::ranges::find(marks, to_lower(text)) != marks.end();
}

// [DAYS-]HOURS:MINUTES:SECONDS, as Slurm writes a duration.
std::optional<double> clock_seconds(std::string_view text) {
  if (std::ranges::count(text, ':') != 2) return std::nullopt;
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  const bool has_days = text.find('-') != std::string_view::npos;
  const auto days = has_days ? parse_unsigned(take_until(text, '-')) : 0;
  const auto hours = parse_unsigned(take_until(text, ':'));
  const auto minutes = parse_unsigned(take_until(text, ':'));
  std::string last(text);
  std::ranges::replace(last, ',', '.');
  const auto seconds = formats::read_number(last).with_point;
  if (!days || !hours || !minutes || !seconds || *minutes > 59 || *seconds < 0 || *seconds >= 60) {
    return std::nullopt;
  }
  const double whole_hours = static_cast<double>(*days) * 24 + static_cast<double>(*hours);
  return (negative ? -1 : 1) * ((whole_hours * 60 + static_cast<double>(*minutes)) * 60 + *seconds);
}

class MappedReader {
 public:
  MappedReader(formats::CsvReader& csv, const Mapping& mapping, const ReadOptions& options)
      : csv_(csv), mapping_(mapping), options_(options), skipped_(options.strict) {}

  Result<void> read(Trace& trace) {
    for (std::size_t field = 0; field < columns_.size(); ++field) {
      for (const std::string& name : mapping_[static_cast<Field>(field)].columns) {
        CT_ASSIGN(columns_[field].emplace_back(), csv_.header().require(name));
      }
    }
    for (;;) {
      CT_ASSIGN(const bool room, has_room(trace.jobs.size(), options_));
      if (!room) break;
      CT_ASSIGN(const bool more, csv_.next(row_));
      if (!more) break;
      CT_TRY(read_row(trace));
    }
    CT_TRY(settle_times(trace));
    if (trace.jobs.empty()) return fail(skipped_.nothing_left());
    CT_TRY(check_for_day_numbers(trace));
    trace.skipped = skipped_.count();
    for (const auto& notes : {csv_.notes(), skipped_.notes()}) {
      trace.notes.insert(trace.notes.end(), notes.begin(), notes.end());
    }
    return {};
  }

 private:
  struct Flaw {
    std::string reason;
    std::string detail;
  };

  // One of a row's arrival, start and end.
  struct Moment {
    formats::CsvCell cell;
    formats::TimeReadings readings;
    double seconds = 0;  // in a file of numbers
  };

  const std::vector<std::size_t>& columns(Field field) const {
    return columns_[static_cast<std::size_t>(field)];
  }

  // A row is counted under its first.
  void flaw(Field field, std::string_view what, std::string_view text = {}) {
    if (flaw_) return;
    const auto& names = mapping_[field].columns;
    flaw_ = {
        fmt::format("{} {}", names.empty() ? name_of(field) : printable(join(names, "+")), what),
        text.empty() ? "" : fmt::format("such as '{}'", printable(text, 40))};
  }

  // Empty if it is missing. A name may well be "unknown" or "NA".
  std::string text(Field field) {
    const std::string_view cell =
        columns(field).empty() ? "" : formats::unguarded(row_[columns(field)[0]]);
    const bool missing = field == Field::id ? is_missing(cell) : cell.empty();
    std::string value = missing ? mapping_[field].fallback : std::string(cell);
    const bool is_kept = field == Field::tenant || field == Field::kernel;
    if (value.empty()) {
      if (mapping_[field].is_given() && field != Field::application) flaw(field, "is missing");
    } else if (is_kept && !formats::is_job_name(value)) {
      flaw(field, fmt::format("is not one line of at most {} bytes", formats::kMaxJobNameBytes),
           value);
    }
    return value;
  }

  // Empty if it is missing, or flawed.
  Result<std::optional<double>> sum(Field field) {
    const Source& source = mapping_[field];
    const auto is_absent = [&](std::size_t column) { return is_missing(row_[column]); };
    if (columns(field).empty() || std::ranges::any_of(columns(field), is_absent)) {
      return formats::read_number(source.fallback).with_point;
    }
    double total = 0;
    for (const std::size_t column : columns(field)) {
      const std::string_view cell = row_[column];
      const formats::NumberReadings readings = formats::read_number(cell);
      if (readings.any()) {
        // Tells 1,234 things from 1,234 seconds.
        const bool whole = !is_time(field) && readings.ambiguous() && field != Field::processors;
        CT_ASSIGN(const auto value,
                  csv_.number(row_, column, {.min = -kHuge, .max = kHuge, .whole = whole}));
        total += source.scale.value_or(Scale{}).of(*value);
      } else if (const auto seconds = clock_seconds(cell);
                 seconds && is_time(field) && !is_instant(field)) {
        total += *seconds;
      } else {
        flaw(field, "is not a number", cell);
        return std::nullopt;
      }
    }
    return total;
  }

  Result<std::optional<double>> number(Field field, bool needed, double most = kHuge) {
    if (!mapping_[field].is_given()) return std::nullopt;
    CT_ASSIGN(const auto value, sum(field));
    if (!value) {
      if (needed) flaw(field, "is missing");
    } else if (*value < 0 && field != Field::priority) {
      flaw(field, "is negative");
    } else if (!(std::abs(*value) <= most)) {
      flaw(field, fmt::format("is beyond {:g}", most));
    } else {
      return value;
    }
    return std::nullopt;
  }

  // The first arrival that can be read tells. Unix seconds do as numbers, but milliseconds do not.
  void decide_on_dates() {
    if (dated_ || columns(Field::arrival).size() != 1) return;
    const std::string_view cell = row_[columns(Field::arrival)[0]];
    const formats::NumberReadings readings = formats::read_number(cell);
    const bool is_date = formats::read_timestamp(cell).any();
    if (readings.any()) {
      const double value = readings.with_point.value_or(readings.with_comma.value_or(0));
      if (value >= 0) dated_ = is_date && value >= 1e12 && !mapping_[Field::arrival].scale;
    } else if (is_date) {
      dated_ = true;
    }
  }

  Result<Moment> moment(Field field) {
    if (!dated_.value_or(false)) {
      CT_ASSIGN(const auto seconds, number(field, true));
      return Moment{.seconds = seconds.value_or(0)};
    }
    if (columns(field).size() != 1 || !mapping_[field].fallback.empty()) {
      return fail(COTENANT_INVALID, "arrivals are dates, so {} must be one column, with no default",
                  name_of(field));
    }
    const std::size_t column = columns(field)[0];
    const std::string_view cell = row_[column];
    const Moment found{{cell, row_.line(), column, csv_.header().names[column]},
                       formats::read_timestamp(cell)};
    if (is_missing(cell)) flaw(field, "is missing");
    if (!found.readings.any()) flaw(field, "is not a date with a time of day", cell);
    return found;
  }

  Result<TraceJob> read_job() {
    text(Field::id);
    TraceJob job{
        .row = {.line = row_.line(), .tenant = text(Field::tenant), .kernel = text(Field::kernel)},
        .application = text(Field::application)};
    CT_ASSIGN(job.duration_s, number(Field::duration, true));
    CT_ASSIGN(job.row.deadline_s, number(Field::deadline, false));
    CT_ASSIGN(job.row.cancel_s, number(Field::cancel, false));
    CT_ASSIGN(const auto groups, number(Field::groups, true, kMaxGroups));
    CT_ASSIGN(const auto processors, number(Field::processors, false));
    CT_ASSIGN(const auto replicas, number(Field::replicas, false, kMaxSlots));
    CT_ASSIGN(const auto priority, number(Field::priority, false, formats::kMaxPriority));
    // Not a whole group more for the last bit of a product.
    const double whole_groups = std::ceil(groups.value_or(1) * (1 - 1e-15));
    job.row.groups = static_cast<std::uint64_t>(std::max(whole_groups, 1.0));
    job.row.replicas = static_cast<std::uint32_t>(std::ceil(replicas.value_or(0)));
    job.row.priority = static_cast<std::int32_t>(std::round(priority.value_or(0)));
    job.processors = processors.value_or(0);
    return job;
  }

  Result<void> read_row(Trace& trace) {
    flaw_.reset();
    decide_on_dates();
    moments_.clear();
    for (const Field field : {Field::arrival, Field::start, Field::end}) {
      if (!mapping_[field].is_given()) continue;
      CT_ASSIGN(moments_.emplace_back(), moment(field));
    }
    CT_ASSIGN(TraceJob job, read_job());
    if (flaw_) return skipped_.add(row_.line(), flaw_->reason, flaw_->detail);
    for (const Moment& one : moments_) {
      if (one.readings.any()) {
        CT_TRY(timestamps_.add(one.cell, one.readings));
      } else {
        seconds_.push_back(one.seconds);
      }
    }
    trace.jobs.push_back(std::move(job));
    return {};
  }

  // Only the whole file shows whether the day or the month comes first.
  Result<void> settle_times(Trace& trace) {
    if (dated_.value_or(false)) {
      CT_ASSIGN(seconds_, timestamps_.elapsed_seconds());
    }
    const std::size_t each = moments_.size();
    CT_ASSERT(seconds_.size() == each * trace.jobs.size());
    const auto is_backwards = [](const TraceJob& job) { return job.duration_s.value_or(0) < 0; };
    for (std::size_t i = 0; i < trace.jobs.size(); ++i) {
      TraceJob& job = trace.jobs[i];
      const std::span<const double> times(&seconds_[i * each], each);
      job.row.arrival_s = times[0];
      if (each > 1) job.duration_s = times[each - 1] - times[each - 2];
      if (is_backwards(job)) CT_TRY(skipped_.add(job.row.line, "the job ends before it starts"));
    }
    std::erase_if(trace.jobs, is_backwards);
    return {};
  }

  // A spreadsheet saves an unformatted date as the days since 1900, such as 45366.42.
  Result<void> check_for_day_numbers(const Trace& trace) const {
    const Source& source = mapping_[Field::arrival];
    if (source.scale || source.columns.empty() || source.columns[0] == name_of(Field::arrival))
      return {};
    const auto is_recent_day = [](const TraceJob& job) {
      return job.row.arrival_s >= kDayOf1970 && job.row.arrival_s < kDayOf2100;
    };
    const auto is_whole = [](const TraceJob& job) {
      return job.row.arrival_s == std::floor(job.row.arrival_s);
    };
    if (!std::ranges::all_of(trace.jobs, is_recent_day) ||
        std::ranges::all_of(trace.jobs, is_whole))
      return {};
    return fail(
        COTENANT_INVALID,
        "line {}: {} is {}, which may be seconds or a spreadsheet's date; end each --map of "
        "a time with :s or :d",
        trace.jobs[0].row.line, printable(source.columns[0]), trace.jobs[0].row.arrival_s);
  }

  formats::CsvReader& csv_;
  const Mapping& mapping_;
  const ReadOptions& options_;
  std::array<std::vector<std::size_t>, kFieldNames.size()> columns_;
  formats::SkippedRows skipped_;

  formats::CsvRow row_;
  std::optional<Flaw> flaw_;
  std::vector<Moment> moments_;

  std::optional<bool> dated_;  // whether moments are timestamps, or else numbers
  formats::Timestamps timestamps_;
  std::vector<double> seconds_;  // each job's moments in turn
};

}  // namespace

Result<Trace> read_mapped_csv(const formats::ByteSource& source, Mapping mapping,
                              const ReadOptions& options) {
  Trace trace;
  CT_ASSIGN(formats::CsvReader csv, open_mapped(source, mapping, trace.notes));
  CT_TRY(MappedReader(csv, mapping, options).read(trace));
  return trace;
}

}  // namespace ct::workloads
