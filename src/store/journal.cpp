#include "store/journal.hpp"

#include <sys/eventfd.h>

namespace ct::store {
namespace {

constexpr int kDeliveriesPerTurn = 512;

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

void Journal::write(Work work, Done done) {
  gathered_.push_back(std::move(work));
  awaited_.push_back(std::move(done));
}

void Journal::step() {
  if (gathered_.empty()) return;
  {
    const std::lock_guard lock(mutex_);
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
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [&] { return stopping_ || !handed_.empty(); });
    if (handed_.empty()) return;
    std::vector<Work> batch = std::exchange(handed_, {});
    lock.unlock();
    const Commit commit{batch.size(), database_->transact([&]() -> Result<void> {
                          for (const Work& work : batch) CT_TRY(work(*database_));
                          return {};
                        })};
    batch.clear();
    // On a full disk, this lets the log's own space be used again.
    if (!commit.result) std::ignore = database_->run("PRAGMA wal_checkpoint(RESTART)");
    lock.lock();
    commits_.push_back(commit);
    lock.unlock();
    ::eventfd_write(committed_.get(), 1);
    lock.lock();
  }
}

}  // namespace ct::store
