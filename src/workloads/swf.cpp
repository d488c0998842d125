#include "workloads/swf.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "formats/number.hpp"
#include "formats/skipped_rows.hpp"

namespace ct::workloads {
namespace {

constexpr std::size_t kFields = 18;
constexpr std::size_t kMaxLineBytes = std::size_t{1} << 20U;
constexpr std::size_t kLinesToRecognise = 20;  // besides comments

// The fields that are used, counted from 0.
enum Field : std::uint8_t {
  job_number = 0,
  submit_time = 1,
  run_time = 3,
  allocated_processors = 4,
  requested_processors = 7,
  status = 10,
  user = 11,
  executable = 13,
};
constexpr double kFirstPartialStatus = 2;
constexpr double kLastPartialStatus = 4;
constexpr double kCancelledStatus = 5;

class Lines {
 public:
  explicit Lines(const formats::ByteSource& source) : decoder_(source) {}

  std::size_t number() const { return number_; }

  // Trimmed, and valid until the next call. Empty at the end.
  Result<std::optional<std::string_view>> next() {
    std::size_t end = 0;
    // A CR at the end of a block may be half of a CRLF.
    while ((end = line_end()) + 1 >= text_.size() && !decoder_.done()) {
      text_.erase(0, std::exchange(position_, 0));
      if (text_.size() > kMaxLineBytes) {
        return fail(COTENANT_LIMIT, "line {} is longer than {}; this is no SWF file", number_ + 1,
                    format_bytes(kMaxLineBytes));
      }
      CT_TRY(decoder_.append_to(text_));
    }
    if (position_ == text_.size()) return std::nullopt;
    const std::string_view line = std::string_view(text_).substr(position_, end - position_);
    position_ = std::min(end + (text_.compare(end, 2, "\r\n") == 0 ? 2 : 1), text_.size());
    ++number_;
    return formats::trim_spaces(line);
  }

 private:
  std::size_t line_end() const {
    std::size_t end = position_;
    while (end < text_.size() && text_[end] != '\n' && text_[end] != '\r') ++end;
    return end;
  }

  formats::TextDecoder decoder_;
  std::string text_;
  std::size_t position_ = 0;
  std::size_t number_ = 0;
};

bool is_comment(std::string_view line) { return line.empty() || line[0] == ';' || line[0] == '#'; }

std::optional<double> number_in(std::string_view text) {
  const formats::NumberReadings readings = formats::read_number(text);
  return readings.with_point ? readings.with_point : readings.with_comma;
}

std::string_view take_word(std::string_view& text) {
  const auto is_space = [](char c) { return c == ' ' || c == '\t'; };
  const auto* begin = std::find_if_not(text.begin(), text.end(), is_space);
  const auto* end = std::find_if(begin, text.end(), is_space);
  text = {end, text.end()};
  return {begin, end};
}

// Some logs add fields of their own, which are ignored.
std::optional<std::array<double, kFields>> fields_of(std::string_view line) {
  std::array<double, kFields> fields{};
  for (double& field : fields) {
    const auto value = number_in(take_word(line));
    if (!value) return std::nullopt;
    field = *value;
  }
  return fields;
}

// MaxProcs is there where a node has several processors.
void read_header_comment(std::string_view comment, Trace& trace) {
  const std::string key = to_lower(trim(take_until(comment, ':')));
  if (key != "maxprocs" && (key != "maxnodes" || trace.processors != 0)) return;
  trace.processors = std::max(number_in(take_word(comment)).value_or(0), 0.0);
}

std::string_view flaw_of(const std::array<double, kFields>& fields) {
  if (fields[job_number] < 0) return "the job number is missing";
  if (fields[submit_time] < 0) return "the submit time is missing or negative";
  if (fields[run_time] < 0) return "the run time is missing or negative";
  return {};
}

TraceJob job_of(const std::array<double, kFields>& fields, std::size_t line) {
  const auto name = [&](std::string_view prefix, Field field) {
    return fields[field] < 0 ? "" : fmt::format("{}{:.15g}", prefix, fields[field]);
  };
  const double allocated = fields[allocated_processors];
  return {.row = {.line = line, .arrival_s = fields[submit_time], .tenant = name("user", user)},
          .duration_s = fields[run_time],
          .processors = allocated > 0 ? allocated : std::max(fields[requested_processors], 0.0),
          .application = name("", executable)};
}

void finish(Trace& trace, const formats::SkippedRows& skipped) {
  trace.skipped = skipped.count();
  trace.notes = skipped.notes();
  const auto unknown = std::ranges::count(trace.jobs, 0, &TraceJob::processors);
  if (unknown != 0) {
    trace.notes.push_back(fmt::format("{} jobs state no processors, and get 1 replica", unknown));
  }
  // As where the header counts nodes.
  const double widest = std::ranges::max(trace.jobs, {}, &TraceJob::processors).processors;
  trace.processors = std::max(trace.processors, widest);
}

}  // namespace

Result<bool> looks_like_swf(const formats::ByteSource& source) {
  Lines lines(source);
  for (std::size_t tried = 0; tried < kLinesToRecognise;) {
    CT_ASSIGN(const auto line, lines.next());
    if (!line) break;
    if (is_comment(*line)) continue;
    // A table with tabs between as many columns has a header.
    if (fields_of(*line)) return tried == 0 || line->find('\t') == std::string_view::npos;
    ++tried;
  }
  return false;
}

Result<Trace> read_swf(const formats::ByteSource& source, const ReadOptions& options) {
  Trace trace;
  formats::SkippedRows skipped(options.strict);
  for (Lines lines(source);;) {
    CT_ASSIGN(const bool room, has_room(trace.jobs.size(), options));
    if (!room) break;
    CT_ASSIGN(const auto line, lines.next());
    if (!line) break;
    if (line->starts_with(';')) read_header_comment(line->substr(1), trace);
    if (is_comment(*line)) continue;
    const auto fields = fields_of(*line);
    if (!fields) {
      CT_TRY(skipped.add(lines.number(), "there are not 18 numbers",
                         fmt::format("such as '{}'", printable(*line, 40))));
    } else if ((*fields)[status] >= kFirstPartialStatus &&
               (*fields)[status] <= kLastPartialStatus) {
      skipped.pass_over(lines.number(), "the status, 2 to 4, marks only a part of a job");
    } else if (const std::string_view flaw = flaw_of(*fields); !flaw.empty()) {
      CT_TRY(skipped.add(lines.number(), flaw));
    } else if ((*fields)[status] == kCancelledStatus && (*fields)[run_time] == 0) {
      skipped.pass_over(lines.number(), "the job was cancelled before it ran");
    } else {
      trace.jobs.push_back(job_of(*fields, lines.number()));
    }
  }
  if (trace.jobs.empty()) return fail(skipped.nothing_left());
  finish(trace, skipped);
  return trace;
}

}  // namespace ct::workloads
