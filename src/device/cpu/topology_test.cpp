#include <gmock/gmock.h>

#include <thread>

#include "device/cpu/cpu.hpp"

namespace ct::cpu {
namespace {

using testing::ElementsAre;

TEST(Topology, HonoursTheAffinityMask) {
  const int last = discover().value().cpus.back();
  std::thread([&] {
    ASSERT_TRUE(pin_this_thread(last));
    const Topology narrowed = discover().value();
    EXPECT_THAT(narrowed.cpus, ElementsAre(last));
    EXPECT_EQ(narrowed.cores, 1U);
  }).join();
}

TEST(Topology, GivesEachCoreASlotBeforeAnyHasTwo) {
  // hwloc believes in this machine, of which the mask allows all.
  ::setenv("HWLOC_SYNTHETIC", "core:2 pu:2", 1);
  const Topology topology = discover().value();
  ::unsetenv("HWLOC_SYNTHETIC");
  EXPECT_THAT(topology.place(0), ElementsAre(0, 2));
  EXPECT_THAT(topology.place(5), ElementsAre(0, 2, 1, 3, 0));
}

}  // namespace
}  // namespace ct::cpu
