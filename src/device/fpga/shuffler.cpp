#include "device/fpga/shuffler.hpp"

#include <bit>

namespace ct::fpga {
namespace {

// The kernel ID, and the number of the DMR or TMR group.
constexpr std::uint32_t kOnlyId = 1;

// A read takes two cycles at the very least. A pulse needs about ten to pass through the pipeline
// to a slot and show in its `ready`.
constexpr int kReadsToSettle = 16;

}  // namespace

Result<void> Shuffler::take_over() {
  Turn all = turn(0);
  CT_ASSIGN(slots_, all.slot_count());
  if (slots_ == 0 || slots_ > kMaxFabricSlots) {
    return fail(COTENANT_NOT_FOUND,
                "no shuffler answers: its count of slots reads {:#x}, not 1 to {}; check that the "
                "static design is loaded, and the address of the control window",
                slots_, kMaxFabricSlots);
  }
  CT_TRY(all.program_slots());
  return all.set_clocks(false);
}

Shuffler::Turn::Turn(Shuffler& shuffler, SlotMask addressed)
    : shuffler_(shuffler), addressed_(addressed) {
  const std::uint32_t ticket = shuffler_.next_ticket_++;
  for (auto serving = shuffler_.serving_.load(); serving != ticket; serving = shuffler_.serving_)
    shuffler_.serving_.wait(serving);
}

Shuffler::Turn::~Turn() {
  ++shuffler_.serving_;
  shuffler_.serving_.notify_all();
}

Result<void> Shuffler::Turn::set_clocks(bool running) {
  shuffler_.clocks_ = (shuffler_.clocks_ & ~addressed_) | (running ? addressed_ : 0);
  return write(control::kClocks, shuffler_.clocks_);
}

Result<void> Shuffler::Turn::write_register(std::uint32_t index, std::uint32_t value) {
  CT_ASSERT(index <= kHoldRegister);
  if (shuffler_.programmed_ != addressed_) CT_TRY(program_slots());
  return write(control::kernel_register(kOnlyId, index), value);
}

Result<std::uint32_t> Shuffler::Turn::read_register(std::uint32_t index) {
  CT_ASSERT(index <= kHoldRegister);
  if (shuffler_.programmed_ != addressed_) CT_TRY(program_slots());
  return read(control::kernel_register(kOnlyId, index));
}

Result<void> Shuffler::Turn::send(std::uint32_t first_word, std::span<const std::uint32_t> block) {
  CT_ASSERT(first_word + block.size() <= kMaxSlotWords);
  CT_TRY(set_up_transfer(block.size()));
  if (!block.empty())
    return lose_device_unless(shuffler_.dma_.send(data_offset(kOnlyId, first_word), block));
  // The command goes to the slots of the latest access, whichever ID it names.
  CT_TRY(read_register(0));
  return write(control::start(kOnlyId), 1);
}

Result<void> Shuffler::Turn::receive(std::uint32_t first_word, std::span<std::uint32_t> block) {
  CT_ASSERT(first_word + block.size() <= kMaxSlotWords);
  if (block.empty()) return {};
  CT_TRY(set_up_transfer(block.size()));
  return lose_device_unless(shuffler_.dma_.receive(data_offset(kOnlyId, first_word), block));
}

Result<void> Shuffler::Turn::reset() {
  CT_TRY(program_slots());
  CT_TRY(write(control::reset(kOnlyId), 1));
  shuffler_.programmed_.reset();
  for (int i = 0; i < kReadsToSettle; ++i) CT_TRY(slot_count());
  return {};
}

// A short run may begin and end between two reads, so a 0 cannot be waited for.
Result<void> Shuffler::Turn::outwait_stale_ready() {
  SlotMask maybe_stale = addressed_;
  for (int i = 0; i < kReadsToSettle && maybe_stale != 0; ++i) {
    CT_ASSIGN(const SlotMask high, ready());
    maybe_stale &= high;
  }
  return {};
}

Result<SlotMask> Shuffler::Turn::ready() {
  CT_ASSIGN(const SlotMask all, read(control::kReady));
  return all & addressed_;
}

Result<std::uint32_t> Shuffler::Turn::cycles(SlotIndex slot) { return read(control::cycles(slot)); }

Result<std::uint32_t> Shuffler::Turn::take_errors(SlotIndex slot) {
  return read(control::errors(slot, shuffler_.slots_));
}

Result<std::uint32_t> Shuffler::Turn::slot_count() { return read(control::kSlotCount); }

Result<std::uint32_t> Shuffler::Turn::read(std::uint32_t offset) {
  if (shuffler_.lost_) return fail(*shuffler_.lost_);
  Result<std::uint32_t> value = shuffler_.registers_.read(offset);
  if (!value) CT_TRY(lose_device_unless(fail(value.error())));
  return value;
}

Result<void> Shuffler::Turn::write(std::uint32_t offset, std::uint32_t value) {
  if (shuffler_.lost_) return fail(*shuffler_.lost_);
  return lose_device_unless(shuffler_.registers_.write(offset, value));
}

Result<void> Shuffler::Turn::write_nibbles(std::uint32_t offset, SlotMask slots) {
  std::uint64_t nibbles = 0;
  for (SlotIndex slot = 0; slot < kMaxFabricSlots; ++slot) {
    if ((slots & slot_mask(slot)) != 0) nibbles |= std::uint64_t{kOnlyId} << (4 * slot);
  }
  CT_TRY(write(offset, static_cast<std::uint32_t>(nibbles)));
  return write(offset + 4, static_cast<std::uint32_t>(nibbles >> 32U));
}

Result<void> Shuffler::Turn::program_slots() {
  const int members = std::popcount(addressed_);
  CT_TRY(write_nibbles(control::kIds, addressed_));
  CT_TRY(write_nibbles(control::kTmrGroups, members > 2 ? addressed_ : 0));
  CT_TRY(write_nibbles(control::kDmrGroups, members == 2 ? addressed_ : 0));
  shuffler_.programmed_ = addressed_;
  return {};
}

// All of it every time: only that makes the shuffler forget the slots of a reset, and only the read
// those of a reduction. The read also sees posted writes home before the DMA begins.
Result<void> Shuffler::Turn::set_up_transfer(std::size_t words) {
  CT_TRY(program_slots());
  CT_TRY(write(control::kBlockWords, static_cast<std::uint32_t>(words)));
  CT_TRY(slot_count());
  return {};
}

Result<void> Shuffler::Turn::lose_device_unless(Result<void> access) {
  if (access) return {};
  shuffler_.lost_ = Error{COTENANT_DEVICE_LOST,
                          fmt::format("the FPGA stopped answering: {}", access.error().message)};
  return fail(*shuffler_.lost_);
}

}  // namespace ct::fpga
