// bench_gpu_peer KERNEL: a tenant that uses the CUDA runtime directly, with pinned transfers,
// launches queued ahead and, when ordered, several streams.
#include <algorithm>
#include <array>
#include <vector>

#include "peer_probes.cuh"
#include "protocol.hpp"

namespace ct::bench {
namespace {

constexpr size_t kBatchesAhead = 4;  // for each stream

class Peer {
 public:
  explicit Peer(const Probe& probe) : probe_(probe) {
    for (Batch& batch : batches_) {
      check(cudaEventCreateWithFlags(&batch.done, cudaEventDisableTiming));
    }
  }

  // A stream is made only once it is needed, so that it takes no hardware queue before that.
  void prepare(const Order& order) {
    while (lanes_.size() < order.streams) lanes_.push_back(make_lane(probe_, make_stream()));
  }

  Outcome run(const Order& order, Clock::time_point deadline) {
    const size_t ahead = kBatchesAhead * order.streams;
    std::uint64_t left = order.groups;
    size_t queued = 0;
    Outcome outcome{0, Clock::now()};
    for (size_t finished = 0; left > 0 || finished < queued; ++finished) {
      for (; left > 0 && queued - finished < ahead; ++queued) {
        const Lane& lane = lanes_[queued % order.streams];
        Batch& batch = batches_.at(queued % ahead);
        batch.groups = std::min(order.batch, left);
        left -= batch.groups;
        for (std::uint64_t i = 0; i < batch.groups; ++i) probe_.queue_group(lane);
        check(cudaGetLastError());
        check(cudaEventRecord(batch.done, lane.stream));
      }
      const Batch& oldest = batches_.at(finished % ahead);
      check(cudaEventSynchronize(oldest.done));
      outcome = {outcome.groups + oldest.groups, Clock::now()};
      if (outcome.end >= deadline) break;
    }
    check(cudaDeviceSynchronize());
    return outcome;
  }

 private:
  struct Batch {
    cudaEvent_t done;
    std::uint64_t groups;
  };

  const Probe& probe_;
  std::vector<Lane> lanes_;
  std::array<Batch, kBatchesAhead * kMaxStreams> batches_{};
};

}  // namespace
}  // namespace ct::bench

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fprintf(stderr, "bench_gpu_peer is started by bench_gpu_sharing\n");
    return 2;
  }
  ct::bench::Peer peer(ct::bench::find_probe(argv[1]));
  ct::bench::serve_orders(peer);
  return 0;
}
