// Keeps each slot of a device busy with a chosen kernel, in chunks sized and queued as a worker's.
#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "device/device.hpp"
#include "os/memory.hpp"
#include "replay/material.hpp"

namespace ct::bench {

// For each slot, the index of its kernel. Empty: the slot idles.
using Seating = std::vector<std::optional<std::size_t>>;

class MixRunner {
 public:
  // Runs every one of the built-in `kernels` on every slot, so that nothing is allocated later.
  static Result<std::unique_ptr<MixRunner>> open(Device& device,
                                                 std::span<const std::string> kernels);
  ~MixRunner();

  void start(const Seating& seating);

  // Gives each slot's groups per second since `from`, transfers and gaps between chunks included,
  // and 0 for an idle one. A wrong output is an error.
  Result<std::vector<double>> stop(Nanos from);

 private:
  // One kernel's arguments on one slot.
  struct Job {
    os::Mapping host;
    std::unique_ptr<Memory> memory;
    Work work{};
  };

  struct Seat {
    std::vector<Job> jobs;  // by kernel
    std::optional<std::size_t> wanted;
    std::vector<Completion> chunks;
    Result<void> outcome;
    std::jthread thread;
  };

  Result<Job> make_job(Device& device, std::size_t kernel) const;
  void serve(Device& device, SlotIndex index);
  Result<void> keep_busy(Slot& slot, Seat& seat, std::size_t kernel) const;
  Result<void> halt();

  std::vector<replay::Material> materials_;
  std::vector<std::unique_ptr<LoadedKernel>> kernels_;
  std::atomic<bool> running_ = false;
  std::mutex mutex_;  // guards `closing_`, and each seat's `wanted`
  std::condition_variable changed_;
  bool closing_ = false;
  std::vector<Seat> seats_;
};

}  // namespace ct::bench
