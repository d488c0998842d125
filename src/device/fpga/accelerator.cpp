#include "device/fpga/accelerator.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "os/clock.hpp"

namespace ct::fpga {
namespace {

// The interrupt is a pulse that nothing latches, so `ready` is read this often without one too.
constexpr Nanos kLongestWait = std::chrono::milliseconds(1);

// Adds its lifetime to a total.
class Stopwatch {
 public:
  explicit Stopwatch(Nanos& total) : total_(total), begin_(os::now()) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() { total_ += os::now() - begin_; }

 private:
  Nanos& total_;
  Nanos begin_;
};

Result<void> write_all(Shuffler::Turn& bus, std::span<const RegisterValue> registers) {
  for (const auto& [index, value] : registers) CT_TRY(bus.write_register(index, value));
  return {};
}

}  // namespace

Accelerator::Accelerator(Residency& residency, std::span<const SlotIndex> members,
                         std::shared_ptr<Program> program)
    : residency_(residency), members_(members), program_(std::move(program)) {
  for (const SlotIndex slot : members_) mask_ |= slot_mask(slot);
  for (SlotIndex slot = 0; slot < kMaxFabricSlots; ++slot) {
    if ((mask_ & slot_mask(slot)) != 0) claims_.push_back(residency_.claim(slot));
  }
  begin_ = os::now();
}

// A failure has lost the device, which the next access reports.
Accelerator::~Accelerator() { static_cast<void>(turn().set_clocks(false)); }

Result<SlotMask> Accelerator::make_resident() {
  CT_TRY(turn().set_clocks(true));
  SlotMask had_it = 0;
  for (const SlotIndex slot : members_) {
    if (residency_.state(slot).resident == program_) {
      had_it |= slot_mask(slot);
    } else {
      CT_TRY(residency_.load(slot, program_));
    }
  }
  if (members_.size() > 1) {
    Shuffler::Turn bus = turn();
    for (const SlotIndex slot : members_) CT_TRY(bus.take_errors(slot));
  }
  return had_it;
}

bool Accelerator::is_occupied_by(const Occupant& occupant) const {
  return occupant != Occupant{} && std::ranges::all_of(members_, [&](SlotIndex slot) {
           return residency_.state(slot).occupant == occupant;
         });
}

void Accelerator::set_occupant(const Occupant& occupant) {
  for (const SlotIndex slot : members_) residency_.state(slot).occupant = occupant;
}

Result<void> Accelerator::reset() { return turn().reset(); }

Result<void> Accelerator::overwrite(std::span<const std::uint32_t> memory, WordRange next_block) {
  const Stopwatch timed(inbound_);
  Shuffler::Turn bus = turn();
  CT_TRY(bus.reset());
  if (next_block.count == memory.size()) return {};
  if (!program_->design().has_hold) {
    Words harmless(memory.begin(), memory.end());
    std::ranges::fill(next_block.of(harmless), 0);
    CT_TRY(bus.send(0, harmless));
    CT_TRY(bus.outwait_stale_ready());  // or the start might overtake the reset
    return bus.reset();
  }
  CT_TRY(bus.write_register(kHoldRegister, 1));
  if (next_block.first > 0) CT_TRY(bus.send(0, memory.first(next_block.first)));
  if (next_block.end() < memory.size())
    CT_TRY(bus.send(next_block.end(), memory.subspan(next_block.end())));
  CT_TRY(bus.read_register(kHoldRegister));  // follows the block's start pulse through the pipeline
  return bus.write_register(kHoldRegister, 0);
}

Result<void> Accelerator::restore_values(std::uint32_t values) {
  if (!program_->design().has_hold) return {};
  return turn().write_register(kHoldRegister, values << 1U);
}

Result<void> Accelerator::write_registers(std::span<const RegisterValue> registers) {
  const Stopwatch timed(inbound_);
  Shuffler::Turn bus = turn();
  return write_all(bus, registers);
}

// Members are asked one by one, as the contract does not say that the voter counts registers.
Result<std::uint32_t> Accelerator::read_register(std::uint32_t index) {
  const Stopwatch timed(outbound_);
  Shuffler::Turn bus = turn();
  std::array<std::uint32_t, kMaxRedundancy> words{};
  for (std::size_t member = 0; member < members_.size(); ++member) {
    bus.address(slot_mask(members_[member]));
    CT_ASSIGN(words[member], bus.read_register(index));
  }
  return vote(words);
}

Result<std::uint32_t> Accelerator::run(std::span<const RegisterValue> registers,
                                       std::uint32_t first_word,
                                       std::span<const std::uint32_t> block) {
  {
    const Stopwatch timed(inbound_);
    Shuffler::Turn bus = turn();
    CT_TRY(write_all(bus, registers));
    CT_TRY(bus.send(first_word, block));
    CT_TRY(bus.outwait_stale_ready());
  }
  const Nanos deadline = residency_.fabric().now() + residency_.fabric().info().hang_timeout;
  Registers& interrupts = residency_.fabric().registers();
  const SlotState& state = residency_.state(leader());
  while (true) {
    // Both are sampled before `ready`, so that no interrupt is missed and no late look is a hang.
    const std::uint64_t seen = interrupts.interrupts();
    const Nanos left = deadline - residency_.fabric().now();
    {
      Shuffler::Turn bus = turn();
      if (state.abandoned_claim == state.claims) return fail(give_up(bus));
      CT_ASSIGN(const SlotMask ready, bus.ready());
      if (ready == mask_) return count_run(bus);
      if (left <= Nanos(0)) return fail(recover(bus, mask_ & ~ready));
    }
    interrupts.await_interrupt(seen, std::min(left, kLongestWait));
  }
}

Result<std::uint32_t> Accelerator::count_run(Shuffler::Turn& bus) {
  CT_ASSIGN(const std::uint32_t cycles, bus.cycles(leader()));
  for (const SlotIndex slot : members_) {
    SlotState& state = residency_.state(slot);
    state.hung_last_time = false;
    ++state.counters.runs;
    state.counters.cycles += cycles;
  }
  return cycles;
}

// `ready` is 0 after a reset as in a hang, so only the next run shows whether the reset has helped.
Error Accelerator::recover(Shuffler::Turn& bus, SlotMask hung) {
  set_occupant({});
  bus.address(hung);
  if (const Result<void> done = bus.reset(); !done) return done.error();
  bool reloads = false;
  for (const SlotIndex slot : members_) {
    if ((hung & slot_mask(slot)) == 0) continue;
    SlotState& state = residency_.state(slot);
    ++state.counters.resets;
    if (std::exchange(state.hung_last_time, true)) {
      state.forget_design();
      reloads = true;
    }
  }
  return {COTENANT_TIMEOUT,
          fmt::format("FPGA slot {} did not finish a run within {:g} ms, and was reset{}; check "
                      "that the kernel raises `ready`, or make its groups smaller",
                      std::countr_zero(hung), to_millis(residency_.fabric().info().hang_timeout),
                      reloads ? " again, so its design will be loaded anew" : "")};
}

// It may have hung in a way that no reset mends, so the next job loads its design anew.
Error Accelerator::give_up(Shuffler::Turn& bus) {
  for (const SlotIndex slot : members_) residency_.state(slot).forget_design();
  if (const Result<void> done = bus.reset(); !done) return done.error();
  return {COTENANT_TIMEOUT, fmt::format("the run in FPGA slot {} was abandoned", leader())};
}

Result<void> Accelerator::receive(std::uint32_t first_word, std::span<std::uint32_t> block) {
  if (block.empty()) return {};
  const Stopwatch timed(outbound_);
  Shuffler::Turn bus = turn();
  CT_TRY(bus.receive(first_word, block));
  if (members_.size() == 1) return {};
  std::array<std::uint32_t, kMaxRedundancy> errors{};
  for (std::size_t member = 0; member < members_.size(); ++member) {
    CT_ASSIGN(errors[member], bus.take_errors(members_[member]));
  }
  // The counters cannot tell three upsets in different words from one word with three values.
  if (std::ranges::count(errors, 0U) == 0) return vote_again(bus, first_word, block);
  for (std::size_t member = 0; member < members_.size(); ++member) {
    count_mismatches(member, errors[member]);
    disputed_ |= members_.size() == 2 && errors[member] != 0;
  }
  return {};
}

Result<void> Accelerator::vote_again(Shuffler::Turn& bus, std::uint32_t first_word,
                                     std::span<std::uint32_t> block) {
  std::array<Words, kMaxRedundancy> copies;
  for (std::size_t member = 0; member < copies.size(); ++member) {
    copies[member].resize(block.size());
    bus.address(slot_mask(members_[member]));
    CT_TRY(bus.receive(first_word, copies[member]));
  }
  for (std::size_t i = 0; i < block.size(); ++i)
    block[i] = vote({copies[0][i], copies[1][i], copies[2][i]});
  return {};
}

std::uint32_t Accelerator::vote(const std::array<std::uint32_t, kMaxRedundancy>& words) {
  const auto votes = std::span(words).first(members_.size());
  const auto majority = std::ranges::find_if(votes, [&](std::uint32_t word) {
    return 2 * std::ranges::count(votes, word) > std::ssize(votes);
  });
  const bool settled = majority != votes.end();
  for (std::size_t member = 0; member < votes.size(); ++member)
    count_mismatches(member, settled && votes[member] == *majority ? 0 : 1);
  disputed_ |= !settled;
  return settled ? *majority : votes.back();
}

void Accelerator::count_mismatches(std::size_t member, std::uint32_t words) {
  mismatches_[member] += words;
  residency_.state(members_[member]).counters.mismatches += words;
}

bool Accelerator::members_differed() const {
  return std::ranges::any_of(mismatches_, [](std::uint32_t words) { return words != 0; });
}

Completion Accelerator::completion() const {
  const Nanos end = std::max(os::now(), begin_ + Nanos(1));
  const auto share = [&](Nanos part) {
    return static_cast<float>(to_seconds(part) / to_seconds(end - begin_));
  };
  return {.begin = begin_,
          .end = end,
          .inbound = share(inbound_),
          .outbound = share(outbound_),
          .mismatches = mismatches_,
          .disputed = disputed_};
}

}  // namespace ct::fpga
