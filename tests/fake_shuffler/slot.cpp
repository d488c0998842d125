#include "tests/fake_shuffler/slot.hpp"

#include <algorithm>
#include <utility>

#include "fpga/contract.hpp"

namespace ct::fake_shuffler {
namespace {

constexpr std::uint64_t kForever = UINT64_MAX / 2;

// A run that is reset within this many cycles was only the driver's way to write the banks.
constexpr std::uint64_t kAbortedWithin = 100;

}  // namespace

void FakeSlot::configure(const fpga::Design& design, Kernel kernel, Rng& rng) {
  reset();
  kernel_ = std::move(kernel);
  bank_words_ = design.bank_words;
  has_hold_ = design.has_hold;
  memory_.resize(design.words());
  registers_.resize(design.registers.size());
  for (Words* words : {&memory_, &registers_})
    std::ranges::generate(*words, [&] { return static_cast<std::uint32_t>(rng.next()); });
}

std::uint32_t FakeSlot::read_memory(std::uint32_t word) {
  if (upset_ && upset_->is_due) {
    memory_.at(upset_->word) ^= upset_->bits;
    upset_.reset();
  }
  values_ = 0;
  return word < memory_.size() ? memory_[word] : 0;
}

void FakeSlot::write_memory(std::uint32_t word, std::uint32_t value) {
  if (!held_) ++values_;
  if (word < memory_.size()) memory_[word] = value;
}

std::uint32_t FakeSlot::read_register(std::uint32_t index) const {
  if (registers_.empty()) return 0xDEADBEEF;
  return index < registers_.size() ? registers_[index] : 0;
}

void FakeSlot::write_register(std::uint32_t index, std::uint32_t value) {
  if (index < registers_.size()) registers_[index] = value;
  if (!has_hold_ || index != fpga::kHoldRegister) return;
  held_ = (value & 1U) != 0;
  if (!held_) values_ = value >> 1U;
}

void FakeSlot::start() {
  if (!kernel_ || held_) return;
  ++starts_;
  cycles_ = 0;
  run_ = Run{memory_, registers_, 0};
  run_->length = kStaleCycles + kernel_({run_->memory, bank_words_, run_->registers, values_});
  if (hangs_) run_->length = kForever;
}

void FakeSlot::reset() {
  if (run_ && run_->elapsed > kAbortedWithin) hangs_ = false;
  if (upset_) upset_->is_due = false;
  run_.reset();
  std::ranges::fill(registers_, 0);
  values_ = 0;
  held_ = false;
  ready_ = false;
}

void FakeSlot::advance(std::uint64_t cycles) {
  if (!run_) return;
  run_->elapsed = std::min(run_->elapsed + cycles, run_->length);
  if (run_->elapsed >= kStaleCycles) ready_ = false;
  if (run_->elapsed == run_->length) finish();
}

void FakeSlot::finish() {
  memory_ = std::move(run_->memory);
  registers_ = std::move(run_->registers);
  cycles_ = static_cast<std::uint32_t>(run_->length);
  run_.reset();
  ready_ = true;
  if (upset_) upset_->is_due = true;
}

std::optional<std::uint64_t> FakeSlot::cycles_to_change() const {
  if (!run_) return std::nullopt;
  return (ready_ ? kStaleCycles : run_->length) - run_->elapsed;
}

}  // namespace ct::fake_shuffler
