// How the peers allocate for each probe, and queue one group of it.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "peer_kernels.cuh"

namespace ct::bench {

constexpr int kBlocks = 1024;
constexpr int kThreads = 256;
constexpr size_t kMebi = size_t{1} << 20;

[[noreturn]] inline void give_up(const char* reason) {
  std::fprintf(stderr, "peer: %s\n", reason);
  std::_Exit(1);
}

inline void check(cudaError_t code) {
  if (code != cudaSuccess) give_up(cudaGetErrorString(code));
}

// A stream with buffers of its own, as a slot has its own scratch.
struct Lane {
  cudaStream_t stream;
  float* a;
  float* b;
  float* out;
  float* host;
};

inline void round_trip(const Lane& lane, size_t n, int blocks) {
  const size_t bytes = n * sizeof(float);
  check(cudaMemcpyAsync(lane.a, lane.host, bytes, cudaMemcpyHostToDevice, lane.stream));
  scale<<<blocks, kThreads, 0, lane.stream>>>(lane.out, lane.a, n);
  check(cudaMemcpyAsync(lane.host + n, lane.out, bytes, cudaMemcpyDeviceToHost, lane.stream));
}

struct Probe {
  const char* name;
  struct {
    size_t a, b, out, host;
  } floats;
  void (*queue_group)(const Lane&);
};

inline const Probe kProbes[] = {
    {"triad",
     {16 * kMebi, 16 * kMebi, 16 * kMebi, 0},
     [](const Lane& lane) {
       triad<<<kBlocks, kThreads, 0, lane.stream>>>(reinterpret_cast<float4*>(lane.out),
                                                    reinterpret_cast<float4*>(lane.a),
                                                    reinterpret_cast<float4*>(lane.b), 4 * kMebi);
     }},
    {"gather",
     {64 * kMebi, 0, kMebi / 4, 0},
     [](const Lane& lane) {
       gather<<<kBlocks, kThreads, 0, lane.stream>>>(lane.out, lane.a, 64 * kMebi - 1, kMebi / 4,
                                                     16);
     }},
    {"cached",
     {2 * kMebi, 0, kMebi / 4, 0},
     [](const Lane& lane) {
       gather<<<kBlocks, kThreads, 0, lane.stream>>>(lane.out, lane.a, 2 * kMebi - 1, kMebi / 4,
                                                     32);
     }},
    {"chase",
     {2 * kMebi, 0, 1024, 0},
     [](const Lane& lane) {
       chase<<<16, 64, 0, lane.stream>>>(lane.out, lane.a, 2 * kMebi - 1, 1000);
     }},
    {"fma",
     {kMebi / 2, 0, kMebi / 2, 0},
     [](const Lane& lane) {
       multiply_add<<<kBlocks, kThreads, 0, lane.stream>>>(lane.out, lane.a, kMebi / 2);
     }},
    {"histogram",
     {0, 0, kMebi, 0},
     [](const Lane& lane) {
       histogram<<<kBlocks, kThreads, 0, lane.stream>>>(reinterpret_cast<unsigned*>(lane.out),
                                                        kMebi - 1, 4 * kMebi);
     }},
    {"stencil",
     {16 * kMebi, 0, 16 * kMebi, 0},
     [](const Lane& lane) {
       stencil<<<kBlocks, kThreads, 0, lane.stream>>>(lane.out, lane.a, 4096);
     }},
    {"gemm",
     {kMebi / 4, kMebi / 4, kMebi / 4, 0},
     [](const Lane& lane) {
       gemm<<<dim3(32, 32), dim3(16, 16), 0, lane.stream>>>(lane.out, lane.a, lane.b, 512);
     }},
    {"options",
     {4 * kMebi, 0, 4 * kMebi, 0},
     [](const Lane& lane) {
       options<<<kBlocks, kThreads, 0, lane.stream>>>(lane.out, lane.a, 4 * kMebi);
     }},
    {"upload",
     {2 * kMebi, 0, 2 * kMebi, 2 * kMebi},
     [](const Lane& lane) { round_trip(lane, 2 * kMebi, kBlocks); }},
    {"tiny", {16384, 0, 16384, 16384}, [](const Lane& lane) { round_trip(lane, 16384, 16); }},
};

inline const Probe& find_probe(std::string_view name) {
  for (const Probe& probe : kProbes) {
    if (name == probe.name) return probe;
  }
  give_up("there is no such probe");
}

inline cudaStream_t make_stream() {
  cudaStream_t stream{};
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

// Also runs a group, so that the kernel is loaded.
inline Lane make_lane(const Probe& probe, cudaStream_t stream) {
  const auto filled = [&](size_t floats) {
    float* buffer = nullptr;
    if (floats == 0) return buffer;
    check(cudaMalloc(&buffer, floats * sizeof(float)));
    fill<<<kBlocks, kThreads, 0, stream>>>(buffer, floats);
    return buffer;
  };
  Lane lane{stream, filled(probe.floats.a), filled(probe.floats.b), filled(probe.floats.out)};
  if (const size_t bytes = probe.floats.host * sizeof(float); bytes != 0) {
    check(cudaMallocHost(&lane.host, 2 * bytes));
    check(cudaMemcpyAsync(lane.host, lane.a, bytes, cudaMemcpyDeviceToHost, stream));
  }
  probe.queue_group(lane);
  check(cudaGetLastError());
  check(cudaStreamSynchronize(stream));
  return lane;
}

}  // namespace ct::bench
