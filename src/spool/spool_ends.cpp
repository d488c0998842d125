// How jobs end, and how long they are remembered.
#include "spool/spool.hpp"

namespace ct::spool {

void Spool::excuse(JobId id, JobState state, std::string reason) {
  const auto run = runs_.find(id);
  if (run != runs_.end() && !run->second.stopping) run->second.verdict = {state, std::move(reason)};
}

void Spool::stop(JobId id, JobState state, std::string reason) {
  Job& job = jobs_.at(id);
  if (job.stage >= Stage::ending) return;
  if (job.stage < Stage::starting) {
    if (job.stage == Stage::queued) leave_engine(job);
    end(job, {.state = state, .error = std::move(reason)});
    return;
  }
  Run& run = runs_.at(id);
  if (std::exchange(run.stopping, true)) return;
  run.verdict = {state, std::move(reason)};
  if (job.stage == Stage::running) host_.stop(job);
}

void Spool::exited(JobId id, Exit exit) {
  Job& job = jobs_.at(id);
  const Run& run = runs_.at(id);
  Progress progress{.exit_code = exit.code, .error = std::move(exit.error)};
  // A program that is told to stop may well exit with 0, with its work half done.
  if (run.verdict && (run.stopping || exit.code != 0)) {
    progress.state = run.verdict->state;
    progress.error = run.verdict->reason;
  } else if (!exit.code) {
    progress.state = JobState::lost;
  } else {
    progress.state = progress.error.empty() ? JobState::done : JobState::failed;
  }
  const Nanos took = host_.now() - run.began;
  leave_engine(job, progress.state == JobState::done ? std::optional(took) : std::nullopt);
  end(job, std::move(progress));
}

void Spool::end(Job& job, Progress progress) {
  job.stage = Stage::ending;
  progress.started = job.progress.started;
  progress.ended = host_.wall_time();
  if (progress.started != WallTime{} && !job.batch->attached)
    progress.log_bytes = host_.log_bytes(job);
  if (job.batch->follows) ++unsettled_followers_;
  store_end(job.id, progress);
}

void Spool::store_end(JobId id, const Progress& progress) {
  write(change::Update{id, progress}, [this, id, progress](const Result<Recipe>& stored) {
    if (!stored) {
      note_store_problem(stored.error());
      unstored_ends_.emplace_back(id, progress);
    }
    // An attached job's client is told without the store, as it was started without it.
    const auto job = jobs_.find(id);
    if (job == jobs_.end() || job->second.stage != Stage::ending) return;
    if (stored || job->second.batch->attached) publish(job->second, progress);
  });
}

void Spool::publish(Job& job, Progress progress) {
  job.stage = Stage::ended;
  job.progress = std::move(progress);
  count(*job.batch, -1);
  if (job.batch->follows) --unsettled_followers_;
  const auto [first, last] = followers_.equal_range(job.id);
  for (auto follower = first; follower != last; ++follower) pass_on(*follower->second, job);
  followers_.erase(first, last);
  host_.ended(job);
  file(job);
  prune(books_[job.batch->tenant_id]);
}

void Spool::file(const Job& job) {
  Book& book = books_[job.batch->tenant_id];
  book.history.push_back(job.id);
  if (job.progress.log_bytes == 0) return;
  book.logs.emplace_back(job.id, job.progress.log_bytes);
  book.log_bytes += job.progress.log_bytes;
}

void Spool::set_limits(Limits limits) {
  limits_ = limits;
  for (auto& [tenant, book] : books_) prune(book);
}

void Spool::prune(Book& book) {
  const auto remove_oldest_log = [&] {
    host_.remove_log(book.logs.front().first);
    book.log_bytes -= book.logs.front().second;
    book.logs.pop_front();
  };
  while (book.log_bytes > limits_.log_bytes && book.logs.size() > 1) remove_oldest_log();
  if (unsettled_followers_ > 0 || !store_problem_.empty()) return;
  while (book.history.size() > limits_.history_jobs) {
    const JobId id = book.history.front();
    book.history.pop_front();
    if (!book.logs.empty() && book.logs.front().first == id) remove_oldest_log();
    const auto forgotten = jobs_.extract(id);
    Batch& batch = *forgotten.mapped().batch;
    if (--batch.known == 0 && find_submitted(batch.owner, batch.key) == &batch)
      keys_.erase({batch.owner, batch.key});
    write(change::Forget{id});
  }
}

}  // namespace ct::spool
