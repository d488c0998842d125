// A board with the fake shuffler. A bitstream is the name of one of kernels.hpp.
#pragma once

#include <atomic>
#include <mutex>

#include "fpga/fabric.hpp"
#include "tests/fake_shuffler/shuffler.hpp"

namespace ct::fake_shuffler {

// Its destruction fails the test if a hazard was tripped.
class FakeFabric final : public fpga::Fabric,
                         private fpga::Registers,
                         private fpga::Dma,
                         private fpga::Reconfiguration,
                         private fpga::Faults {
 public:
  explicit FakeFabric(std::uint32_t slots) : shuffler_(slots) {}
  ~FakeFabric() override;

  const fpga::FabricInfo& info() const override { return info_; }
  fpga::Registers& registers() override { return *this; }
  fpga::Dma& dma() override { return *this; }
  fpga::Reconfiguration& reconfiguration() override { return *this; }
  fpga::Faults* faults() override { return this; }
  Nanos now() override;

  // Only while no other thread uses it.
  FakeShuffler& shuffler() { return shuffler_; }

  std::atomic<bool> loads_fail = false;
  std::atomic<bool> loses_interrupts = false;
  std::atomic<std::int64_t> sends_until_failure = -1;  // never, while it is negative
  std::atomic<std::uint64_t> words_sent = 0;
  std::function<void()> before_send;

 private:
  Result<std::uint32_t> read(std::uint32_t offset) override;
  Result<void> write(std::uint32_t offset, std::uint32_t value) override;
  std::uint64_t interrupts() override;
  void await_interrupt(std::uint64_t seen, Nanos timeout) override;
  Result<void> send(std::uint32_t offset, std::span<const std::uint32_t> words) override;
  Result<void> receive(std::uint32_t offset, std::span<std::uint32_t> words) override;
  Result<std::unique_ptr<Staged>> stage(const fpga::Design& design, SlotIndex slot) override;
  Result<void> load(SlotIndex slot, const Staged& staged) override;
  void upset(SlotIndex slot, std::uint32_t word, std::uint32_t bits) override;
  void hang(SlotIndex slot) override;

  fpga::FabricInfo info_{.model = "a fake shuffler", .hang_timeout = std::chrono::milliseconds(5)};
  std::mutex mutex_;
  FakeShuffler shuffler_;
  Rng rng_{1};
};

}  // namespace ct::fake_shuffler
