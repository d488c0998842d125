#include "tests/rtl/designs/slot_bench.hpp"

#include <gtest/gtest.h>

#include "samples/bytes.hpp"

namespace ct::test {

SlotBench::SlotBench(fpga::Design design, std::uint32_t seed, const std::string& waveform)
    : design_(std::move(design)) {
  EXPECT_TRUE(os::write_file(object_path(), {design_.simulation}));
  library_ = os::Library::open(object_path()).value();
  tick_ = library_.find<cotenant_slot_tick_fn>("cotenant_slot_tick");
  slot_ = library_.find<cotenant_slot_create_fn>("cotenant_slot_create")(COTENANT_SLOT_ABI, seed,
                                                                         waveform.c_str());
  CT_ASSERT(slot_ != nullptr);
}

SlotBench::~SlotBench() { library_.find<cotenant_slot_destroy_fn>("cotenant_slot_destroy")(slot_); }

void SlotBench::reset() {
  pins_.aresetn = 0;
  tick();
  pins_.aresetn = 1;
}

void SlotBench::flip(std::uint32_t word, std::uint32_t bits) {
  library_.find<cotenant_slot_flip_fn>("cotenant_slot_flip")(slot_, word, bits);
}

std::uint32_t SlotBench::access(bool memory, bool writes, std::uint32_t address,
                                std::uint32_t word) {
  pins_.en = 1;
  pins_.mode = memory ? 1 : 0;
  pins_.we = writes ? 1 : 0;
  pins_.addr = static_cast<std::uint16_t>(address);
  pins_.wdata = word;
  tick();
  pins_.en = 0;
  return pins_.rdata;
}

void SlotBench::write(std::uint32_t first, const Words& words) {
  for (const std::uint32_t word : words) access(true, true, first++, word);
}

Words SlotBench::read(std::uint32_t first, std::uint32_t count) {
  Words words(count);
  for (std::uint32_t& word : words) word = access(true, false, first++, 0);
  return words;
}

std::uint32_t SlotBench::run(std::uint32_t limit) {
  pins_.start = 1;
  for (std::uint32_t cycles = 1; cycles <= limit; ++cycles) {
    tick();
    pins_.start = 0;
    if (pins_.ready != 0) return cycles;
  }
  return 0;
}

samples::Sample SlotBench::call(samples::Sample group) {
  const Declaration declaration = fpga::declaration_of(design_).value();
  const std::vector<Parameter>& parameters = declaration.signature.parameters;
  const auto banks = fpga::banks_of(declaration, design_.registers);
  for (std::uint32_t index = 0; index < design_.registers.size(); ++index) {
    using Role = fpga::Register::Role;
    const auto [role, parameter] = design_.registers[index];
    std::uint32_t word = 0;
    if (role == Role::count) word = group[parameter].size() / size_of(parameters[parameter].type);
    if (role == Role::value) std::memcpy(&word, group[parameter].data(), group[parameter].size());
    set_register(index, word);
  }
  for (std::size_t i = 0; i < group.size(); ++i) {
    if (parameters[i].access == Access::out || !banks[i]) continue;
    write(banks[i].value() * design_.bank_words, samples::from_bytes<std::uint32_t>(group[i]));
  }
  EXPECT_NE(run(), 0U) << design_.name << " hangs";
  for (std::size_t i = 0; i < group.size(); ++i) {
    if (!is_written(parameters[i].access)) continue;
    group[i] = samples::to_bytes(read(banks[i].value() * design_.bank_words, group[i].size() / 4));
  }
  return group;
}

}  // namespace ct::test
