// Control groups for jobs, of version 1 or 2. They are made only below the daemon's own.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "launch/protocol.hpp"
#include "os/fd.hpp"

namespace ct::launch {

// Where this process is, for each controller. Empty where there is none.
struct OwnCgroups {
  // From the texts of /proc/self/mountinfo and /proc/self/cgroup.
  static OwnCgroups find(std::string_view mounts, std::string_view memberships);

  std::string cpuset;  // of version 1, as is the next
  std::string memory;
  std::string unified;
};

// One job's.
class Cgroup {
 public:
  Cgroup() = default;
  Cgroup(Cgroup&&) = default;
  Cgroup& operator=(Cgroup&&) = default;
  ~Cgroup();

  // Moves the calling process, which has one thread. False, with errno set, if that fails.
  bool join() const;

  bool ran_out_of_memory() const;

 private:
  friend class Cgroups;

  std::vector<os::Fd> doors_;
  std::vector<std::string> to_remove_;
  std::string memory_events_;
};

class Cgroups {
 public:
  // Has no powers.
  Cgroups() = default;

  // Takes what it may, in folders of this name. That may be nothing.
  Cgroups(const OwnCgroups& own, const std::string& name);

  Powers powers() const { return {!cpuset_.empty(), !memory_.empty()}; }

  // With as much of the request's limits as there are powers for.
  Result<Cgroup> prepare(const Request& request) const;

  // Of all jobs' groups.
  std::vector<pid_t> members() const;
  void remove_all() const;

 private:
  void open_unified(std::string own, const std::string& name);
  std::vector<std::string> groups() const;

  std::string cpuset_;  // in version 2, the same folder as the next
  std::string memory_;
  bool unified_ = false;
  std::string memory_nodes_;
};

}  // namespace ct::launch
