// The state folder, which one daemon has at a time:
//
//   format                  the version of this layout
//   lock, launcher.lock     held by the daemon, and by the processes that mind its jobs
//   state.db                jobs, accounts, drained slots and models; see schema.cpp
//   accepted                the last id that was given out as stored
//   logs/ID.log             what a detached job has printed
//   images/, kernels/, approved/   see daemon/kernel_store.hpp
#pragma once

#include <string>

#include "core/ids.hpp"
#include "os/fd.hpp"
#include "store/database.hpp"

namespace ct::store {

struct StateFolder {
  // Creates it, or checks that this release can read it and that it is whole. On error nothing
  // that it holds has changed.
  static Result<StateFolder> open(const std::string& path);

  static std::string database_in(const std::string& path) { return path + "/state.db"; }

  // SQLite drops a damaged write-ahead log without a word. These two show it.
  void note_accepted(JobId last) const;
  Result<void> check_none_missing(JobId last_stored) const;

  std::string path;
  os::Fd accepted;
  os::Fd lock;
  os::Fd launcher_lock;  // open, and not locked
  os::Fd logs;
  std::unique_ptr<Database> database;
};

}  // namespace ct::store
