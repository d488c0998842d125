// Gives the spool a disk, a clock and processes.
#pragma once

#include <unordered_map>

#include "daemon/dispatcher.hpp"
#include "spool/spool.hpp"
#include "store/journal.hpp"
#include "store/state_folder.hpp"

namespace ct::daemon {

class Commands final : private spool::Host {
 public:
  struct Parts {
    os::Poller& poller;
    launch::Launcher& launcher;
    const std::vector<DeviceEntry>& devices;
    const config::Config& config;
    store::Journal& journal;
    const store::StateFolder& state;
    Tenants& tenants;
    Trainer& trainer;
    Dispatcher& dispatcher;
    Monitor& monitor;
  };

  // What an attached command runs with.
  struct Attachment {
    Recipe recipe;
    std::vector<os::Fd> fds;  // its three streams and its folder
    bool terminal = false;
  };

  explicit Commands(const Parts& parts);

  // Set these before `recover`.
  std::function<void(const spool::Job&)> on_end;
  // Its processes have gone. It keeps its slots until the function that is given has been called.
  std::function<void(JobId, std::function<void()>)> on_leave;

  void recover(spool::Saved saved);
  void reconfigure();

  spool::Spool& spool() { return spool_; }

  // Both give the submission its ids.
  void submit(spool::Submission submission, Recipe recipe, const spool::Spool::Accepted& accepted);
  Result<JobId> submit_attached(spool::Submission submission, Attachment attachment);

  // Does nothing to a job that has ended.
  void cancel(JobId id, std::string reason);
  Result<void> signal(JobId id, int number);

  // The next piece; empty at its present end.
  Result<std::string> read_log(JobId id, std::uint64_t offset) const;

  // What keeps a job that has its slots from starting; null if nothing does.
  const std::string* start_problem(JobId id) const;

  // Null unless its process runs.
  const std::vector<SlotIndex>* slots_of(JobId id) const;

  // Empty if the job's device is absent.
  std::optional<DeviceIndex> device_of(const spool::Job& job) const;
  std::uint64_t unfinished_on(DeviceIndex device) const { return in_engine_[device]; }

  // Running jobs are stopped, and none starts. Waiting ones stay stored.
  void close();

  std::optional<Nanos> next_deadline() const;
  void step();

 private:
  // A job that the spool has launched.
  struct Running {
    std::vector<SlotIndex> slots;
    Recipe recipe;
    std::unique_ptr<launch::Process> process;  // null while it cannot be started
    std::string problem;
    std::optional<spool::Exit> failure;  // that the spool is yet to be told of
    bool is_stopping = false;
  };

  Nanos now() const override;
  spool::WallTime wall_time() const override;
  void write(spool::Change change, Written done) override;
  TenantId tenant_named(const std::string& name) override;
  std::optional<CommandSpec> spec_of(const spool::Job& job) override;
  std::optional<Nanos> time_limit_of(const spool::Job& job) override;
  void tell(const Event& event) override;
  void launch(const spool::Job& job, std::span<const SlotIndex> slots, Recipe recipe) override;
  void stop(const spool::Job& job) override;
  std::uint64_t log_bytes(const spool::Job& job) override;
  void remove_log(JobId job) override;
  void ended(const spool::Job& job) override;

  void start(const spool::Job& job, Running& running);
  Result<void> start_process(const spool::Job& job, Running& running);
  void postpone(const spool::Job& job, Running& running, const std::string& problem);
  void retry_starts();
  void fit_to_sharing(spool::Submission& submission) const;
  void on_process_end(JobId id, const launch::End& end);
  void tidy();

  Parts parts_;
  std::unordered_map<JobId, Attachment> attachments_;  // until they start
  std::unordered_map<JobId, Running> running_;
  std::optional<Nanos> retry_at_;
  std::vector<std::uint64_t> in_engine_;  // by device
  std::optional<Nanos> tidy_at_;
  std::string logged_problem_;
  bool closing_ = false;
  spool::Spool spool_;
};

// What tells one owner's named commands from all other work, in place of a hash of code.
std::string command_tag(Owner owner);

}  // namespace ct::daemon
