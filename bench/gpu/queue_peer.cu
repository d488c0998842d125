// bench_gpu_queue_peer QUEUE_FILE: serves a shared queue of jobs with plain CUDA. Each stream has a
// thread and buffers of its own, and takes the next job while the last one's launches still run.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <deque>
#include <vector>

#include "peer_probes.cuh"
#include "protocol.hpp"
#include "queue.hpp"

namespace ct::bench {
namespace {

constexpr size_t kBatchesAhead = 4;

// From one event to the next: about a millisecond of work on a shared card.
std::uint64_t batch_groups(const Probe& probe) {
  return std::string_view(probe.name) == "tiny" ? 32 : 6;
}

class Server {
 public:
  Server() : stream_(make_stream()) {
    for (const Probe& probe : kProbes) lanes_.push_back(make_lane(probe, stream_));
    // Sleeping leaves the cores to the other streams, and the queued batches cover the wake-up.
    for (Batch& batch : batches_) {
      check(cudaEventCreateWithFlags(&batch.done, cudaEventDisableTiming | cudaEventBlockingSync));
    }
  }

  Outcome serve(QueueHead& queue, Clock::time_point start) {
    outcome_ = {0, start};
    for (std::uint64_t next = queue.next++; next < queue.count; next = queue.next++) {
      QueuedJob& job = queue.jobs()[next];
      const Clock::time_point due = start + std::chrono::nanoseconds(job.arrival_ns);
      while (finished_ < queued_ && Clock::now() < due) finish_oldest();
      std::this_thread::sleep_until(due);
      launch(job);
    }
    while (finished_ < queued_) finish_oldest();
    return outcome_;
  }

 private:
  struct Batch {
    cudaEvent_t done;
    QueuedJob* job;
    std::uint64_t groups;
  };

  void launch(QueuedJob& job) {
    const Probe& probe = find_probe(job.kernel.data());
    for (std::uint64_t left = job.groups; left > 0;) {
      if (queued_ - finished_ == kBatchesAhead) finish_oldest();
      Batch& batch = batches_[queued_++ % kBatchesAhead];
      batch.job = &job;
      batch.groups = std::min(batch_groups(probe), left);
      left -= batch.groups;
      for (std::uint64_t i = 0; i < batch.groups; ++i) probe.queue_group(lanes_[&probe - kProbes]);
      check(cudaGetLastError());
      check(cudaEventRecord(batch.done, stream_));
    }
  }

  void finish_oldest() {
    const Batch& batch = batches_[finished_++ % kBatchesAhead];
    check(cudaEventSynchronize(batch.done));
    outcome_ = {outcome_.groups + batch.groups, Clock::now()};
    batch.job->finished_ns = outcome_.end.time_since_epoch().count();
  }

  cudaStream_t stream_;
  std::vector<Lane> lanes_;  // as kProbes
  std::array<Batch, kBatchesAhead> batches_{};
  size_t queued_ = 0;
  size_t finished_ = 0;
  Outcome outcome_;
};

class Peer {
 public:
  explicit Peer(QueueHead& queue) : queue_(queue) {}

  void prepare(const Order& order) {
    while (servers_.size() < order.streams) servers_.emplace_back();
  }

  Outcome run(const Order& order, Clock::time_point /*deadline*/) {
    const Clock::time_point start = Clock::now();
    std::vector<Outcome> outcomes(order.streams);
    std::vector<std::thread> threads;
    for (size_t i = 0; i < outcomes.size(); ++i) {
      threads.emplace_back([&, i] { outcomes[i] = servers_[i].serve(queue_, start); });
    }
    Outcome all{0, start};
    for (size_t i = 0; i < outcomes.size(); ++i) {
      threads[i].join();
      all = {all.groups + outcomes[i].groups, std::max(all.end, outcomes[i].end)};
    }
    return all;
  }

 private:
  QueueHead& queue_;
  std::deque<Server> servers_;
};

QueueHead& map_queue(const char* path) {
  const int file = ::open(path, O_RDWR);
  struct stat status {};
  if (file < 0 || ::fstat(file, &status) != 0) give_up("cannot open the queue");
  void* memory = ::mmap(nullptr, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) give_up("cannot map the queue");
  return *static_cast<QueueHead*>(memory);
}

}  // namespace
}  // namespace ct::bench

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fprintf(stderr, "bench_gpu_queue_peer is started by bench_gpu_schedule\n");
    return 2;
  }
  ct::bench::Peer peer(ct::bench::map_queue(argv[1]));
  ct::bench::serve_orders(peer);
  return 0;
}
