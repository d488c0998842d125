#include <sys/fsuid.h>

#include <filesystem>

#include "tests/sensors/fixture.hpp"

namespace ct::sensors {
namespace {

using Rapl = SamplerTest;

// Takes root's rights over files from this thread, and from those that it starts.
struct AsNobody {
  AsNobody() { ::setfsuid(65534); }
  ~AsNobody() { ::setfsuid(::geteuid()); }
};

TEST_F(Rapl, CountsPackagesAndMemoryAndNothingWithinOrAroundThem) {
  const std::vector<std::string> zones{tree.add_rapl("intel-rapl:0", "package-0"),
                                       tree.add_rapl("intel-rapl:0:0", "core"),
                                       tree.add_rapl("intel-rapl:0:1", "uncore"),
                                       tree.add_rapl("intel-rapl:0:2", "dram"),
                                       tree.add_rapl("intel-rapl:1", "package-1"),
                                       tree.add_rapl("intel-rapl:1/intel-rapl:1:0", "dram"),
                                       tree.add_rapl("intel-rapl:2", "psys"),
                                       tree.add_rapl("intel-rapl-mmio:0", "package-0")};
  start();
  EXPECT_THAT(meters(), ElementsAre("cpu(cpu): package-0 dram-0 package-1 dram-1"));
  EXPECT_EQ(sampler->meters()[0].source, "RAPL package-0, dram-0, package-1 and dram-1");
  ASSERT_TRUE(hears_steps(1));
  for (const std::string& zone : zones) tree.write(zone + "/energy_uj", "2000000");
  EXPECT_TRUE(hears_total(8));
}

TEST_F(Rapl, TakesThePlatformOnlyIfThereIsNothingElse) {
  tree.add_rapl("intel-rapl:1", "psys");
  start();
  EXPECT_THAT(meters(), ElementsAre("cpu(cpu): psys"));
  tree.add_rapl("intel-rapl-mmio:0", "package-0");
  start();
  EXPECT_THAT(meters(), ElementsAre("cpu(cpu): mmio-package-0"));
}

TEST_F(Rapl, WrapsAndMarksAReset) {
  const std::string counter =
      tree.add_rapl("intel-rapl:0", "package-0", test::FakeTree::kRaplRange - 1'000'000) +
      "/energy_uj";
  start();
  ASSERT_TRUE(hears_steps(1));
  tree.write(counter, "4000000");
  ASSERT_TRUE(hears_total(5));
  tree.write(counter, "0");
  ASSERT_TRUE(hears_gap("package-0: its counter was reset"));
  tree.write(counter, "1000000");
  EXPECT_TRUE(hears_total(6));
}

TEST_F(Rapl, MarksACounterThatStaysAwayAndFollowsItsReturn) {
  const std::string counter = tree.add_rapl("intel-rapl:0", "package-0") + "/energy_uj";
  start();
  ASSERT_TRUE(hears_steps(1));
  std::filesystem::remove(tree.path(counter));
  ASSERT_TRUE(hears_gap("No such file"));
  tree.write(counter, "900000000");
  ASSERT_TRUE(hears_watts(0));
  tree.write(counter, "903000000");
  EXPECT_TRUE(hears_total(3));
}

TEST_F(Rapl, SaysWhatToDoIfOnlyRootMayRead) {
  const std::string zone = tree.add_rapl("intel-rapl:0", "package-0");
  namespace fs = std::filesystem;
  for (const auto& entry : fs::recursive_directory_iterator(tree.root())) {
    fs::permissions(entry, fs::perms(0755));
  }
  fs::permissions(tree.root(), fs::perms(0755));
  fs::permissions(tree.path(zone + "/energy_uj"), fs::perms::none);
  const AsNobody nobody;
  start();
  EXPECT_THAT(meters(), IsEmpty());
  EXPECT_THAT(sampler->notes(), ElementsAre(AllOf(HasSubstr("package-0"), HasSubstr("as root"))));
}

TEST_F(Rapl, IsStillReadOnceRootIsGivenUp) {
  tree.add_rapl("intel-rapl:0", "package-0");
  sampler = Sampler::open(tree.root(), {}).value();
  const AsNobody nobody;
  sampler->start({});
  EXPECT_TRUE(hears_watts(0));
}

}  // namespace
}  // namespace ct::sensors
