#include "daemon/blame.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "os/process.hpp"
#include "wire/worker_area.hpp"

namespace ct::daemon {
namespace {

constexpr std::uint32_t kMaxUnexplainedLosses = 2;

// What a worker's end says about the one job that it was running.
std::optional<Error> sole_suspect_error(const Casualty& job, const WorkerEnd& end) {
  if (job.device_fault) {
    return Error{COTENANT_KERNEL_FAILED,
                 fmt::format("it caused a fault on the device ({}); check its indices, fix it and "
                             "add it again",
                             job.device_fault->message)};
  }
  // SIGKILL and its like come from outside, such as from a lack of memory.
  const int signal = WIFSIGNALED(end.status) ? WTERMSIG(end.status) : 0;
  if (signal == SIGKILL || signal == SIGTERM) return std::nullopt;
  return Error{COTENANT_KERNEL_FAILED,
               fmt::format("it crashed its worker, which {}; fix it and add it again",
                           os::describe_exit(end.status))};
}

}  // namespace

Error crash_error(int crash) {
  if (crash == wire::kCalledExit) {
    return {COTENANT_KERNEL_FAILED, "it called exit(); use COTENANT_FAIL to give up instead"};
  }
  const char* advice = crash == SIGABRT ? "the daemon's log has what it printed"
                                        : "check its indices against its parameter list";
  return {COTENANT_KERNEL_FAILED,
          fmt::format("it crashed with {}; {}", os::describe_signal(crash), advice)};
}

std::vector<Verdict> assign_blame(std::span<const Casualty> casualties, const WorkerEnd& end) {
  const bool device_fault = std::ranges::any_of(
      casualties, [](const Casualty& job) { return job.device_fault.has_value(); });
  const bool explained = end.retired && !device_fault;
  const auto running = std::ranges::count_if(casualties, &Casualty::started);
  const std::string ending =
      explained ? "had to be replaced after a hang, or another job's crash or cancellation"
                : os::describe_exit(end.status);

  const auto judge = [&](const Casualty& job) -> Verdict {
    if (job.stopping) return {};
    if (end.start_error) return {.error = end.start_error};
    if (!end.was_ready && WIFEXITED(end.status)) {
      return {.error =
                  Error{COTENANT_SYSTEM,
                        fmt::format("its worker {} on starting; see the daemon's log", ending)}};
    }
    if (!explained && job.started && running == 1) {
      if (auto error = sole_suspect_error(job, end)) return {.error = std::move(error)};
    }
    if (job.updates_in_place && !job.intact) {
      return {.error = Error{COTENANT_DEVICE_LOST,
                             fmt::format("in the middle of a group, its worker {}, so its inout "
                                         "arguments are undefined; fill them and submit it again",
                                         ending)}};
    }
    if (!explained && job.unexplained_losses >= kMaxUnexplainedLosses) {
      return {.error = Error{job.started ? COTENANT_KERNEL_FAILED : COTENANT_SYSTEM,
                             fmt::format("its worker {} each of {} times that it was tried; see "
                                         "the daemon's log, and whether memory is short",
                                         ending, kMaxUnexplainedLosses + 1)}};
    }
    return {.suspect = !explained, .isolate = !explained && job.started && running > 1};
  };
  std::vector<Verdict> verdicts(casualties.size());
  std::transform(casualties.begin(), casualties.end(), verdicts.begin(), judge);
  return verdicts;
}

}  // namespace ct::daemon
