// Writes to the database on a thread of its own, so that the event loop never waits for a disk.
// Whatever gathers during one commit goes into the next, and shares its one sync.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "os/fd.hpp"
#include "store/database.hpp"

namespace ct::store {

enum class Sync : bool {
  first,  // before its `done` is called
  soon,   // within 20 ms of that; meanwhile it outlasts the process, but not a power cut
};

class Journal {
 public:
  // Runs on the journal's thread. An error undoes its whole batch.
  using Work = std::function<Result<void>(Database&)>;
  using Done = std::function<void(const Result<void>&)>;

  // Writes to the eventfd `committed` when `deliver` has work.
  Journal(std::unique_ptr<Database> database, os::Fd committed);

  // Writes what is left, and calls no `done`.
  ~Journal();

  int committed_fd() const { return committed_.get(); }

  void write(Work work, Done done = {}, Sync sync = Sync::first);

  // Hands over what `write` has gathered.
  void step();

  // Calls each `done` whose work is stored or has failed, in order. Returns whether there are
  // more than it had time for.
  bool deliver();

 private:
  struct Commit {
    std::size_t works = 0;
    Result<void> result;
  };

  void run();

  std::unique_ptr<Database> database_;
  os::Fd committed_;

  // The event loop's own.
  std::vector<Work> gathered_;
  bool gathered_syncs_ = false;
  std::deque<Done> awaited_;

  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<Work> handed_;
  bool handed_syncs_ = false;
  std::deque<Commit> commits_;
  bool stopping_ = false;

  std::thread thread_;
};

}  // namespace ct::store
