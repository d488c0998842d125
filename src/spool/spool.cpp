// From a submission to a launch. spool_ends.cpp has the rest.
#include "spool/spool.hpp"

#include <algorithm>

namespace ct::spool {
namespace {

constexpr Nanos kRetryGap = std::chrono::seconds(1);

}  // namespace

void Spool::write(Change change, Host::Written done) {
  ++writes_;
  host_.write(std::move(change), [this, done = std::move(done)](Result<Recipe> result) {
    --writes_;
    if (done) done(std::move(result));
  });
}

void Spool::flush(std::function<void(const Result<void>&)> done) {
  write(change::Barrier{}, [this, done = std::move(done)](const Result<Recipe>& result) {
    if (!result) return done(fail(result.error()));
    if (!unstored_ends_.empty()) return done(fail(COTENANT_SYSTEM, "{}", store_problem_));
    done({});
  });
}

void Spool::count(const Batch& batch, std::int64_t jobs) {
  Load& load = books_[batch.tenant_id].load;
  load.jobs += jobs;
  load.recipe_bytes += jobs * static_cast<std::int64_t>(batch.recipe_bytes / batch.count);
  unfinished_ += jobs;
}

void Spool::submit(Submission submission, Recipe recipe, const Accepted& accepted) {
  submission.submitted = host_.wall_time();
  const auto batch =
      std::make_shared<Batch>(Batch{submission, host_.tenant_named(submission.tenant)});
  count(*batch, batch->count);
  books_[batch->tenant_id].load.followed += batch->after.size();
  if (batch->attached) {
    // Stored only for the history, so it also runs while the disk is full.
    write(change::Submit{std::move(submission), {}},
          [batch](const Result<Recipe>& stored) { batch->is_unstored = !stored; });
    enter(batch);
    accepted(batch.get());
    return;
  }
  const std::uint64_t follows = batch->after.empty() ? 0 : 1;
  unsettled_followers_ += follows;
  write(change::Submit{std::move(submission), std::move(recipe)},
        [this, batch, follows, accepted](const Result<Recipe>& stored) {
          if (stored && !store_problem_.empty()) resume();
          if (stored) enter(batch);
          unsettled_followers_ -= follows;
          if (stored) return accepted(batch.get());
          count(*batch, -std::int64_t{batch->count});
          books_[batch->tenant_id].load.followed -= batch->after.size();
          accepted(fail(stored.error()));
        });
}

void Spool::enter(const std::shared_ptr<Batch>& batch) {
  for (std::uint32_t i = 0; i < batch->count; ++i) {
    const JobId id{raw(batch->first) + i};
    jobs_.emplace_hint(jobs_.end(), id, Job{id, batch});
  }
  batch->known = batch->count;
  if (batch->key != 0) keys_.emplace(std::pair(batch->owner, batch->key), batch.get());
  resolve(batch);
}

const Batch* Spool::find_submitted(Owner owner, std::uint64_t key) const {
  const auto found = keys_.find({owner, key});
  return found == keys_.end() ? nullptr : found->second;
}

void Spool::recover(Saved saved) {
  std::vector<std::shared_ptr<Batch>> batches;
  batches.reserve(saved.submissions.size());
  for (Submission& submission : saved.submissions) {
    const TenantId tenant = host_.tenant_named(submission.tenant);
    batches.push_back(std::make_shared<Batch>(Batch{std::move(submission), tenant}));
  }
  std::vector<Job*> history;
  for (Saved::Job& stored : saved.jobs) {
    const std::shared_ptr<Batch>& batch = batches.at(stored.submission);
    Job& job = jobs_
                   .emplace_hint(jobs_.end(), stored.id,
                                 Job{stored.id, batch, Stage::held, std::move(stored.progress),
                                     stored.energy})
                   ->second;
    if (batch->known++ == 0 && batch->key != 0)
      keys_.emplace(std::pair(batch->owner, batch->key), batch.get());
    if (is_final(job.progress.state)) {
      job.stage = Stage::ended;
      history.push_back(&job);
      continue;
    }
    count(*batch, 1);
    if (job.progress.state == JobState::running) {
      end(job, {.state = JobState::lost,
                .error = "the daemon ended while it ran, so it was killed; submit it again if it "
                         "should run"});
    } else if (batch->attached) {
      end(job, {.state = JobState::cancelled, .error = "the daemon ended, and its client with it"});
    }
  }
  std::ranges::stable_sort(history, {}, [](const Job* job) { return job->progress.ended; });
  for (const Job* job : history) file(*job);
  for (const std::shared_ptr<Batch>& batch : batches) {
    books_[batch->tenant_id].load.followed += batch->after.size();
    resolve(batch);
  }
  set_limits(limits_);
}

template <typename Visit>
void Spool::for_each_held(const Batch& batch, Visit visit) {
  for (auto next = jobs_.lower_bound(batch.first);
       next != jobs_.end() && next->second.batch.get() == &batch; ++next) {
    if (next->second.stage == Stage::held) visit(next->second);
  }
}

void Spool::resolve(const std::shared_ptr<Batch>& batch) {
  bool waits = false;
  for_each_held(*batch, [&](const Job& /*job*/) { waits = true; });
  batch->unmet = 1;  // until all have been looked at
  std::ignore = batch->after.for_each([&](JobId id) -> Result<void> {
    if (!waits || batch->is_doomed) return fail(Error{});
    const Job* earlier = find(id);
    if (!earlier) return {};
    ++batch->unmet;
    if (earlier->stage == Stage::ended) {
      pass_on(*batch, *earlier);
    } else {
      followers_.emplace(id, batch);
    }
    return {};
  });
  count_met(*batch);
}

void Spool::pass_on(Batch& batch, const Job& ended) {
  const JobState state = ended.progress.state;
  if (state != JobState::done && !batch.after_any && !std::exchange(batch.is_doomed, true)) {
    const std::string reason = fmt::format("job {}, which it came after, {}{}", raw(ended.id),
                                           state == JobState::failed ? "" : "was ", name_of(state));
    for_each_held(batch,
                  [&](Job& job) { end(job, {.state = JobState::cancelled, .error = reason}); });
  }
  count_met(batch);
}

void Spool::count_met(Batch& batch) {
  if (--batch.unmet > 0) return;
  books_[batch.tenant_id].load.followed -= std::exchange(batch.after, {}).size();
  for_each_held(batch, [&](Job& job) { queue(job); });
}

void Spool::queue(Job& job) {
  const std::optional<CommandSpec> spec = host_.spec_of(job);
  if (!spec) {
    job.stage = Stage::homeless;
  } else if (closing_ || (!store_problem_.empty() && !job.batch->attached)) {
    job.stage = Stage::parked;
  } else {
    job.stage = Stage::queued;
    host_.tell(event::CommandQueued{*spec});
  }
}

void Spool::leave_engine(Job& job, std::optional<Nanos> took) {
  const auto run = runs_.extract(job.id);
  if (run && run.mapped().deadline) deadlines_.erase({*run.mapped().deadline, job.id});
  host_.tell(
      event::CommandLeft{run ? run.mapped().device : host_.spec_of(job)->device, job.id, took});
}

void Spool::on_launch(const action::Launch& launch) {
  // It may have left since the engine decided.
  const auto found = jobs_.find(launch.job);
  if (found == jobs_.end() || found->second.stage != Stage::queued) return;
  Job& job = found->second;
  job.stage = Stage::starting;
  runs_.emplace(job.id, Run{host_.spec_of(job)->device, launch.slots});
  const change::Update running{
      job.id, {.state = JobState::running, .started = host_.wall_time()}, !job.batch->attached};
  if (job.batch->attached) {
    write(running);
    start(job, Recipe{});
  } else {
    write(running, [this, &job](Result<Recipe> recipe) { start(job, std::move(recipe)); });
  }
}

void Spool::start(Job& job, Result<Recipe> recipe) {
  Run& run = runs_.at(job.id);
  const bool is_unreadable = !recipe && recipe.error().status == COTENANT_NOT_FOUND;
  if (is_unreadable) run.verdict = {JobState::failed, recipe.error().message};
  if (const std::optional<Verdict> verdict = run.verdict) {
    leave_engine(job);
    end(job, {.state = verdict->state, .error = verdict->reason});
    return;
  }
  if (!recipe || closing_) {
    leave_engine(job);
    job.stage = Stage::parked;
    if (!recipe) return note_store_problem(recipe.error());
    write(change::Update{job.id, job.progress});
    return;
  }
  job.stage = Stage::running;
  job.progress.state = JobState::running;
  job.progress.started = host_.wall_time();
  run.began = host_.now();
  if (const std::optional<Nanos> limit = host_.time_limit_of(job)) {
    run.deadline = run.began + *limit;
    deadlines_.emplace(*run.deadline, job.id);
  }
  host_.launch(job, run.slots, std::move(*recipe));
}

// Detached jobs leave the queue, or each in turn would take slots and fail to start.
void Spool::note_store_problem(const Error& error) {
  if (!retry_at_) retry_at_ = host_.now() + kRetryGap;
  if (!std::exchange(store_problem_, error.message).empty()) return;
  for (auto& [id, job] : jobs_) {
    if (job.stage != Stage::queued || job.batch->attached) continue;
    leave_engine(job);
    job.stage = Stage::parked;
  }
}

void Spool::resume() {
  store_problem_.clear();
  for (const auto& [id, progress] : std::exchange(unstored_ends_, {})) store_end(id, progress);
  for (auto& [id, job] : jobs_) {
    if (job.stage == Stage::parked) queue(job);
  }
}

void Spool::close() {
  closing_ = true;
  for (auto& [id, job] : jobs_) {
    if (job.stage == Stage::running) {
      stop(id, JobState::lost,
           "the daemon was stopped while it ran; submit it again if it should run");
    } else if (job.batch->attached) {
      stop(id, JobState::cancelled, "the daemon was stopped");
    } else if (job.stage == Stage::queued) {
      leave_engine(job);
      job.stage = Stage::parked;
    }
  }
}

std::optional<Nanos> Spool::next_deadline() const {
  if (deadlines_.empty()) return retry_at_;
  return std::min(deadlines_.begin()->first, retry_at_.value_or(Nanos::max()));
}

void Spool::step() {
  if (deadlines_.empty() && !retry_at_) return;
  const Nanos now = host_.now();
  while (!deadlines_.empty() && deadlines_.begin()->first <= now) {
    const JobId id = deadlines_.extract(deadlines_.begin()).value().second;
    const Run& run = runs_.at(id);
    stop(id, JobState::failed,
         fmt::format("{} of {:g} s", kTimeLimitReason, to_seconds(*run.deadline - run.began)));
  }
  if (!retry_at_ || now < *retry_at_) return;
  retry_at_.reset();
  write(change::Barrier{}, [this](const Result<Recipe>& result) {
    result ? resume() : note_store_problem(result.error());
  });
}

bool Spool::add_energy(JobId id, std::int64_t energy) {
  const auto found = jobs_.find(id);
  if (found == jobs_.end()) return false;
  found->second.energy = found->second.energy.value_or(0) + energy;
  return true;
}

const Job* Spool::find(JobId id) const {
  const auto found = jobs_.find(id);
  return found == jobs_.end() ? nullptr : &found->second;
}

std::vector<JobId> Spool::running() const {
  std::vector<JobId> ids;
  ids.reserve(runs_.size());
  for (const auto& [id, run] : runs_) ids.push_back(id);
  return ids;
}

std::span<const SlotIndex> Spool::slots_of(JobId id) const {
  const auto run = runs_.find(id);
  return run == runs_.end() ? std::span<const SlotIndex>() : run->second.slots;
}

bool Spool::is_stopping(JobId id) const {
  const auto run = runs_.find(id);
  return run != runs_.end() && run->second.stopping;
}

Spool::Load Spool::load(TenantId tenant) const {
  const auto book = books_.find(tenant);
  return book == books_.end() ? Load{} : book->second.load;
}

}  // namespace ct::spool
