// Child processes. No shell is involved, so arguments stay text.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/ids.hpp"
#include "core/result.hpp"

namespace ct::os {

struct SpawnOptions {
  std::vector<std::string> argv;
  std::string program;                   // empty: argv[0], looked up in PATH
  std::vector<std::pair<int, int>> fds;  // {the child's number, ours}; 0 to 2 are inherited
  std::vector<std::string> environment;  // NAME=value, over ours
  std::string folder;                    // to run in; empty: ours
  bool own_session = false;              // out of reach of the terminal's signals
  int signal_on_parent_death = 0;        // sent when the spawning thread ends
};

// Fails if the program could not be started. The caller reaps the child.
Result<pid_t> spawn(const SpawnOptions& options);

// The status that waitpid gives, once the child has ended within `timeout`.
std::optional<int> wait_for_exit(pid_t pid, Nanos timeout = Nanos::max());

// Such as "exited with status 3" or "was killed by SIGSEGV (Segmentation fault)".
std::string describe_exit(int status);
std::string describe_signal(int signal);

struct Output {
  int status = 0;    // as waitpid gives it
  std::string text;  // whichever of stdout and stderr `options.fds` does not direct elsewhere
};

// Runs a program to its end.
Result<Output> run(SpawnOptions options);

// The path of this program.
std::string own_program();

}  // namespace ct::os
