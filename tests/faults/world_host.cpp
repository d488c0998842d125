// The spool's side of the world: its disk and its processes.
#include "tests/faults/world.hpp"

namespace ct::test {

JobId World::submit(spool::Submission submission, TenantId tenant, Program program) {
  submission.first = JobId{last_id_ + 1};
  submission.tenant = std::to_string(raw(tenant));
  for (std::uint32_t i = 0; i < submission.count; ++i)
    commands_.emplace(JobId{++last_id_}, Command{submission, program});
  spool_->submit(submission, {}, [this](const Result<const spool::Batch*>& accepted) {
    for (std::uint32_t i = 0; accepted && i < (*accepted)->count; ++i) {
      const JobId id{raw((*accepted)->first) + i};
      commands_.at(id).acknowledged = true;
      require((*accepted)->attached || disk_.jobs.contains(id),
              "an id for a job that is not stored");
    }
  });
  return submission.first;
}

void World::write(spool::Change change, Written done) {
  writes_.emplace_back(std::move(change), std::move(done));
}

void World::store(const spool::Change& change) {
  if (const auto* submit = std::get_if<spool::change::Submit>(&change)) {
    const spool::Submission& submission = submit->submission;
    disk_.submissions.emplace(submission.first, submission);
    for (std::uint32_t i = 0; i < submission.count; ++i) {
      disk_.last_id = JobId{raw(submission.first) + i};
      disk_.jobs[disk_.last_id].first = submission.first;
    }
  } else if (const auto* update = std::get_if<spool::change::Update>(&change)) {
    const auto job = disk_.jobs.find(update->job);
    if (job == disk_.jobs.end()) return;
    const JobState before = job->second.second.state;
    require(!is_final(before) || before == update->progress.state, "a stored final state changed");
    job->second.second = update->progress;
  } else if (const auto* forget = std::get_if<spool::change::Forget>(&change)) {
    require(commands_.at(forget->job).shown_as.has_value(), "a job forgotten before its end");
    disk_.jobs.erase(forget->job);
  }
}

// A commit takes a random time, and holds what had gathered at some moment before.
void World::commit() {
  if (writes_.empty() || rng_.below(3) == 0) return;
  const std::size_t count = rng_.below(4) == 0 ? 1 + rng_.below(writes_.size()) : writes_.size();
  for (std::size_t i = 0; i < count && !disk_is_full_; ++i) store(writes_[i].first);
  for (std::size_t i = 0; i < count; ++i) {
    const Written done = std::move(writes_.front().second);
    writes_.pop_front();
    done(disk_is_full_ ? Result<Recipe>(fail(COTENANT_SYSTEM, "the disk is full")) : Recipe{});
  }
}

spool::Saved World::saved() const {
  spool::Saved saved{.last_id = disk_.last_id};
  for (const auto& [id, job] : disk_.jobs) {
    if (saved.submissions.empty() || saved.submissions.back().first != job.first) {
      saved.submissions.push_back(disk_.submissions.at(job.first));
    }
    saved.jobs.push_back({id, saved.submissions.size() - 1, job.second});
  }
  return saved;
}

void World::crash() {
  const std::size_t reached = disk_is_full_ ? 0 : rng_.below(writes_.size() + 1);
  for (std::size_t i = 0; i < reached; ++i) store(writes_[i].first);
  writes_.clear();
  kernels_.clear();
  processes_.clear();
  in_engine_.clear();
  launched_.clear();
  old_leases_.clear();
  for (Slot& slot : slots_) slot = {.in_service = slot.in_service};
  for (auto& [id, command] : commands_) {
    // Without a disk, an attached job's client is told what the history may never learn.
    const auto stored = disk_.jobs.find(id);
    if (stored == disk_.jobs.end()) continue;
    const JobState state = stored->second.second.state;
    if (command.submission.attached && !is_final(state)) command.shown_as.reset();
    if (is_final(state) && !command.shown_as) command.shown_as = state;
  }
  boot();
}

void World::check_recovery() {
  for (const auto& [id, command] : commands_) {
    const spool::Job* job = spool_->find(id);
    if (command.submission.attached) continue;
    require(job || !command.acknowledged || command.shown_as, "an accepted job has vanished");
    require(!job || !command.shown_as || job->progress.state == command.shown_as,
            "a final state changed in a restart");
  }
}

std::optional<CommandSpec> World::spec_of(const spool::Job& job) {
  const spool::Batch& batch = *job.batch;
  return CommandSpec{job.id,
                     batch.tenant_id,
                     0,
                     batch.slots,
                     batch.memory_bytes,
                     batch.priority,
                     batch.name.empty() ? std::nullopt : std::optional(WorkKey{99})};
}

void World::tell(const Event& event) {
  if (const auto* queued = std::get_if<event::CommandQueued>(&event)) {
    require(in_engine_.emplace(queued->command.id, queued->command).second,
            "a command queued twice");
  } else if (const auto* left = std::get_if<event::CommandLeft>(&event)) {
    require(!processes_.contains(left->job), "a slot freed while its command runs");
    for (Slot& slot : slots_) {
      if (slot.command == left->job) slot.command.reset();
    }
    in_engine_.erase(left->job);
    launched_.erase(left->job);
  }
  engine_->handle(now_, event);
  engine_has_news_ = true;
}

void World::launch(const spool::Job& job, std::span<const SlotIndex> slots, Recipe /*recipe*/) {
  Command& command = commands_.at(job.id);
  require(++command.launches == 1, "a job run twice");
  require(!command.shown_as, "a job run after its end");
  require(job.batch->attached || disk_.jobs.at(job.id).second.state == JobState::running,
          "a start that is not stored");
  for (const SlotIndex slot : slots)
    require(slots_[slot].command == job.id, "a command on a slot that is not its own");
  std::ignore = command.submission.after.for_each([&](JobId earlier) -> Result<void> {
    const Command& before = commands_.at(earlier);
    // An attached one may have vanished with its daemon, without ever being stored.
    require(
        before.submission.attached || (job.batch->after_any ? before.shown_as.has_value()
                                                            : before.shown_as == JobState::done),
        "a job run before the one that it comes after");
    return {};
  });
  command.started = now_;
  const int code = command.program.exit_code;
  processes_[job.id] = {command.program.ticks, {code, code == 0 ? "" : "it failed"}};
}

void World::stop(const spool::Job& job) {
  Process& process = processes_.at(job.id);
  if (const std::uint64_t grace = 1 + rng_.below(10); grace < process.ticks_left)
    process = {grace, {143, "it was killed"}};
}

void World::kill_keeper(SlotIndex slot) {
  const auto process = processes_.find(slots_[slot].command.value_or(JobId{}));
  if (process != processes_.end()) process->second = {1, {.error = "nobody saw"}};
}

void World::run_processes() {
  for (auto next = processes_.begin(); next != processes_.end();) {
    const auto process = next++;
    const Command& command = commands_.at(process->first);
    const Nanos limit = command.submission.time_limit.value_or(now_);
    require(now_ - *command.started <= limit + 12 * kTick, "a job beyond its time limit");
    if (--process->second.ticks_left > 0) continue;
    const auto ended = processes_.extract(process);
    spool_->exited(ended.key(), ended.mapped().exit);
  }
}

void World::ended(const spool::Job& job) {
  Command& command = commands_.at(job.id);
  const JobState state = job.progress.state;
  require(is_final(state) && !command.shown_as, "a second final state");
  require(job.batch->attached || disk_.jobs.at(job.id).second.state == state,
          "a final state that is not stored");
  require(state != JobState::lost || job.progress.started != Nanos{}, "a waiting job lost");
  command.shown_as = state;
}

}  // namespace ct::test
