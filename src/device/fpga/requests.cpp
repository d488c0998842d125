#include "device/fpga/requests.hpp"

#include <charconv>

#include "core/text.hpp"
#include "device/fpga/slot.hpp"

namespace ct::fpga {
namespace {

Result<SlotIndex> take_slot(const Residency& residency, std::string_view& words) {
  CT_ASSIGN(const SlotIndex slot, take_value(words, "the slot"));
  CT_TRY(residency.check_slot(slot));
  return slot;
}

Result<void> reset_and_forget(Residency& residency, SlotIndex slot) {
  const auto claim = residency.claim(slot);
  residency.state(slot).forget_design();
  Shuffler::Turn bus = residency.shuffler().turn(slot_mask(slot));
  CT_TRY(bus.set_clocks(true));
  CT_TRY(bus.reset());
  CT_TRY(bus.set_clocks(false));
  CT_ASSIGN(const std::uint32_t count, bus.slot_count());
  if (count == residency.shuffler().slots()) return {};
  return fail(COTENANT_DEVICE_LOST,
              "the shuffler's count of slots now reads {:#x}; load the static design again", count);
}

}  // namespace

std::string_view take_word(std::string_view& words) {
  words = trim(words);
  const std::string_view word = words.substr(0, words.find_first_of(" \t\r\n"));
  words = trim(words.substr(word.size()));
  return word;
}

Result<std::uint32_t> take_value(std::string_view& words, std::string_view what) {
  const std::string word = to_lower(take_word(words));
  const bool hexadecimal = word.starts_with("0x");
  const char* last = word.data() + word.size();
  std::uint32_t value = 0;
  const auto [end, error] =
      std::from_chars(word.data() + (hexadecimal ? 2 : 0), last, value, hexadecimal ? 16 : 10);
  if (error == std::errc() && end == last) return value;
  return fail(COTENANT_INVALID, "give {} as a number of up to 32 bits, not '{}'", what,
              printable(word));
}

Result<void> check_ended(std::string_view words) {
  if (trim(words).empty()) return {};
  return fail(COTENANT_INVALID, "'{}' is more than the request takes", printable(trim(words)));
}

std::string answer_status(Residency& residency) {
  std::vector<std::string> slots;
  for (SlotIndex slot = 0; slot < residency.shuffler().slots(); ++slot) {
    const SlotCounters& counted = residency.state(slot).counters;
    slots.push_back(fmt::format(
        R"({{"slot":{},"loads":{},"skipped_loads":{},"prefetched_loads":{},"failed_loads":{},)"
        R"("resets":{},"mismatches":{},"runs":{},"cycles":{}}})",
        slot, counted.loads.load(), counted.skipped_loads.load(), counted.prefetched_loads.load(),
        counted.failed_loads.load(), counted.resets.load(), counted.mismatches.load(),
        counted.runs.load(), counted.cycles.load()));
  }
  const FabricInfo& info = residency.fabric().info();
  return fmt::format(R"({{"simulated":{},"clock_hz":{:.0f},"slots":[{}]}})", info.simulated,
                     info.clock_hz, join(slots, ","));
}

Result<std::string> answer_fault(Residency& residency, std::string_view words) {
  Faults* faults = residency.fabric().faults();
  if (faults == nullptr)
    return fail(COTENANT_INVALID, "only a simulated FPGA takes faults; start one with --fpga sim");
  const std::string kind = to_lower(take_word(words));
  if (kind != "upset" && kind != "hang") {
    return fail(COTENANT_INVALID, "'{}' is no fault; use `upset SLOT WORD BITS` or `hang SLOT`",
                printable(kind));
  }
  CT_ASSIGN(const SlotIndex slot, take_slot(residency, words));
  if (kind == "hang") {
    CT_TRY(check_ended(words));
    faults->hang(slot);
    return fmt::format("the next run of slot {} will hang", slot);
  }
  CT_ASSIGN(const std::uint32_t word, take_value(words, "the word"));
  CT_ASSIGN(const std::uint32_t bits, take_value(words, "the bits"));
  CT_TRY(check_ended(words));
  if (word >= kMaxSlotWords)
    return fail(COTENANT_INVALID, "a slot's words are numbered 0 to {}", kMaxSlotWords - 1);
  faults->upset(slot, word, bits);
  return fmt::format("bits {:#x} of word {} will flip when the next run of slot {} ends", bits,
                     word, slot);
}

Result<std::string> answer_abandon(Residency& residency, std::string_view words) {
  CT_ASSIGN(const SlotIndex slot, take_slot(residency, words));
  CT_TRY(check_ended(words));
  SlotState& state = residency.state(slot);
  state.abandoned_claim = state.claims.load();
  return std::string();
}

Result<std::string> answer_test(Residency& residency, std::string_view words, LoadedKernel* probe) {
  CT_ASSIGN(const SlotIndex index, take_slot(residency, words));
  CT_TRY(check_ended(words));
  CT_TRY(reset_and_forget(residency, index));
  if (probe == nullptr) return fmt::format("slot {} was reset, and the shuffler answers", index);
  CT_ASSIGN(const std::unique_ptr<Slot> slot, open_slot(residency, index));
  const Work work{.kernel = probe, .layout = {.groups = 1}};
  CT_TRY(slot->bind(work));
  CT_TRY(slot->start({0, 1}));
  CT_TRY(slot->reap());
  return fmt::format("slot {} was loaded, and finished a run", index);
}

}  // namespace ct::fpga
