// The process that starts one program at a time, and minds it until none of its descendants is
// left.
#pragma once

#include <csignal>
#include <string>

#include "launch/cgroups.hpp"
#include "launch/protocol.hpp"
#include "os/fd.hpp"

namespace ct::launch {

// By the launcher and its keepers. All others are at their defaults.
inline constexpr int kIgnoredSignals[] = {SIGPIPE, SIGXFSZ, SIGHUP, SIGINT};

// What keepers have from the launcher.
struct Inheritance {
  Mandate mandate;
  Cgroups cgroups;
  int logs = -1;
  std::string mark;  // an entry of every program's environment, by which an orphan is known
};

// Call in a new process with one thread, with SIGCHLD and SIGTERM blocked.
void keep(os::Fd socket, const Inheritance& inheritance);

}  // namespace ct::launch
