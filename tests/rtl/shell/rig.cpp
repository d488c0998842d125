#include "tests/rtl/shell/rig.hpp"

#include "core/rng.hpp"
#include "os/file.hpp"

namespace ct::fpga {

const Design& probe_design() {
  static const Design design{.name = "probe",
                             .simulation = must(os::read_file(PROBE_SLOT, 1U << 24U))};
  return design;
}

Words random_words(std::size_t count, std::uint64_t seed) {
  Rng rng(seed);
  Words words(count);
  for (std::uint32_t& word : words) word = rng.next();
  return words;
}

Rig::Rig(const SimulationSettings& settings)
    : slots(settings.slots), fabric(must(open_simulation(settings))) {
  for (SlotIndex slot = 0; slot < slots; ++slot) load(slot);
  write(control::kClocks, (1U << slots) - 1);
}

void Rig::load(SlotIndex slot) {
  Reconfiguration& port = fabric->reconfiguration();
  must(port.load(slot, *must(port.stage(probe_design(), slot))));
}

void Rig::set_tables(const std::vector<Member>& members) {
  for (const auto& [offset, field] : {std::pair{control::kIds, &Member::id},
                                      {control::kTmrGroups, &Member::tmr},
                                      {control::kDmrGroups, &Member::dmr}}) {
    std::uint64_t table = 0;
    for (std::size_t slot = 0; slot < members.size(); ++slot)
      table |= std::uint64_t{members[slot].*field} << 4 * slot;
    write(offset, table);
    write(offset + 4, table >> 32U);
  }
}

void Rig::send(std::uint32_t id, std::uint32_t word, std::uint32_t block, const Words& words) {
  write(control::kBlockWords, block);
  must(fabric->dma().send(data_offset(id, word), words));
}

Words Rig::receive(std::uint32_t id, std::uint32_t word, std::uint32_t block, std::size_t count) {
  write(control::kBlockWords, block);
  Words words(count);
  must(fabric->dma().receive(data_offset(id, word), words));
  return words;
}

void Rig::address_alone(SlotIndex slot) {
  std::vector<Member> members(slot + 1);
  members[slot].id = 15;
  set_tables(members);
}

void Rig::set_register(SlotIndex slot, std::uint32_t index, std::uint32_t value) {
  address_alone(slot);
  write(control::kernel_register(15, index), value);
}

std::uint32_t Rig::get_register(SlotIndex slot, std::uint32_t index) {
  address_alone(slot);
  return read(control::kernel_register(15, index));
}

void Rig::fill(SlotIndex slot, const Words& words) {
  address_alone(slot);
  send(15, 0, words.size(), words);
}

Words Rig::contents(SlotIndex slot, std::uint32_t words) {
  address_alone(slot);
  return receive(15, 0, words, words);
}

void Rig::start_run(SlotIndex slot, std::uint32_t run_cycles) {
  set_register(slot, PROBE_RUN_CYCLES, run_cycles);
  write(control::start(15), 0);
}

Words Rig::errors() {
  Words counts;
  for (SlotIndex slot = 0; slot < slots; ++slot)
    counts.push_back(read(control::errors(slot, slots)));
  return counts;
}

void Rig::pass(std::uint64_t count) {
  Registers& registers = fabric->registers();
  const Nanos end = fabric->now() + count * kCycle;
  while (fabric->now() < end)
    registers.await_interrupt(registers.interrupts(), end - fabric->now());
}

bool Rig::await_ready(std::uint32_t wanted, std::uint64_t most_cycles) {
  Registers& registers = fabric->registers();
  const Nanos end = fabric->now() + most_cycles * kCycle;
  for (;;) {
    const std::uint64_t seen = registers.interrupts();
    const Nanos left = end - fabric->now();
    if ((read(control::kReady) & wanted) == wanted) return true;
    if (left <= Nanos{}) return false;
    registers.await_interrupt(seen, left);
  }
}

}  // namespace ct::fpga
