#include "daemon/blame.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "os/process.hpp"
#include "wire/worker_area.hpp"

namespace ct::daemon {
namespace {

constexpr std::uint32_t kMaxUnexplainedLosses = 2;

Error crash_error(int crash) {
  if (crash == wire::kCalledExit) {
    return {COTENANT_KERNEL_FAILED, "it called exit(); use COTENANT_FAIL to give up instead"};
  }
  return {
      COTENANT_KERNEL_FAILED,
      fmt::format("it crashed with {}; check its indices against its parameter list, fix it and "
                  "add it again",
                  os::describe_signal(crash))};
}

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

std::vector<Verdict> assign_blame(std::span<const Casualty> casualties, const WorkerEnd& end) {
  const auto any = [&](auto test) {
    return std::any_of(casualties.begin(), casualties.end(), test);
  };
  const bool device_fault = any([](const Casualty& job) { return job.device_fault.has_value(); });
  const bool explained = any([](const Casualty& job) { return job.crash != 0; }) ||
                         (end.killed_by_daemon && !device_fault);
  const std::string ending = os::describe_exit(end.status);

  const auto judge = [&](const Casualty& job) -> Verdict {
    if (job.stopping) return {};
    if (job.crash != 0) return {.error = crash_error(job.crash)};
    if (end.start_error) return {.error = end.start_error};
    if (!end.was_ready && WIFEXITED(end.status)) {
      return {.error =
                  Error{COTENANT_SYSTEM,
                        fmt::format("its worker {} on starting; see the daemon's log", ending)}};
    }
    if (!explained && end.was_ready && casualties.size() == 1) {
      if (auto error = sole_suspect_error(job, end)) return {.error = std::move(error)};
    }
    if (job.updates_in_place && !job.intact && end.was_ready) {
      return {.error = Error{COTENANT_DEVICE_LOST,
                             fmt::format("its worker {} in the middle of a group, so its inout "
                                         "arguments are undefined; fill them and submit it again",
                                         ending)}};
    }
    if (!explained && job.unexplained_losses >= kMaxUnexplainedLosses) {
      return {.error = Error{COTENANT_KERNEL_FAILED,
                             fmt::format("its worker {} each of {} times that it ran; see whether "
                                         "it uses too much memory",
                                         ending, kMaxUnexplainedLosses + 1)}};
    }
    return {.suspect = !explained, .isolate = !explained && casualties.size() > 1};
  };
  std::vector<Verdict> verdicts(casualties.size());
  std::transform(casualties.begin(), casualties.end(), verdicts.begin(), judge);
  return verdicts;
}

}  // namespace ct::daemon
