// Answers a question about the ring with a page of bounded size and cost.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "trace/question.hpp"
#include "trace/sample_log.hpp"
#include "trace/stint_log.hpp"

namespace ct::trace {

// A page fits a socket's buffer, and takes well under a millisecond.
inline constexpr std::size_t kPageBytes = std::size_t{128} << 10U;

// The jobs whose stints are not in the log yet.
class Unfinished {
 public:
  using Visit = std::function<void(const Stint&, const Author&)>;

  virtual ~Unfinished() = default;

  // Visits the waits of some of the jobs after an id. Returns the id to go on after, if any.
  virtual std::optional<JobId> visit_waiting(JobId after, Nanos now, const Visit& visit) const = 0;
  virtual void visit_running(Nanos now, const Visit& visit) const = 0;
};

struct Source {
  const std::vector<Device>& devices;
  const StintLog& stints;
  const SampleLog& samples;
  const Unfinished& unfinished;
  Nanos started{};  // the recording
  Nanos now{};
  Nanos wall_offset{};
};

struct Page {
  std::string text;
  std::optional<Question> next;  // which the text names too
};

// A `viewer` sees others' work only as busy time. Without one, all is shown.
Page write_page(const Source& source, const Question& question, std::optional<Owner> viewer);

}  // namespace ct::trace
