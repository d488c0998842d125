// What the simulator adds to the shell: loads, faults, frames, threads and pace.
#include <algorithm>
#include <atomic>
#include <fstream>
#include <thread>

#include "fpga/sim/circuit.hpp"
#include "fpga/sim/pace.hpp"
#include "fpga/verilog/builtin.hpp"
#include "os/clock.hpp"
#include "tests/rtl/shell/rig.hpp"

namespace ct::fpga {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

std::size_t designs_in_memory() {
  std::ifstream maps("/proc/self/maps");
  std::size_t count = 0;
  for (std::string line; std::getline(maps, line);)
    count +=
        line.find("slot-design") != std::string::npos && line.find("r-xp") != std::string::npos;
  return count;
}

TEST(SimulatedLoads, UnloadTheDesignsThatTheyReplace) {
  {
    Rig rig;
    for (int load = 0; load < 30; ++load) rig.load(load % 4);
    EXPECT_EQ(designs_in_memory(), 4U);
  }
  EXPECT_EQ(designs_in_memory(), 0U);
}

TEST(SimulatedLoads, UnloadVerilatedDesignsToo) {
  Rig rig;
  Reconfiguration& port = rig.fabric->reconfiguration();
  const auto staged = must(port.stage(must(builtin_design("empty")), 0));
  for (int load = 0; load < 5; ++load) must(port.load(0, *staged));
  EXPECT_EQ(designs_in_memory(), 4U);
}

TEST(SimulatedLoads, GiveADesignThatIsResetAndHoldsOtherData) {
  Rig rig({.load_cycles = 700});
  const Words words = random_words(8, 1);
  rig.fill(1, words);
  rig.write(control::kClocks, 0);
  const std::uint64_t began = rig.cycles();
  rig.load(1);
  EXPECT_NEAR(rig.cycles() - began, 710, 10);
  rig.write(control::kClocks, 0xF);
  EXPECT_EQ(rig.get_register(1, PROBE_STARTS), 0U);
  EXPECT_NE(rig.contents(1, 8), words);
  EXPECT_NE(rig.contents(1, 8), rig.contents(2, 8));
}

TEST(SimulatedLoads, LeaveTheOtherSlotsRunning) {
  Rig rig({.load_cycles = 700});
  rig.start_run(0, 600);
  const std::uint64_t seen = rig.fabric->registers().interrupts();
  rig.load(1);
  EXPECT_EQ(rig.read(control::kReady), 1U);
  EXPECT_EQ(rig.read(control::cycles(0)), 600U);
  EXPECT_EQ(rig.fabric->registers().interrupts(), seen + 1);
}

TEST(SimulatedLoads, ShowGarbageThatTheShellKeepsOut) {
  const auto circuit = must(Circuit::create(4));
  const auto access = [&](std::uint32_t offset, std::optional<std::uint32_t> value = {}) {
    std::uint32_t word = value.value_or(0);
    value ? circuit->control.begin_write(offset, {&word, 1})
          : circuit->control.begin_read(offset, {&word, 1});
    while (!circuit->control.is_idle()) {
      circuit->tick();
      EXPECT_FALSE(circuit->pins.slots[1].en || circuit->pins.slots[1].start);
    }
    return word;
  };
  circuit->pins.decouple = 2;
  access(control::kIds, 0x10);
  circuit->regions[1].erase();
  const std::uint64_t seen = circuit->interrupts();
  for (int round = 0; round < 20; ++round) {
    access(control::start(1), 0);
    EXPECT_EQ(access(control::kReady), 0b1101U);
    EXPECT_EQ(access(control::kernel_register(1, 0)), 0U);
  }
  EXPECT_EQ(circuit->interrupts(), seen);
  EXPECT_FALSE(circuit->network.has_received());

  circuit->pins.decouple = 0;
  for (int cycle = 0; cycle < 100; ++cycle) circuit->tick();
  EXPECT_GT(circuit->interrupts(), seen + 20) << "without isolation, the garbage would show";
}

TEST(SimulatedLoads, RefuseWhatIsNoDesignForThem) {
  Rig rig;
  const auto refusal = [&](const Design& design, SlotIndex slot) {
    const auto staged = rig.fabric->reconfiguration().stage(design, slot);
    return staged ? "" : staged.error().message;
  };
  EXPECT_THAT(refusal(probe_design(), 4), HasSubstr("no slot 4"));
  EXPECT_THAT(refusal({.name = "k", .bitstreams = {{0, "x"}}}, 0), HasSubstr("only bitstreams"));
  EXPECT_THAT(refusal({.name = "k", .simulation = "text"}, 0), HasSubstr("does not load"));
  Design renamed = probe_design();
  for (std::size_t at = 0; (at = renamed.simulation.find("slot_tick")) != std::string::npos;)
    renamed.simulation[at] = 'x';
  EXPECT_THAT(refusal(renamed, 0), HasSubstr("lacks the functions"));
}

TEST(Simulation, RefusesSettingsBeyondItsLimits) {
  for (const std::uint32_t slots : {0, 3, 17})
    EXPECT_THAT(open_simulation({.slots = slots}).error().message, HasSubstr("give 4 to 16"));
  EXPECT_THAT(open_simulation({.pace_hz = -1}).error().message, HasSubstr("pace"));
}

TEST(SimulatedFaults, UpsetOneWordWhenTheNextRunEnds) {
  Rig rig;
  rig.fabric->faults()->upset(2, 1, 0x80);
  rig.fill(2, {1, 2, 3});  // whose start the probe ignores
  for (int run = 0; run < 2; ++run) {
    rig.start_run(2, 500);
    EXPECT_EQ(rig.contents(2, 2)[1], run == 0 ? 2U : 0x82U);
    ASSERT_TRUE(rig.await_ready(4));
    EXPECT_THAT(rig.contents(2, 3), ElementsAre(1, 0x82, 3));
  }
}

TEST(SimulatedFaults, HangOneRunUntilAResetOrALoad) {
  Rig rig;
  for (const bool by_load : {false, true}) {
    rig.fabric->faults()->hang(1);
    rig.start_run(0, 100);
    rig.start_run(1, 100);
    EXPECT_FALSE(rig.await_ready(2, 2000));
    EXPECT_EQ(rig.read(control::kReady), 1U);
    by_load ? rig.load(1) : rig.write(control::reset(15), 0);
    rig.start_run(1, 100);
    EXPECT_TRUE(rig.await_ready(2, 200));
  }
}

// Slot `slot` then takes frames that begin with what this returns, and answers their sender.
std::string connect_to_switch(Rig& rig, SlotIndex slot) {
  Window& routes = *rig.fabric->stream_switch();
  const std::uint32_t base = 4 * (0x100 + 16 * slot);
  must(routes.write(base + 4, 0x02 | slot << 24U));
  must(routes.write(base + 8, 0x0707));
  must(routes.write(base, 3));
  return {2, 0, 0, static_cast<char>(slot), 7, 7};
}

TEST(SimulatedNetwork, CarriesFramesOfEveryLengthThroughASlot) {
  for (const std::uint32_t slots : {4U, 6U, 16U}) {
    Rig rig({.slots = slots, .load_cycles = 1});
    FramePort& network = *rig.fabric->network();
    const std::string header = connect_to_switch(rig, slots - 1) + "tenant";
    for (const std::string body : {"..abcd", "..abcde", "..abcdef", "..abcdefg"}) {
      const std::string payload = body + std::string(60, 'x');
      ASSERT_TRUE(network.send(header + payload));
      EXPECT_FALSE(network.receive(0ns));
      EXPECT_THAT(network.receive(1ms), testing::Optional(testing::EndsWith(payload)));
    }
    const std::uint64_t began = rig.cycles();
    EXPECT_FALSE(network.receive(1000 * kCycle));
    EXPECT_EQ(rig.cycles() - began, 1000U);
  }
}

TEST(SimulatedNetwork, BoundsItsQueue) {
  Rig rig;
  for (std::size_t i = 0; i < NetworkEnd::kQueuedFrames; ++i)
    ASSERT_TRUE(rig.fabric->network()->send("frame"));
  EXPECT_FALSE(rig.fabric->network()->send("frame"));
  rig.pass(100);
  EXPECT_TRUE(rig.fabric->network()->send("frame"));
}

TEST(SimulatedTime, StandsWhileNothingIsAsked) {
  Rig rig;
  const Nanos before = rig.fabric->now();
  std::this_thread::sleep_for(20ms);
  rig.fabric->registers().await_interrupt(rig.fabric->registers().interrupts(), 0ns);
  rig.fabric->registers().await_interrupt(rig.fabric->registers().interrupts() - 1, Nanos::max());
  EXPECT_EQ(rig.fabric->now(), before);
}

TEST(SimulatedTime, IsSharedByThreadsThatPollWaitTransferAndLoad) {
  Rig rig({.load_cycles = 300});
  for (SlotIndex slot = 0; slot < 3; ++slot) rig.set_register(slot, PROBE_RUN_CYCLES, 400);
  rig.set_tables({{1}, {2}, {3}});
  rig.write(control::kBlockWords, 500);
  std::atomic<bool> is_over = false;
  std::jthread poller([&] {
    while (!is_over) EXPECT_EQ(rig.read(control::kSlotCount), 4U);
  });
  std::jthread loader([&] {
    while (!is_over) rig.load(3);
  });
  {
    std::vector<std::jthread> tenants;
    for (SlotIndex slot = 0; slot < 3; ++slot) {
      tenants.emplace_back([&, slot] {
        for (int round = 0; round < 5; ++round) {
          const Words words = random_words(500, 100 * slot + round);
          Words back(500);
          EXPECT_TRUE(rig.fabric->dma().send(data_offset(slot + 1, 0), words));
          EXPECT_TRUE(rig.await_ready(1U << slot));
          EXPECT_TRUE(rig.fabric->dma().receive(data_offset(slot + 1, 0), back));
          EXPECT_EQ(back, words);
          EXPECT_EQ(rig.read(control::cycles(slot)), 400U);
        }
      });
    }
  }
  is_over = true;
}

TEST(SimulatedTime, NeverOutrunsItsPace) {
  Rig rig({.pace_hz = 100'000, .load_cycles = 1});
  std::this_thread::sleep_for(30ms);  // which earns it nothing
  const Nanos began = os::now();
  rig.pass(5000);
  EXPECT_GE(os::now() - began, 50ms - Pace::kMostLag - Pace::kGrain);
}

TEST(Pace, MakesUpForOversleepingButNotForRest) {
  Pace pace(1000);
  pace.rested({}, 1s);
  pace.ran(10, 1s);
  EXPECT_EQ(pace.sleep_at(1s), 10ms);
  pace.ran(10, 1013ms);
  EXPECT_EQ(pace.sleep_at(1013ms), 7ms);
  pace.rested(1013ms, 2s);
  pace.ran(10, 2s);
  EXPECT_EQ(pace.sleep_at(2s), 10ms);
  pace.ran(10, 3s);
  pace.ran(10, 3s);
  EXPECT_EQ(pace.sleep_at(3s), 10ms - Pace::kMostLag);
}

}  // namespace
}  // namespace ct::fpga
