#include <sched.h>

#include "device/cpu/cpu.hpp"
#include "device/cpu/cpu_kernel.hpp"
#include "os/clock.hpp"

namespace ct::cpu {
namespace {

// A chunk cannot be interrupted, and is sized by the groups before it, which may have been quicker.
constexpr std::uint64_t kMaxChunkGroups = 16384;

struct HostMemory final : Memory {
  explicit HostMemory(std::byte* start) : base(start) {}
  Result<void> upload() override { return {}; }
  Result<void> download() override { return {}; }

  std::byte* base;
};

// Runs each chunk inside `start`, on the thread that is pinned to the slot's core.
class CpuSlot final : public Slot {
 public:
  explicit CpuSlot(SlotIndex index) : index_(index) {}

  Result<ChunkLimits> bind(const Work& work) override {
    auto& kernel = static_cast<CpuKernel&>(*work.kernel);
    work_ = &work;
    entry_ = kernel.entry();
    arg_count_ = kernel.declaration().signature.parameters.size();
    completion_.status = 0;
    group_.groups = work.layout.whole_groups();
    group_.status = &completion_.status;
    CT_TRY(kernel.provide_scratch(index_, group_));
    return ChunkLimits{.max_groups = kMaxChunkGroups};
  }

  Result<void> start(GroupRange groups) override {
    completion_ = {.groups = groups, .begin = os::now()};
    for (auto index = groups.first; index < groups.end() && completion_.status == 0; ++index) {
      point_at(index);
      entry_(&group_);
    }
    completion_.end = os::now();
    return {};
  }

  Result<Completion> reap() override { return completion_; }

 private:
  void point_at(std::uint64_t index) {
    group_.index = work_->layout.around.before + index;
    const bool last = group_.index + 1 == group_.groups;
    for (std::size_t i = 0; i < arg_count_; ++i) {
      const Binding& binding = work_->args[i];
      const ArgLayout& layout = work_->layout.args[i];
      std::byte* base = static_cast<HostMemory*>(binding.memory)->base;
      group_.args[i] = {base + (binding.offset + index * layout.stride),
                        last ? layout.last_count : layout.count};
    }
  }

  SlotIndex index_;
  const Work* work_ = nullptr;
  cotenant_entry entry_ = nullptr;
  std::size_t arg_count_ = 0;
  cotenant_group group_{};
  Completion completion_;
};

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(std::vector<int> cpus)
      : cpus_(std::move(cpus)),
        info_{DeviceKind::cpu, static_cast<std::uint32_t>(cpus_.size()), "CPU", "a pinned thread"} {
  }

  const DeviceInfo& info() const override { return info_; }

  Result<std::unique_ptr<LoadedKernel>> load(const KernelImage& image) override {
    return CpuKernel::load(image, cpus_.size());
  }

  Result<std::unique_ptr<Memory>> attach(std::span<std::byte> memory,
                                         Residence /*residence*/) override {
    return std::make_unique<HostMemory>(memory.data());
  }

  Result<std::unique_ptr<Slot>> open(SlotIndex slot) override {
    if (slot >= cpus_.size()) return fail(COTENANT_INVALID, "there is no CPU slot {}", slot);
    CT_TRY(pin_this_thread(cpus_[slot]));
    return std::make_unique<CpuSlot>(slot);
  }

 private:
  std::vector<int> cpus_;
  DeviceInfo info_;
};

}  // namespace

Result<void> pin_this_thread(int cpu) {
  const auto index = static_cast<std::size_t>(cpu);
  std::vector<cpu_set_t> set(index / CPU_SETSIZE + 1);
  const std::size_t bytes = set.size() * sizeof(cpu_set_t);
  CPU_SET_S(index, bytes, set.data());
  if (::sched_setaffinity(0, bytes, set.data()) == 0) return {};
  return fail(COTENANT_SYSTEM,
              "processor {} is no longer ours to use; restart the daemon to find the ones that are",
              cpu);
}

std::unique_ptr<Device> open_device(std::vector<int> cpus) {
  return std::make_unique<CpuDevice>(std::move(cpus));
}

}  // namespace ct::cpu
