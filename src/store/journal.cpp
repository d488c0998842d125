#include "store/journal.hpp"

#include <sys/eventfd.h>

#include "store/tables.hpp"

namespace ct::store {
namespace {

constexpr int kDeliveriesPerTurn = 512;
constexpr auto kSyncDelay = std::chrono::milliseconds(20);

}  // namespace

Journal::Journal(std::unique_ptr<Database> database, os::Fd committed)
    : database_(std::move(database)),
      committed_(std::move(committed)),
      thread_([this] { run(); }) {}

Journal::~Journal() {
  step();
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Journal::write(Work work, Done done, Sync sync) {
  gathered_syncs_ |= sync == Sync::first;
  gathered_.push_back(std::move(work));
  awaited_.push_back(std::move(done));
}

void Journal::step() {
  if (gathered_.empty()) return;
  {
    const std::lock_guard lock(mutex_);
    handed_syncs_ |= std::exchange(gathered_syncs_, false);
    std::ranges::move(gathered_, std::back_inserter(handed_));
  }
  gathered_.clear();
  wake_.notify_one();
}

bool Journal::deliver() {
  for (int i = 0; i < kDeliveriesPerTurn; ++i) {
    Result<void> result;
    {
      const std::lock_guard lock(mutex_);
      if (commits_.empty()) return false;
      result = commits_.front().result;
      if (--commits_.front().works == 0) commits_.pop_front();
    }
    const Done done = std::move(awaited_.front());
    awaited_.pop_front();
    if (done) done(result);
  }
  return true;
}

void Journal::run() {
  using Clock = std::chrono::steady_clock;
  std::optional<Clock::time_point> sync_at;
  const auto has_news = [&] { return stopping_ || !handed_.empty(); };
  std::unique_lock lock(mutex_);
  while (true) {
    if (sync_at) wake_.wait_until(lock, *sync_at, has_news);
    if (!sync_at) wake_.wait(lock, has_news);
    if (handed_.empty() && !sync_at) return;
    std::vector<Work> batch = std::exchange(handed_, {});
    const bool syncs = std::exchange(handed_syncs_, false) || batch.empty() ||
                       (sync_at && Clock::now() >= *sync_at);
    lock.unlock();
    const auto write_batch = [&]() -> Result<void> {
      for (const Work& work : batch) CT_TRY(work(*database_));
      // A commit that changes nothing would not sync the earlier ones.
      return syncs && sync_at ? touch(*database_) : Result<void>();
    };
    const Commit commit{batch.size(), database_->transact(write_batch, syncs)};
    sync_at = syncs ? std::nullopt : std::optional(sync_at.value_or(Clock::now() + kSyncDelay));
    batch.clear();
    // On a full disk, this lets the log's own space be used again.
    if (!commit.result) std::ignore = database_->run("PRAGMA wal_checkpoint(RESTART)");
    lock.lock();
    if (commit.works == 0) continue;
    commits_.push_back(commit);
    lock.unlock();
    ::eventfd_write(committed_.get(), 1);
    lock.lock();
  }
}

}  // namespace ct::store
