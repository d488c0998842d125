// The life of command jobs, from their submission until they leave the history. Like the engine it
// has no clock, thread or I/O, so a simulation can crash it at any step.
//
// Three rules keep a crash from losing a job or running it twice. A job exists once it is stored.
// It is launched only once it is stored as running. Its final state is shown only once that is
// stored.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <unordered_map>

#include "engine/events.hpp"
#include "spool/records.hpp"

namespace ct::spool {

struct Batch : Submission {
  TenantId tenant_id{};
  std::uint32_t known = 0;   // of its own jobs, not yet forgotten
  bool is_unstored = false;  // it is attached, and could not be stored

  // `after` is emptied once it is of no more use, as it can be long.
  bool follows = !after.empty();
  bool is_doomed = false;   // one that it comes after is not done
  std::uint64_t unmet = 0;  // of those, the ones that have yet to end
};

enum class Stage : std::uint8_t {
  held,      // behind other jobs
  homeless,  // its device is absent
  parked,    // the store cannot be written
  queued,    // in the engine
  starting,  // it has its slots, and is being stored as running
  running,
  ending,  // its final state is being stored
  ended,
};

struct Job {
  std::optional<std::uint64_t> task() const {
    if (!batch->first_task) return std::nullopt;
    return *batch->first_task + (raw(id) - raw(batch->first)) * batch->task_step;
  }

  JobId id{};
  std::shared_ptr<Batch> batch;
  Stage stage = Stage::held;
  Progress progress;                   // as it may be shown
  std::optional<std::int64_t> energy;  // in microjoules
};

// How a job's processes ended.
struct Exit {
  std::optional<int> code;  // empty if nobody saw
  std::string error;        // empty for success
};

class Host {
 public:
  using Written = std::function<void(Result<Recipe>)>;

  virtual ~Host() = default;

  virtual Nanos now() const = 0;
  virtual WallTime wall_time() const = 0;

  // Changes are tried in order, and each `done` is called later, in order too.
  virtual void write(Change change, Written done) = 0;

  virtual TenantId tenant_named(const std::string& name) = 0;
  // For the engine. Empty if the job's device is absent.
  virtual std::optional<CommandSpec> spec_of(const Job& job) = 0;
  virtual std::optional<Nanos> time_limit_of(const Job& job) = 0;
  virtual void tell(const Event& event) = 0;

  // The host owes one `exited`, but not from within this call. An attached job has no recipe here.
  virtual void launch(const Job& job, std::span<const SlotIndex> slots, Recipe recipe) = 0;
  virtual void stop(const Job& job) = 0;

  virtual std::uint64_t log_bytes(const Job& job) = 0;
  virtual void remove_log(JobId job) = 0;
  virtual void ended(const Job& job) = 0;
};

class Spool {
 public:
  struct Limits {
    std::uint64_t history_jobs = 0;  // for each tenant, as is the next
    std::uint64_t log_bytes = 0;
  };

  // Of one tenant's jobs that have not ended.
  struct Load {
    std::uint64_t jobs = 0;
    std::uint64_t recipe_bytes = 0;
    std::uint64_t followed = 0;  // ids in their `after`, until all of those have ended
  };

  using Accepted = std::function<void(const Result<const Batch*>&)>;

  Spool(Host& host, Limits limits) : host_(host), limits_(limits) {}

  // Call once, first. What was running is lost, and what was waiting waits on.
  void recover(Saved saved);

  void set_limits(Limits limits);

  // `submission.first` and the ids after it must be new. `accepted` is called once the jobs exist,
  // which for an attached one is at once.
  void submit(Submission submission, Recipe recipe, const Accepted& accepted);

  // The submission that had this key, if it is still known.
  const Batch* find_submitted(Owner owner, std::uint64_t key) const;

  // The job ends as `state`. The first reason given stands.
  void stop(JobId id, JobState state, std::string reason);

  // Has a job that then fails count as `state`, without stopping it.
  void excuse(JobId id, JobState state, std::string reason);

  // Calls `done` once all that happened so far is stored, or could not be.
  void flush(std::function<void(const Result<void>&)> done);

  // Running jobs are stopped and lost, and no other starts.
  void close();
  bool is_busy() const { return !runs_.empty() || writes_ > 0; }

  void on_launch(const action::Launch& launch);
  void exited(JobId id, Exit exit);

  // Only for showing: the host stores it. False if there is no such job.
  bool add_energy(JobId id, std::int64_t energy);

  std::optional<Nanos> next_deadline() const;
  void step();

  const std::map<JobId, Job>& jobs() const { return jobs_; }
  const Job* find(JobId id) const;
  std::vector<JobId> running() const;
  std::span<const SlotIndex> slots_of(JobId id) const;
  bool is_stopping(JobId id) const;
  Load load(TenantId tenant) const;
  std::uint64_t unfinished() const { return unfinished_; }

  // Why the store cannot be written; empty if it can.
  const std::string& store_problem() const { return store_problem_; }

 private:
  struct Verdict {
    JobState state = JobState::failed;
    std::string reason;
  };

  // A job that holds slots.
  struct Run {
    DeviceIndex device = 0;
    std::vector<SlotIndex> slots;
    Nanos began{};
    std::optional<Nanos> deadline;
    std::optional<Verdict> verdict;
    bool stopping = false;
  };

  struct Book {
    Load load;
    std::deque<JobId> history;
    std::deque<std::pair<JobId, std::uint64_t>> logs;
    std::uint64_t log_bytes = 0;
  };

  void write(Change change, Host::Written done = {});
  void count(const Batch& batch, std::int64_t jobs);
  void enter(const std::shared_ptr<Batch>& batch);
  void resolve(const std::shared_ptr<Batch>& batch);
  void pass_on(Batch& batch, const Job& ended);
  void count_met(Batch& batch);
  template <typename Visit>
  void for_each_held(const Batch& batch, Visit visit);
  void queue(Job& job);
  void leave_engine(Job& job, std::optional<Nanos> took = std::nullopt);
  void start(Job& job, Result<Recipe> recipe);
  void end(Job& job, Progress progress);
  void store_end(JobId id, const Progress& progress);
  void publish(Job& job, Progress progress);
  void file(const Job& job);
  void prune(Book& book);
  void note_store_problem(const Error& error);
  void resume();

  Host& host_;
  Limits limits_;
  std::map<JobId, Job> jobs_;
  std::map<JobId, Run> runs_;
  std::set<std::pair<Nanos, JobId>> deadlines_;
  std::multimap<JobId, std::shared_ptr<Batch>> followers_;
  std::map<std::pair<Owner, std::uint64_t>, const Batch*> keys_;
  std::unordered_map<TenantId, Book> books_;
  std::uint64_t unfinished_ = 0;
  std::uint64_t writes_ = 0;

  // Jobs whose fate rests on one in the history, and is not stored yet. Nothing is forgotten
  // meanwhile, since a forgotten job counts as done.
  std::uint64_t unsettled_followers_ = 0;

  std::string store_problem_;
  std::optional<Nanos> retry_at_;
  std::vector<std::pair<JobId, Progress>> unstored_ends_;
  bool closing_ = false;
};

}  // namespace ct::spool
