// Command jobs, and the changes to them that are stored.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/id_ranges.hpp"
#include "core/job.hpp"
#include "core/recipe.hpp"

namespace ct::spool {

// Since 1970, since it must outlast a restart.
using WallTime = Nanos;

// What the jobs of one request have in common. Their recipe is kept on disk alone: a hundred
// thousand environments would not fit in memory.
struct Submission {
  JobId first{};
  std::uint32_t count = 1;
  std::uint64_t key = 0;  // the client's; a request that is repeated with it adds nothing
  Owner owner{};
  std::string tenant;
  User user;
  std::string name;
  std::string summary;  // the start of its command line, fit to be shown
  std::string device;
  std::uint32_t slots = 1;
  std::uint64_t memory_bytes = 0;
  std::int32_t priority = 0;
  std::optional<Nanos> time_limit;
  IdRanges after;
  bool after_any = false;                   // they need only have ended
  std::optional<std::uint64_t> first_task;  // of an array
  std::uint64_t task_step = 1;
  bool attached = false;  // it ends with its client
  std::uint64_t recipe_bytes = 0;
  WallTime submitted{};
};

// How the error of a job that ran out of time begins.
inline constexpr std::string_view kTimeLimitReason = "it reached its time limit";

struct Progress {
  JobState state = JobState::waiting;
  std::optional<int> exit_code;  // 128 and the signal, if one ended it
  WallTime started{};            // 0 until then
  WallTime ended{};
  std::uint64_t log_bytes = 0;
  std::string error;
};

namespace change {

// Its jobs are then waiting.
struct Submit {
  Submission submission;
  Recipe recipe;
};

// Does nothing to a job that is not stored.
struct Update {
  JobId job{};
  Progress progress;
  bool fetches_recipe = false;
};

struct Forget {
  JobId job{};
};

// Changes nothing, and succeeds if all before it have been tried and the store can be written.
struct Barrier {};

}  // namespace change

using Change = std::variant<change::Submit, change::Update, change::Forget, change::Barrier>;

// What the store holds.
struct Saved {
  struct Job {
    JobId id{};
    std::size_t submission = 0;  // an index
    Progress progress;
    std::optional<std::int64_t> energy;
  };

  std::vector<Submission> submissions;
  std::vector<Job> jobs;  // by id
  JobId last_id{};        // of any that was ever stored
};

}  // namespace ct::spool
