// A stand-in for the ARTICo³ shuffler, with every hazard that docs/fpga.md lists. It follows their
// description, and not the shuffler's source. It serves one thread at a time.
#pragma once

#include <array>
#include <set>
#include <string>

#include "core/result.hpp"
#include "fpga/contract.hpp"
#include "tests/fake_shuffler/slot.hpp"

namespace ct::fake_shuffler {

class FakeShuffler {
 public:
  explicit FakeShuffler(std::uint32_t slots) : slots_(slots), errors_(slots) {}

  std::uint32_t read(std::uint32_t offset);
  void write(std::uint32_t offset, std::uint32_t value);

  // Like the Linux driver, these refuse what lies beyond the window.
  Result<void> send(std::uint32_t offset, std::span<const std::uint32_t> words);
  Result<void> receive(std::uint32_t offset, std::span<std::uint32_t> words);

  // Lets time pass until some `ready` changes, or for `most` cycles.
  void idle(std::uint64_t most);

  FakeSlot& slot(SlotIndex index) { return slots_.at(index); }
  std::uint64_t cycle() const { return cycle_; }
  std::uint64_t interrupts() const { return interrupts_; }

  // The hazards that were met, by name, whether or not they did harm.
  const std::set<std::string>& tripped() const { return tripped_; }

 private:
  using Group = std::vector<SlotIndex>;  // a logical accelerator
  using Groups = std::vector<Group>;

  struct Transfer {
    Groups groups;
    std::uint32_t first_word;
    std::uint32_t block;
    std::uint64_t moved = 0;
  };

  std::uint32_t& own(std::uint32_t offset) { return registers_[offset / 4]; }
  std::uint32_t nibble(std::uint32_t offset, SlotIndex slot);
  Groups groups_of(std::uint32_t id);
  std::uint32_t read_own(std::uint32_t offset);
  std::uint32_t reduce(std::uint32_t code);
  std::uint32_t ready_bits();
  bool is_clocked(SlotIndex slot);
  void for_each(const Group& group, const std::function<void(FakeSlot&)>& act);
  std::uint32_t vote(const Group& group, const std::function<std::uint32_t(FakeSlot&)>& ask);
  Result<void> transfer(
      std::uint32_t offset, std::size_t count,
      const std::function<void(const Group&, std::uint32_t word, bool last)>& move);
  void advance(std::uint64_t cycles);

  std::vector<FakeSlot> slots_;
  Words errors_;
  std::array<std::uint32_t, 10> registers_{};
  Groups last_addressed_;  // which a start by command goes to
  std::optional<Groups> after_reduction_;
  std::optional<Groups> after_reset_;
  std::optional<Transfer> unfinished_;
  std::uint64_t cycle_ = 0;
  std::uint64_t interrupts_ = 0;
  std::uint32_t ready_seen_ = 0;
  std::set<std::string> tripped_;
};

}  // namespace ct::fake_shuffler
