// bench_gpu_peer KERNEL: a tenant that uses the CUDA runtime directly, with pinned transfers,
// launches queued ahead and, when ordered, several streams.
#include <cuda_runtime.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "peer_kernels.cuh"
#include "protocol.hpp"

namespace ct::bench {
namespace {

constexpr int kBlocks = 1024;
constexpr int kThreads = 256;
constexpr size_t kMebi = size_t{1} << 20;
constexpr size_t kBatchesAhead = 4;  // for each stream

void check(cudaError_t code) {
  if (code == cudaSuccess) return;
  std::fprintf(stderr, "bench_gpu_peer: %s\n", cudaGetErrorString(code));
  std::exit(1);
}

// A stream with buffers of its own, as a slot has its own scratch.
struct Lane {
  cudaStream_t stream;
  float* a;
  float* b;
  float* out;
  float* host;
};

void round_trip(const Lane& lane, size_t n, int blocks) {
  const size_t bytes = n * sizeof(float);
  check(cudaMemcpyAsync(lane.a, lane.host, bytes, cudaMemcpyHostToDevice, lane.stream));
  scale<<<blocks, kThreads, 0, lane.stream>>>(lane.out, lane.a, n);
  check(cudaMemcpyAsync(lane.host + n, lane.out, bytes, cudaMemcpyDeviceToHost, lane.stream));
}

struct Probe {
  const char* name;
  size_t floats;  // in each buffer
  void (*queue_group)(const Lane&);
};

const Probe kProbes[] = {
    {"triad", 16 * kMebi,
     [](const Lane& lane) {
       triad<<<kBlocks, kThreads, 0, lane.stream>>>(reinterpret_cast<float4*>(lane.out),
                                                    reinterpret_cast<float4*>(lane.a),
                                                    reinterpret_cast<float4*>(lane.b), 4 * kMebi);
     }},
    {"gather", 64 * kMebi,
     [](const Lane& lane) {
       gather<<<kBlocks, kThreads, 0, lane.stream>>>(lane.out, lane.a, 64 * kMebi - 1, kMebi / 4,
                                                     16);
     }},
    {"chase", 2 * kMebi,
     [](const Lane& lane) {
       chase<<<16, 64, 0, lane.stream>>>(lane.out, lane.a, 2 * kMebi - 1, 1000);
     }},
    {"fma", kMebi / 2,
     [](const Lane& lane) {
       multiply_add<<<kBlocks, kThreads, 0, lane.stream>>>(lane.out, lane.a, kMebi / 2);
     }},
    {"stencil", 16 * kMebi,
     [](const Lane& lane) {
       stencil<<<kBlocks, kThreads, 0, lane.stream>>>(lane.out, lane.a, 4096);
     }},
    {"gemm", kMebi / 4,
     [](const Lane& lane) {
       gemm<<<dim3(32, 32), dim3(16, 16), 0, lane.stream>>>(lane.out, lane.a, lane.b, 512);
     }},
    {"upload", 2 * kMebi, [](const Lane& lane) { round_trip(lane, 2 * kMebi, kBlocks); }},
    {"tiny", 16384, [](const Lane& lane) { round_trip(lane, 16384, 16); }},
};

class Peer {
 public:
  explicit Peer(const Probe& probe) : probe_(probe) {
    for (Batch& batch : batches_) {
      check(cudaEventCreateWithFlags(&batch.done, cudaEventDisableTiming));
    }
  }

  // A stream is made only once it is needed, so that it takes no hardware queue before that.
  void prepare(const Order& order) {
    while (lanes_.size() < order.streams) lanes_.push_back(make_lane());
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

  Lane make_lane() const {
    Lane lane{};
    check(cudaStreamCreateWithFlags(&lane.stream, cudaStreamNonBlocking));
    for (float** buffer : {&lane.a, &lane.b, &lane.out}) {
      check(cudaMalloc(buffer, probe_.floats * sizeof(float)));
      fill<<<kBlocks, kThreads, 0, lane.stream>>>(*buffer, probe_.floats);
    }
    const size_t host_bytes = std::min(probe_.floats, 2 * kMebi) * sizeof(float);
    check(cudaMallocHost(&lane.host, 2 * host_bytes));
    check(cudaMemcpyAsync(lane.host, lane.a, host_bytes, cudaMemcpyDeviceToHost, lane.stream));
    probe_.queue_group(lane);
    check(cudaStreamSynchronize(lane.stream));
    return lane;
  }

  const Probe& probe_;
  std::vector<Lane> lanes_;
  std::array<Batch, kBatchesAhead * kMaxStreams> batches_{};
};

}  // namespace
}  // namespace ct::bench

int main(int argc, char** argv) {
  for (const auto& probe : ct::bench::kProbes) {
    if (argc != 2 || std::string(argv[1]) != probe.name) continue;
    ct::bench::Peer peer(probe);
    ct::bench::serve_orders(peer);
    return 0;
  }
  std::fprintf(stderr, "bench_gpu_peer is started by bench_gpu_sharing\n");
  return 2;
}
