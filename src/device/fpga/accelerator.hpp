// One slot, or two or three that vote, held for as long as a bind or a chunk takes.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "device/fpga/residency.hpp"

namespace ct::fpga {

// Words of local memory.
struct WordRange {
  std::uint32_t first = 0;
  std::uint32_t count = 0;

  std::uint32_t end() const { return first + count; }

  template <typename Container>
  auto of(Container& memory) const {
    return std::span(memory).subspan(first, count);
  }
};

struct RegisterValue {
  std::uint32_t index;
  std::uint32_t value;
};

// The slots' clocks run only while it lives.
class Accelerator {
 public:
  // `members` are distinct slots of the device, the leader first.
  Accelerator(Residency& residency, std::span<const SlotIndex> members,
              std::shared_ptr<Program> program);
  Accelerator(const Accelerator&) = delete;
  Accelerator& operator=(const Accelerator&) = delete;
  ~Accelerator();

  // Loads the slots that lack the design. It comes first. Returns the slots that had it.
  Result<SlotMask> make_resident();

  SlotIndex leader() const { return members_.front(); }

  bool is_occupied_by(const Occupant& occupant) const;
  void set_occupant(const Occupant& occupant);

  Result<void> reset();

  // Resets the slots and leaves nothing in their banks but `memory`, apart from `next_block`, which
  // the next run must send.
  //
  // A design without a hold register starts at the end of this block as of any other. That run is
  // stopped within microseconds, and finds zeros in `next_block` and in its registers.
  Result<void> overwrite(std::span<const std::uint32_t> memory, WordRange next_block);

  // What the kernel's `values` counts on from. Only a design with a hold register takes it.
  Result<void> restore_values(std::uint32_t values);

  Result<void> write_registers(std::span<const RegisterValue> registers);
  Result<std::uint32_t> read_register(std::uint32_t index);

  // Writes the registers, sends the block, and waits for the run that it starts. Returns its
  // cycles. COTENANT_TIMEOUT: it hung or was abandoned, and has been reset.
  Result<std::uint32_t> run(std::span<const RegisterValue> registers, std::uint32_t first_word,
                            std::span<const std::uint32_t> block);

  Result<void> receive(std::uint32_t first_word, std::span<std::uint32_t> block);

  bool members_differed() const;
  bool is_disputed() const { return disputed_; }

  // All but its groups and status.
  Completion completion() const;

 private:
  Shuffler::Turn turn() { return residency_.shuffler().turn(mask_); }
  Result<std::uint32_t> count_run(Shuffler::Turn& bus);
  Error recover(Shuffler::Turn& bus, SlotMask hung);
  Error give_up(Shuffler::Turn& bus);
  Result<void> vote_again(Shuffler::Turn& bus, std::uint32_t first_word,
                          std::span<std::uint32_t> block);
  std::uint32_t vote(const std::array<std::uint32_t, kMaxRedundancy>& words);
  void count_mismatches(std::size_t member, std::uint32_t words);

  Residency& residency_;
  std::span<const SlotIndex> members_;
  std::shared_ptr<Program> program_;
  SlotMask mask_ = 0;
  std::vector<std::unique_lock<std::mutex>> claims_;

  Nanos begin_{};
  Nanos inbound_{};
  Nanos outbound_{};
  std::array<std::uint32_t, kMaxRedundancy> mismatches_{};
  bool disputed_ = false;
};

}  // namespace ct::fpga
