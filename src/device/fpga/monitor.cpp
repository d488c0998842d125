#include "device/fpga/monitor.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "device/fpga/requests.hpp"

namespace ct::fpga {
namespace monitor_ip {

constexpr std::uint32_t kControl = 0x0;
constexpr std::uint32_t kVref2v5 = 1U << 0U, kStart = 1U << 2U, kStop = 1U << 3U;  // written
constexpr std::uint32_t kVref5v = 1U << 1U, kAxiTrigger = 1U << 5U;
constexpr std::uint32_t kBusy = 1U << 0U, kDone = 1U << 1U, kRejectedShift = 3;  // read

constexpr std::uint32_t kElapsed = 0x4;
constexpr std::uint32_t kAxiPattern = 0x8, kProbeMask = 0xC;   // written
constexpr std::uint32_t kLastSample = 0x8, kLastRecord = 0xC;  // read

// Four times the largest known memory.
constexpr std::uint32_t kMostEntries = 1U << 19U;

static Result<std::uint32_t> count_up_to(Window& registers, std::uint32_t last_index) {
  CT_ASSIGN(const std::uint32_t last, registers.read(last_index));
  const std::uint32_t count = last + 1;
  if (count <= kMostEntries) return count;
  return fail(COTENANT_SYSTEM,
              "the monitor claims to hold {} entries; check its address in the board file", count);
}

}  // namespace monitor_ip

Result<std::string> Monitor::answer(std::string_view words, std::uint32_t slots) {
  if (fabric_.monitor_registers() == nullptr || fabric_.monitor_power() == nullptr ||
      fabric_.monitor_events() == nullptr) {
    return fail(COTENANT_NOT_FOUND,
                "this FPGA has no monitor; if its design does, give the addresses of the monitor "
                "and its memories in the board file");
  }
  const std::scoped_lock lock(mutex_);
  const std::string_view verb = take_word(words);
  if (verb == "arm") return arm(words);
  if (verb != "status" && verb != "stop" && verb != "read") {
    return fail(COTENANT_INVALID, "a monitor takes arm, status, stop or read, and not '{}'",
                printable(verb));
  }
  CT_ASSIGN(const std::uint32_t capture, take_value(words, "the capture"));
  if (capture == 0 || capture != capture_) {
    return fail(COTENANT_NOT_FOUND,
                "the capture is gone: another was begun, or the FPGA's worker restarted; take it "
                "again");
  }
  if (verb == "read") return read_page(words);
  CT_TRY(check_ended(words));
  if (verb == "stop") CT_TRY(stop());
  return describe(slots);
}

Result<Monitor::State> Monitor::state() {
  CT_ASSIGN(const std::uint32_t bits, fabric_.monitor_registers()->read(monitor_ip::kControl));
  if ((bits & monitor_ip::kDone) != 0) return State::done;
  return (bits & monitor_ip::kBusy) != 0 ? State::capturing : State::waiting;
}

Result<void> Monitor::clear_triggers() {
  CT_TRY(fabric_.monitor_registers()->write(monitor_ip::kProbeMask, 0));
  return fabric_.monitor_registers()->write(monitor_ip::kControl, 0);
}

Result<std::string> Monitor::arm(std::string_view words) {
  using namespace monitor_ip;
  std::uint32_t probes = 0;
  std::optional<std::uint32_t> pattern;
  std::uint32_t vref = 0;
  while (!trim(words).empty()) {
    const std::string_view setting = take_word(words);
    if (setting == "probes") {
      CT_ASSIGN(probes, take_value(words, "the mask of probes"));
      if (probes == 0) return fail(COTENANT_INVALID, "a mask of 0 never triggers; set some bit");
    } else if (setting == "axi") {
      CT_ASSIGN(pattern, take_value(words, "the AXI bits"));
    } else if (setting == "vref-2.5" || setting == "vref-5") {
      vref = setting == "vref-5" ? kVref5v : kVref2v5;
    } else {
      return fail(COTENANT_INVALID, "a monitor has no setting '{}'", printable(setting));
    }
  }

  ++capture_;
  Window& registers = *fabric_.monitor_registers();
  CT_TRY(clear_triggers());
  // One stop ends a capture, and the next discards it.
  for (int i = 0; i < 2; ++i) CT_TRY(registers.write(kControl, kStop));
  if (vref != 0) CT_TRY(registers.write(kControl, vref));
  CT_TRY(registers.write(kAxiPattern, pattern.value_or(0)));
  CT_TRY(registers.write(kControl, pattern ? kAxiTrigger : probes == 0 ? kStart : 0));
  CT_TRY(registers.write(kProbeMask, probes));
  return std::to_string(capture_);
}

Result<void> Monitor::stop() {
  CT_TRY(clear_triggers());
  CT_ASSIGN(const State before, state());
  if (before != State::capturing) return {};
  CT_TRY(fabric_.monitor_registers()->write(monitor_ip::kControl, monitor_ip::kStop));
  CT_ASSIGN(const State after, state());
  if (after == State::done) return {};
  return fail(COTENANT_SYSTEM,
              "the monitor filled up just as it was stopped, which discards a capture; take it "
              "again");
}

Result<std::string> Monitor::describe(std::uint32_t slots) {
  constexpr std::array<std::string_view, 3> kNames{"waiting", "capturing", "done"};
  CT_ASSIGN(const State now, state());
  CT_ASSIGN(const std::uint32_t bits, fabric_.monitor_registers()->read(monitor_ip::kControl));
  return fmt::format(
      R"({{"state":"{}","rejected_samples":{},"slots":{},"clock_hz":{},"simulated":{}}})",
      kNames[raw(now)], bits >> monitor_ip::kRejectedShift, slots, fabric_.info().clock_hz,
      fabric_.info().simulated);
}

Result<std::string> Monitor::read_page(std::string_view words) {
  using namespace monitor_ip;
  const std::string_view file = take_word(words);
  if (file != "con" && file != "sig" && file != "sig-axi")
    return fail(COTENANT_INVALID, "a capture has con, sig or sig-axi, not '{}'", printable(file));
  CT_ASSIGN(const std::uint32_t byte, take_value(words, "the first byte"));
  CT_TRY(check_ended(words));
  if (byte % 4 != 0) return fail(COTENANT_INVALID, "byte {} does not begin a word", byte);
  CT_ASSIGN(const State now, state());
  if (now != State::done)
    return fail(COTENANT_INVALID, "the monitor holds no finished capture; stop it first");

  Window& registers = *fabric_.monitor_registers();
  const bool is_power = file == "con";
  Window& memory = is_power ? *fabric_.monitor_power() : *fabric_.monitor_events();
  CT_ASSIGN(const std::uint32_t entries,
            count_up_to(registers, is_power ? kLastSample : kLastRecord));
  const std::uint32_t stored = entries * (is_power ? 1 : file == "sig" ? 2 : 4);
  // The count of cycles follows the samples.
  const std::uint32_t end = std::min(byte / 4 + kPageWords, stored + (is_power ? 1 : 0));
  std::string page;
  for (std::uint32_t index = byte / 4; index < end; ++index) {
    CT_ASSIGN(const std::uint32_t word,
              index < stored ? memory.read(4 * index) : registers.read(kElapsed));
    for (unsigned shift = 0; shift < 32; shift += 8) page += static_cast<char>(word >> shift);
  }
  return page;
}

}  // namespace ct::fpga
