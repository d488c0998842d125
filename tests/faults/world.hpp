// The daemon's own engine and spool, with simulated slots, processes and a disk that can all fail.
// It keeps books of its own, and checks every action against them.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>

#include "core/rng.hpp"
#include "engine/engine.hpp"
#include "spool/spool.hpp"

namespace ct::test {

class World final : private spool::Host {
 public:
  static constexpr Nanos kTick = std::chrono::milliseconds(1);
  static constexpr Nanos kWaitBound = std::chrono::milliseconds(100);
  static constexpr std::uint64_t kMemoryBytes = 1000;

  // For gangs alone, so that it shows if the model hears of one.
  static constexpr WorkKey kGangWork{77};

  struct Setup {
    std::uint32_t slots = 2;
    std::string policy = "planner";
    std::vector<Quota> quotas;  // by tenant
    std::uint64_t seed = 1;
    std::uint64_t history_jobs = 1000;
  };

  // A group, or a stream's call, takes one tick.
  struct Kernel {
    JobSpec spec;
    std::uint64_t done = 0;
    std::uint32_t held = 0;
    std::optional<JobState> stopped_as;
    std::optional<Nanos> started;
    std::uint32_t grants = 0;
  };

  struct Program {
    std::uint64_t ticks = 1;
    int exit_code = 0;
  };

  struct Command {
    spool::Submission submission;
    Program program;
    bool acknowledged = false;
    int launches = 0;
    std::optional<Nanos> started;
    std::optional<JobState> shown_as;
  };

  explicit World(Setup setup);

  // What clients and the operator do. The world gives the ids.
  JobId submit(JobSpec spec);
  JobId submit(spool::Submission submission, TenantId tenant, Program program);
  void cancel(JobId id);
  void set_quota(TenantId tenant, const Quota& quota);
  void set_service(SlotIndex slot, bool in_service);
  void set_policy(const std::string& policy);

  // What goes wrong. Those for a slot do nothing if it has no such job.
  void kill_worker(SlotIndex slot);
  void hang(SlotIndex slot, std::uint64_t ticks);
  void kill_keeper(SlotIndex slot);
  void repeat_old_report();
  void isolate(JobId id);
  void limit_power(std::uint32_t slots);
  void fill_disk(bool full) { disk_is_full_ = full; }
  // Some of the changes under way reach the disk, and then a new daemon starts.
  void crash();

  void tick();

  Nanos now() const override { return now_; }
  const Setup& setup() const { return setup_; }
  JobId last_id() const { return JobId{last_id_}; }
  const spool::Spool& spool() const { return *spool_; }
  const Engine& engine() const { return *engine_; }
  std::size_t unfinished(TenantId tenant, bool commands) const;
  bool is_at_rest() const;
  std::optional<Nanos> started(JobId id) const;
  // It must not have ended.
  const Kernel& kernel(JobId id) const { return kernels_.at(id); }
  std::uint64_t slot_ticks(TenantId tenant) const { return slot_ticks_[raw(tenant)]; }
  std::uint32_t held(TenantId tenant) const;

  // Adds what is wrong with a world at rest.
  void check_at_rest();
  const std::vector<std::string>& violations() const { return violations_; }

 private:
  struct Slot {
    std::optional<Lease> lease;
    bool revoked = false;
    std::uint64_t hangs_for = 0;
    std::optional<JobId> command;
    bool in_service = true;
  };

  struct Process {
    std::uint64_t ticks_left = 0;
    spool::Exit exit;
  };

  struct Disk {
    std::map<JobId, spool::Submission> submissions;
    std::map<JobId, std::pair<JobId, spool::Progress>> jobs;
    JobId last_id{};
  };

  // world.cpp
  void require(bool condition, std::string_view otherwise);
  void boot();
  void decide();
  void check(const action::Grant& grant);
  void check(const action::Revoke& revoke);
  void check(const action::Finish& finish);
  void check(const action::Observe& observe);
  void check(const action::Launch& launch);
  void check_gangs();
  void work(SlotIndex index);
  void work_in_gang(SlotIndex index, Kernel& job);
  void release(SlotIndex index, bool exhausted);

  // world_host.cpp
  spool::WallTime wall_time() const override { return now_; }
  void write(spool::Change change, Written done) override;
  TenantId tenant_named(const std::string& name) override { return TenantId(std::stoul(name)); }
  std::optional<CommandSpec> spec_of(const spool::Job& job) override;
  std::optional<Nanos> time_limit_of(const spool::Job& job) override {
    return job.batch->time_limit;
  }
  void tell(const Event& event) override;
  void launch(const spool::Job& job, std::span<const SlotIndex> slots, Recipe recipe) override;
  void stop(const spool::Job& job) override;
  std::uint64_t log_bytes(const spool::Job& /*job*/) override { return 10; }
  void remove_log(JobId /*job*/) override {}
  void ended(const spool::Job& job) override;
  void store(const spool::Change& change);
  void commit();
  void run_processes();
  spool::Saved saved() const;
  void check_recovery();

  Setup setup_;
  Rng rng_;
  Nanos now_ = kTick;
  std::uint64_t last_id_ = 0;
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<spool::Spool> spool_;
  bool engine_has_news_ = false;
  std::uint32_t powered_slots_ = kMaxSlots;

  std::vector<Slot> slots_;
  std::vector<Lease> old_leases_;
  std::map<JobId, Kernel> kernels_;
  std::map<JobId, Nanos> finished_kernels_;  // that had started, and when
  std::map<JobId, Command> commands_;
  std::map<JobId, CommandSpec> in_engine_;
  std::set<JobId> launched_;  // by the engine, of those
  std::map<JobId, Process> processes_;
  std::vector<std::uint64_t> slot_ticks_;

  Disk disk_;
  std::deque<std::pair<spool::Change, Written>> writes_;
  bool disk_is_full_ = false;

  std::vector<std::string> violations_;
};

}  // namespace ct::test
