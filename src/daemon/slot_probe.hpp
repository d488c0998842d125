// Tests one slot: a worker of its own must run a built-in kernel there in time.
#pragma once

#include <functional>
#include <memory>

#include "daemon/session.hpp"
#include "daemon/worker_process.hpp"

namespace ct::daemon {

class SlotProbe {
 public:
  // `kernel` takes no arguments.
  static Result<std::unique_ptr<SlotProbe>> start(os::Poller& poller, launch::Launcher& launcher,
                                                  const DeviceEntry& device, SlotIndex slot,
                                                  const Kernel& kernel);

  // Empty until its worker has gone again. Ask at least at each `deadline`.
  std::optional<Result<void>> verdict(Nanos now, Nanos timeout);
  Nanos deadline(Nanos timeout) const;

 private:
  void read_reports();
  void conclude(Result<void> verdict);

  SlotIndex slot_ = 0;
  Nanos began_{};
  Tenant nobody_;
  std::shared_ptr<Session> session_;  // a CPU's worker needs one
  std::shared_ptr<WorkerProcess> worker_;
  std::optional<Result<void>> verdict_;
  bool is_gone_ = false;
};

}  // namespace ct::daemon
