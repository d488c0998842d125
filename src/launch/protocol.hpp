// Between the daemon and the processes that start and mind programs for it.
//
//   daemon ── Setup, Keep ──► launcher ── forks ──► keeper ── forks ──► the program
//      └───── Start, Signal, Stop, Kill ──────────────┘ ◄── Ended
//
// The launcher and its keepers are all that needs privilege. All are of one release, so none of
// this has a version.
#pragma once

#include "wire/messages.hpp"
#include "wire/packing.hpp"

namespace ct::launch {

inline constexpr std::string_view kLauncherCommand = "__launcher";
inline constexpr int kLauncherSocketFd = 3;
inline constexpr std::size_t kMaxRequestBytes = std::size_t{4} << 20U;

// On the launcher's command line, which a daemon that has given up root cannot change.
struct Mandate {
  std::uint32_t daemon_uid = 0;
  std::uint32_t daemon_gid = 0;
  bool root_jobs = false;
  bool cgroups = true;
};

// What this machine lets a keeper enforce.
struct Powers {
  bool cpusets = false;
  bool memory = false;
};

struct Request {
  Recipe recipe;
  std::optional<User> user;  // empty: the daemon's
  bool is_worker = false;    // this same program, which is killed without grace

  // What each of the descriptors that come with it becomes. A last one beyond these is its folder.
  std::vector<std::uint32_t> fd_numbers;
  bool terminal = false;  // descriptor 0 becomes its controlling terminal

  // With a limit, its output is copied to that file in the folder of logs, or else to the daemon's.
  std::string log_name;
  std::uint64_t log_limit_bytes = 0;

  std::vector<std::uint32_t> cpus;  // empty: any
  std::uint32_t first_slot = 0;     // names its cpuset, which no other job has meanwhile
  std::uint64_t memory_bytes = 0;   // 0: no limit

  Nanos grace{};           // between SIGTERM and SIGKILL
  std::string mps_folder;  // if it is a client of MPS
};

template <typename Archive>
void fields(Archive& archive, Request& request) {
  archive(request.recipe, request.user, request.is_worker, request.fd_numbers, request.terminal,
          request.log_name, request.log_limit_bytes, request.cpus, request.first_slot,
          request.memory_bytes, request.grace, request.mps_folder);
}

// With the lock that keepers hold and the folder of logs. Root opens no path of the daemon's.
struct Setup : wire::Type<60> {};
// Once whatever an earlier launcher started is gone.
struct Ready : wire::Type<61> {
  Powers powers;
};
struct Keep : wire::Type<62> {};  // with a new keeper's socket

// A keeper whose socket closes acts as on Kill. The socket closes without an Ended if the keeper is
// killed, but only once its program is gone too.
struct Start : wire::Type<63> {};  // text: a packed Request
struct Signal : wire::Type<64> {   // for the program's process group
  std::int32_t number = 0;
};
struct Stop : wire::Type<65> {};
struct Kill : wire::Type<66> {};
// No descendant is left, and the keeper takes another Start. Text: why it could not be started, if
// so.
struct Ended : wire::Type<67> {
  std::int32_t status = 0;  // as waitpid gives it
  std::int32_t out_of_memory = 0;
  std::int32_t never_forked = 0;
};

}  // namespace ct::launch
