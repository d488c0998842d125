// What becomes of the jobs that a worker had in hand when it ended.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/result.hpp"

namespace ct::daemon {

struct Casualty {
  bool stopping = false;          // it was cancelled or had failed already
  bool updates_in_place = false;  // running a group of it twice would give a wrong result
  std::uint32_t unexplained_losses = 0;
  bool started = true;  // the worker had taken one of its orders
  // A slot said that the device was lost.
  std::optional<Error> device_fault;
  // Every slot that had started said so, which leaves its `inout` arguments intact.
  bool intact = true;
};

struct WorkerEnd {
  int status = 0;        // as waitpid gives it
  bool retired = false;  // the daemon had decided to end it
  bool was_ready = true;
  std::optional<Error> start_error;
};

struct Verdict {
  std::optional<Error> error;  // if empty, its unfinished groups run again
  bool suspect = false;        // it may be what ended the worker
  bool isolate = false;        // run it alone, so that another fault is plainly its own
};

// One verdict for each casualty. A job fails only for a fault that is shown to be its own, for data
// that cannot be trusted any more, or for being in one unexplained loss after another.
std::vector<Verdict> assign_blame(std::span<const Casualty> casualties, const WorkerEnd& end);

// For a job whose own slot reported `crash`, as in wire::SlotArea.
Error crash_error(int crash);

}  // namespace ct::daemon
