// Finding processes through /proc.
#pragma once

#include <sys/types.h>

#include <set>
#include <string>
#include <vector>

namespace ct::launch {

// Of this process, but not `spared` nor theirs. As a subreaper, it has all that it ever started
// among them, however they left their parents.
std::vector<pid_t> descendants(const std::set<pid_t>& spared = {});

// Those that started with this entry in their environment, but not this process nor its ancestors.
std::vector<pid_t> processes_marked(const std::string& entry);

}  // namespace ct::launch
