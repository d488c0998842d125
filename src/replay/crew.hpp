// Client processes that run rounds of jobs on one clock.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/result.hpp"
#include "os/fd.hpp"
#include "os/memory.hpp"
#include "replay/job.hpp"
#include "replay/material.hpp"

namespace ct::replay {

struct Cast {
  std::string socket;               // empty: the usual one
  std::vector<std::string> labels;  // one for each process
  std::vector<Material> materials;
  std::size_t max_jobs = 0;  // in a round
  std::uint64_t output_budget_bytes = 0;
};

struct Round {
  std::vector<Outcome> outcomes;      // in the order of the jobs
  std::vector<std::string> problems;  // the first few failures and wrong outputs
  bool prepared_ahead = true;         // false: for lack of memory, clients worked during the run
};

// Called several times a second with the number of jobs that have ended. An error ends the round.
using Watcher = std::function<Result<void>(std::uint64_t ended)>;

// The processes keep their connections, workers and buffers from round to round. They are killed
// with the Crew, and with this process however it ends.
class Crew {
 public:
  // Forks, so the caller must have no other thread and no connection to a daemon.
  static Result<std::unique_ptr<Crew>> start(Cast cast);

  explicit Crew(Cast cast) : cast_(std::move(cast)) {}
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  const Cast& cast() const { return cast_; }

  // `jobs` are in order of arrival. After an error the Crew is of no further use.
  Result<Round> run(std::span<const Job> jobs, const Watcher& watcher);

 private:
  struct Member {
    pid_t pid = 0;  // 0 once reaped
    os::Fd channel;
  };
  struct Board;

  Board& board() const;
  std::span<Job> job_table() const;
  std::span<Outcome> outcome_table() const;

  Result<void> add_member();
  [[noreturn]] void serve(std::uint32_t process, int channel) const;
  Result<void> await_all(const Watcher& watcher, Round& round);
  Result<bool> hear(std::size_t process, Round& round);

  Cast cast_;
  os::Mapping board_;
  os::Mapping jobs_;
  os::Mapping outcomes_;
  std::vector<Member> members_;
};

}  // namespace ct::replay
