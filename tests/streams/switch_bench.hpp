// The switch's RTL alone, with software at each of its ports.
#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "Vstream_switch.h"
#include "fpga/fabric.hpp"
#include "tests/streams/frames.hpp"

namespace ct::test {

class SwitchBench final : public fpga::Window {
 public:
  static constexpr std::uint32_t kSlots = 4;
  static constexpr std::uint32_t kNetwork = kSlots;

  struct Port {
    std::deque<std::string> to_send;
    std::size_t sent = 0;  // of the first of those
    bool is_offering = false;
    bool ends_frames = true;
    std::uint64_t offer_percent = 100;

    std::vector<std::string> received;
    std::string partial;
    std::uint64_t ready_percent = 100;

    // A kernel: what it emits for each frame.
    std::function<std::string(std::string)> answer;
  };

  explicit SwitchBench(std::uint64_t seed);

  Port& port(std::uint32_t index) { return ports_.at(index); }
  std::uint32_t data_towards(std::uint32_t index) const { return model_.m_tdata[index]; }

  // Checks that an offered beat does not change.
  void run(std::uint64_t cycles);
  bool run_until(const std::function<bool()>& condition);

  void set_isolated(std::uint32_t slot, bool isolated);

  // The slot then has a new, idle kernel.
  void load(std::uint32_t slot);

  Result<std::uint32_t> read(std::uint32_t offset) override;
  Result<void> write(std::uint32_t offset, std::uint32_t value) override;

 private:
  void tick();
  void drive(std::uint32_t index);
  void observe(std::uint32_t index);

  Rng rng_;
  VerilatedContext context_;
  Vstream_switch model_;
  std::array<Port, kSlots + 1> ports_;
};

}  // namespace ct::test
