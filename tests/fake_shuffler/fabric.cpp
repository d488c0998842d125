#include "tests/fake_shuffler/fabric.hpp"

#include <gmock/gmock.h>

#include "tests/fake_shuffler/kernels.hpp"

namespace ct::fake_shuffler {
namespace {

constexpr Nanos kCycle(10);

struct StagedDesign final : fpga::Reconfiguration::Staged {
  fpga::Design design;
  Kernel kernel;
};

}  // namespace

FakeFabric::~FakeFabric() { EXPECT_THAT(shuffler_.tripped(), testing::IsEmpty()); }

Nanos FakeFabric::now() {
  const std::lock_guard lock(mutex_);
  return kCycle * shuffler_.cycle();
}

Result<std::uint32_t> FakeFabric::read(std::uint32_t offset) {
  const std::lock_guard lock(mutex_);
  return shuffler_.read(offset);
}

Result<void> FakeFabric::write(std::uint32_t offset, std::uint32_t value) {
  const std::lock_guard lock(mutex_);
  shuffler_.write(offset, value);
  return {};
}

std::uint64_t FakeFabric::interrupts() {
  const std::lock_guard lock(mutex_);
  return loses_interrupts ? 0 : shuffler_.interrupts();
}

void FakeFabric::await_interrupt(std::uint64_t seen, Nanos timeout) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t end = shuffler_.cycle() + timeout / kCycle;
  while (shuffler_.cycle() < end && (loses_interrupts || shuffler_.interrupts() == seen))
    shuffler_.idle(end - shuffler_.cycle());
}

Result<void> FakeFabric::send(std::uint32_t offset, std::span<const std::uint32_t> words) {
  if (before_send) before_send();
  const std::lock_guard lock(mutex_);
  words_sent += words.size();
  if (sends_until_failure-- != 0) return shuffler_.send(offset, words);
  CT_TRY(shuffler_.send(offset, words.first(words.size() / 2)));
  return fail(COTENANT_SYSTEM, "the DMA engine timed out");
}

Result<void> FakeFabric::receive(std::uint32_t offset, std::span<std::uint32_t> words) {
  const std::lock_guard lock(mutex_);
  return shuffler_.receive(offset, words);
}

Result<std::unique_ptr<fpga::Reconfiguration::Staged>> FakeFabric::stage(const fpga::Design& design,
                                                                         SlotIndex slot) {
  const auto found = design.bitstreams.find(slot);
  if (found == design.bitstreams.end())
    return fail(COTENANT_NOT_FOUND, "'{}' has no bitstream for slot {}", design.name, slot);
  auto staged = std::make_unique<StagedDesign>();
  staged->design = design;
  staged->kernel = kernel_named(found->second);
  return staged;
}

Result<void> FakeFabric::load(SlotIndex slot, const Staged& staged) {
  const std::lock_guard lock(mutex_);
  if (loads_fail) {
    shuffler_.slot(slot) = {};
    return fail(COTENANT_KERNEL_FAILED, "reconfig CRC error");
  }
  const auto& loading = static_cast<const StagedDesign&>(staged);
  shuffler_.slot(slot).configure(loading.design, loading.kernel, rng_);
  return {};
}

void FakeFabric::upset(SlotIndex slot, std::uint32_t word, std::uint32_t bits) {
  const std::lock_guard lock(mutex_);
  shuffler_.slot(slot).upset(word, bits);
}

void FakeFabric::hang(SlotIndex slot) {
  const std::lock_guard lock(mutex_);
  shuffler_.slot(slot).hang();
}

}  // namespace ct::fake_shuffler
