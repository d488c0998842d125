// Starting a request's program: the one place where privilege is used on a tenant's behalf.
#pragma once

#include <sys/types.h>

#include <span>

#include "launch/keeper.hpp"

namespace ct::launch {

class Program {
 public:
  // An error means that no process was made. `output` becomes its stdout and stderr unless it is
  // -1.
  static Result<Program> start(const Request& request, std::span<const os::Fd> fds, int output,
                               const Inheritance& inheritance);

  pid_t pid() const { return pid_; }  // also of its session and its process group

  // Once it has ended. Empty if it was started.
  std::string start_error() const;
  bool ran_out_of_memory() const { return cgroup_.ran_out_of_memory(); }

 private:
  pid_t pid_ = 0;
  os::Fd complaints_;
  Cgroup cgroup_;
};

// Becomes `user`, or the daemon's if that is empty, as far as the mandate allows.
Result<void> assume(const std::optional<User>& user, const Mandate& mandate);

}  // namespace ct::launch
