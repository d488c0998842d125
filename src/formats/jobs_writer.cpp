#include <algorithm>
#include <array>
#include <charconv>

#include "formats/csv_text.hpp"
#include "formats/jobs.hpp"

namespace ct::formats {
namespace {

// The fewest digits that read back equal, but never three decimals, which could be a thousand.
void append_seconds(std::string& text, double seconds) {
  std::array<char, 64> digits{};
  auto written = std::to_chars(digits.begin(), digits.end(), seconds, std::chars_format::fixed);
  if (written.ec != std::errc{}) written = std::to_chars(digits.begin(), digits.end(), seconds);
  const std::string_view number(digits.begin(), written.ptr);
  text += number;
  if (number.size() > 4 && number[number.size() - 4] == '.') text += '0';
}

void append_cell(std::string& text, std::optional<double> seconds) {
  text += ',';
  if (seconds) append_seconds(text, *seconds);
}

}  // namespace

std::string write_jobs(std::span<const JobRow> jobs) {
  const auto any = [&](auto member) {
    return std::ranges::any_of(jobs, [&](const JobRow& job) { return bool(job.*member); });
  };
  const bool replicas = any(&JobRow::replicas);
  const bool priorities = any(&JobRow::priority);
  const bool deadlines = any(&JobRow::deadline_s);
  const bool cancels = any(&JobRow::cancel_s);
  std::string text = fmt::format("arrival_s,tenant,kernel,groups{}{}{}{}\n",
                                 replicas ? ",replicas" : "", priorities ? ",priority" : "",
                                 deadlines ? ",deadline_s" : "", cancels ? ",cancel_s" : "");
  for (const JobRow& job : jobs) {
    append_seconds(text, job.arrival_s);
    text.append(",").append(text_cell(job.tenant));
    text.append(",").append(text_cell(job.kernel));
    text.append(",").append(std::to_string(job.groups));
    if (replicas) text.append(",").append(job.replicas == 0 ? "" : std::to_string(job.replicas));
    if (priorities) text.append(",").append(std::to_string(job.priority));
    if (deadlines) append_cell(text, job.deadline_s);
    if (cancels) append_cell(text, job.cancel_s);
    text += '\n';
  }
  return text;
}

}  // namespace ct::formats
