// A board file for each transport and each way of loading, and a shell that only keeps what it
// gets.
#pragma once

#include <algorithm>
#include <ostream>
#include <stdexcept>

#include "fpga/contract.hpp"
#include "tests/boards/fake_fpga.hpp"

namespace ct::test {

inline const std::string kZynq = R"(version: 1
name: test
part: xc7z020
windows: {control: 0x7AA00000, data: 0x8AA00000}
)";

inline const std::string kSlotGates = R"(gates:
  - {decoupler: 0x41200000, slot: 0}
  - {decoupler: 0x41210010, slot: 1}
  - {shutdown_manager: 0x41220000, slot: 1}
)";

inline const std::string kCdma = "access: uio\nuio: {cdma: 0x7E200000, buffer: udmabuf1}\n";

inline const std::string kByOverlay = R"(reconfiguration: overlay
overlay:
  regions: [/fpga-full/s0, /fpga-full/s1, /fpga-full/s2, /fpga-full/s3]
)";

inline const std::string kCard = R"(version: 1
name: test
part: xcu250
windows: {control: 0x40100000, data: 0x180000000}
access: xdma
xdma: {user_base: 0x40000000, event: 2}
hbicap: {control: 0x41040000, data: {address: 0x40000000, size: 4KiB}}
)";

inline const std::string kSharedGates =
    "gates: [{decoupler: 0x40002000}, {shutdown_manager: 0x40000000}]\n";

struct ExampleBoard {
  std::string name;
  std::string yaml;
  std::uint32_t idcode = kZynq7020;
};

inline void PrintTo(const ExampleBoard& board, std::ostream* out) { *out << board.name; }

inline std::vector<ExampleBoard> example_boards() {
  return {{"uio_manager", kZynq + kSlotGates},
          {"cdma_overlay", kZynq + kCdma + kByOverlay + kSlotGates},
          {"artico3_manager", kZynq + "access: artico3\n" + kSlotGates},
          {"xdma_hbicap", kCard + kSlotGates, kAlveoU250},
          {"xdma_shared_gates", kCard + kSharedGates, kAlveoU250}};
}

// The value. An error ends the test, with its message.
template <typename T>
T value_of(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

template <typename T>
Error refusal_of(const Result<T>& result) {
  return result ? Error{COTENANT_OK, "no error"} : result.error();
}

// Its data window gives back what was sent to it, in order.
class EchoShell final : public Shell {
 public:
  std::uint32_t read(std::uint32_t offset) override {
    const std::lock_guard lock(mutex_);
    return offset == fpga::control::kSlotCount ? slots : registers_[offset];
  }

  void write(std::uint32_t offset, std::uint32_t value) override {
    const std::lock_guard lock(mutex_);
    registers_[offset] = value;
  }

  void send(std::uint32_t offset, std::span<const std::uint32_t> words) override {
    const std::lock_guard lock(mutex_);
    if (queue_.empty()) first_offset = offset;
    queue_.insert(queue_.end(), words.begin(), words.end());
  }

  void receive(std::uint32_t, std::span<std::uint32_t> words) override {
    const std::lock_guard lock(mutex_);
    CT_ASSERT(words.size() <= queue_.size());
    std::copy_n(queue_.begin(), words.size(), words.begin());
    queue_.erase(queue_.begin(), queue_.begin() + static_cast<std::ptrdiff_t>(words.size()));
  }

  bool take_interrupt(Nanos) override { return pulsed.exchange(false); }
  void program(SlotIndex, std::uint32_t) override {}

  std::uint32_t slots = 4;
  std::uint32_t first_offset = 0;
  std::atomic<bool> pulsed = false;

 private:
  std::mutex mutex_;
  std::map<std::uint32_t, std::uint32_t> registers_;
  std::deque<std::uint32_t> queue_;
};

}  // namespace ct::test
