// Turns an invocation into Work, for one slot's thread.
#pragma once

#include <memory>
#include <vector>

#include "wire/call.hpp"
#include "worker/resources.hpp"

namespace ct::worker {

// Remembers what it looked up, so that a run of small calls takes no lock.
class Binder {
 public:
  Binder(Device& device, Resources& resources) : device_(device), resources_(resources) {}

  // Checks the invocation, and binds the slot to it until the next call.
  Result<ChunkLimits> bind(const wire::Invocation& invocation, Slot& slot);

  struct Found {
    const Work* work;                        // valid until the next call
    std::array<std::byte*, kMaxArgs> hosts;  // where each argument begins in host memory
  };

  // Only checks it.
  Result<Found> look_up(const wire::Invocation& invocation);

  // Lets go of kernels and arenas, which may have been dropped.
  void clear();

 private:
  struct KnownKernel {
    KernelId id;
    std::shared_ptr<Kernel> owner;
    LoadedKernel* loaded;
  };
  struct KnownArena {
    ArenaId id;
    std::shared_ptr<Arena> arena;
  };

  Result<void> fill_work(const wire::Invocation& invocation);
  Result<LoadedKernel*> kernel(KernelId id);
  Result<const Arena*> arena(ArenaId id);

  Device& device_;
  Resources& resources_;
  std::uint64_t drops_seen_ = 0;
  std::vector<KnownKernel> kernels_;
  std::vector<KnownArena> arenas_;
  Work work_{};
};

// What the client is told when a kernel calls COTENANT_FAIL.
Error refusal_of(const Completion& completion);

}  // namespace ct::worker
