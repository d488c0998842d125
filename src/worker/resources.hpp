// The kernels and arenas that the daemon has given this worker.
#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "device/device.hpp"
#include "os/memory.hpp"

namespace ct::worker {

struct Arena {
  os::Mapping mapping;
  std::unique_ptr<Memory> memory;
};

// Loaded by the first slot that runs it, so that a crash in its constructors has a job to blame.
class Kernel {
 public:
  explicit Kernel(KernelImage image) : image_(std::move(image)) {}
  Result<LoadedKernel*> load(Device& device);

 private:
  std::mutex mutex_;
  KernelImage image_;
  std::unique_ptr<LoadedKernel> loaded_;
};

// The main thread adds and drops; slot threads look up. What is dropped lives on while in use.
class Resources {
 public:
  explicit Resources(const std::atomic<std::uint64_t>& messages_sent) : sent_(messages_sent) {}

  void add(KernelId id, KernelImage image);
  // An arena that could not be attached fails the jobs that use it, with that error.
  void add(ArenaId id, Result<std::shared_ptr<Arena>> arena);
  void drop(KernelId id);
  void drop(ArenaId id);

  // Call after each message from the daemon, whatever it was.
  void count_message();

  // If it is missing, these wait for the messages that are still on their way.
  Result<std::shared_ptr<Kernel>> find(KernelId id);
  Result<std::shared_ptr<Arena>> find(ArenaId id);

  // These do not wait, so the main thread may call them.
  Result<std::shared_ptr<Kernel>> find_now(KernelId id);
  Result<std::shared_ptr<Arena>> find_now(ArenaId id);

  // Rises whenever something is dropped.
  std::uint64_t drops() const { return drops_.load(std::memory_order_relaxed); }

 private:
  template <typename Map>
  void await(const Map& map, typename Map::key_type id);
  template <typename Map>
  void drop_from(Map& map, typename Map::key_type id);

  const std::atomic<std::uint64_t>& sent_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::uint64_t received_ = 0;
  std::atomic<std::uint64_t> drops_{0};
  std::unordered_map<KernelId, std::shared_ptr<Kernel>> kernels_;
  std::unordered_map<ArenaId, Result<std::shared_ptr<Arena>>> arenas_;
};

}  // namespace ct::worker
