#include "device/fpga/residency.hpp"

#include <utility>

namespace ct::fpga {

Result<void> Residency::check_slot(std::uint64_t slot) const {
  if (slot < shuffler_.slots()) return {};
  return fail(COTENANT_INVALID, "there is no FPGA slot {}; they are numbered 0 to {}", slot,
              shuffler_.slots() - 1);
}

std::unique_lock<std::mutex> Residency::claim(SlotIndex slot) {
  SlotState& claimed = state(slot);
  ++claimed.claims;
  std::unique_lock lock(claimed.mutex);
  if (claimed.disconnect_stream) {
    std::exchange(claimed.disconnect_stream, nullptr)();
    claimed.forget_design();
  }
  return lock;
}

Result<void> Residency::load(SlotIndex slot, const std::shared_ptr<Program>& program) {
  CT_ASSIGN(const Reconfiguration::Staged* staged, program->staged_for(slot));
  SlotState& loading = state(slot);
  const Result<void> loaded = fabric_.reconfiguration().load(slot, *staged);
  loading.forget_design();
  if (!loaded) {
    ++loading.counters.failed_loads;
    return fail(loaded.error().status,
                "FPGA slot {} did not take the design, and stays isolated until its next load: {}",
                slot, loaded.error().message);
  }
  loading.resident = program;
  ++loading.counters.loads;
  return {};
}

void Residency::load_if_unclaimed(SlotIndex slot, const std::shared_ptr<Program>& program,
                                  std::uint64_t claims) {
  SlotState& spare = state(slot);
  const std::unique_lock lock(spare.mutex, std::try_to_lock);
  if (!lock || spare.claims != claims || spare.disconnect_stream || spare.resident == program)
    return;
  // The job that needs the design meets any error again, and reports it.
  if (shuffler_.turn(slot_mask(slot)).set_clocks(true).has_value()) {
    if (load(slot, program)) ++spare.counters.prefetched_loads;
  }
  stop_clock(slot);
}

Result<void> Residency::host_stream(SlotIndex slot, const std::shared_ptr<Program>& program,
                                    std::function<void()> disconnect) {
  CT_TRY(check_slot(slot));
  const auto lock = claim(slot);
  Result<void> hosted = load_and_clear(slot, program);
  if (!hosted) {
    stop_clock(slot);
    return hosted;
  }
  if (!disconnect) disconnect = [] {};
  state(slot).disconnect_stream = std::move(disconnect);
  return {};
}

void Residency::release_stream(SlotIndex slot) {
  SlotState& streaming = state(slot);
  const std::lock_guard lock(streaming.mutex);
  if (!std::exchange(streaming.disconnect_stream, nullptr)) return;
  streaming.forget_design();
  stop_clock(slot);
}

Result<void> Residency::load_and_clear(SlotIndex slot, const std::shared_ptr<Program>& program) {
  CT_TRY(shuffler_.turn(slot_mask(slot)).set_clocks(true));
  CT_TRY(load(slot, program));
  Shuffler::Turn turn = shuffler_.turn(slot_mask(slot));
  CT_TRY(turn.reset());
  const Words zeros(program->design().words());
  return zeros.empty() ? Result<void>() : turn.send(0, zeros);
}

// A failure has lost the device, which the next access reports.
void Residency::stop_clock(SlotIndex slot) {
  static_cast<void>(shuffler_.turn(slot_mask(slot)).set_clocks(false));
}

}  // namespace ct::fpga
