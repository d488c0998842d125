#include "device/fpga/slot.hpp"

#include <algorithm>

#include "device/fpga/call.hpp"

namespace ct::fpga {
namespace {

// Runs each chunk inside `start`. A slot has one set of banks, so there is nothing to overlap.
class FpgaSlot final : public Slot {
 public:
  FpgaSlot(Residency& residency, SlotIndex index) : residency_(residency), members_{index} {}

  Result<ChunkLimits> bind(const Work& work) override {
    work_ = &work;
    CT_TRY(enlist(work.followers));
    CT_ASSIGN(call_, make_call(work));
    Accelerator accelerator(residency_, members_, program_of(*work.kernel));
    CT_ASSIGN(const SlotMask had_it, accelerator.make_resident());
    for (const SlotIndex slot : members_) {
      if ((had_it & slot_mask(slot)) != 0) ++residency_.state(slot).counters.skipped_loads;
    }
    CT_TRY(call_->prepare(accelerator));
    return call_->limits();
  }

  Result<void> start(GroupRange groups) override {
    Accelerator accelerator(residency_, members_, program_of(*work_->kernel));
    CT_TRY(accelerator.make_resident());
    CT_ASSIGN(const std::int32_t status, call_->run(accelerator, groups));
    completion_ = accelerator.completion();
    completion_.groups = groups;
    completion_.status = status;
    return {};
  }

  Result<Completion> reap() override { return completion_; }

 private:
  Result<void> enlist(std::span<const SlotIndex> followers) {
    members_.resize(1);
    if (followers.size() >= kMaxRedundancy)
      return fail(COTENANT_LIMIT, "at most {} slots can vote", kMaxRedundancy);
    for (const SlotIndex slot : followers) {
      CT_TRY(residency_.check_slot(slot));
      if (std::ranges::count(members_, slot) != 0)
        return fail(COTENANT_INVALID, "FPGA slot {} cannot vote twice", slot);
      members_.push_back(slot);
    }
    return {};
  }

  Result<std::unique_ptr<Call>> make_call(const Work& work) {
    const Convention convention = program_of(*work.kernel)->design().convention;
    if (convention == Convention::native) return native_call(work, residency_.new_binding());
    if (convention == Convention::artico3) return artico3_call(work);
    return fail(COTENANT_INVALID, "it takes frames and runs no jobs; use `cotenant stream`");
  }

  Residency& residency_;
  std::vector<SlotIndex> members_;  // this slot, then its followers
  const Work* work_ = nullptr;
  std::unique_ptr<Call> call_;
  Completion completion_;
};

}  // namespace

Result<std::unique_ptr<Slot>> open_slot(Residency& residency, SlotIndex index) {
  CT_TRY(residency.check_slot(index));
  return std::make_unique<FpgaSlot>(residency, index);
}

}  // namespace ct::fpga
