#include "launch/cgroups.hpp"

#include <gmock/gmock.h>

#include "os/file.hpp"

namespace ct::launch {
namespace {

using testing::FieldsAre;

TEST(OwnCgroups, AreFoundInEitherVersion) {
  EXPECT_THAT(
      OwnCgroups::find("30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n",
                       "0::/system.slice/cotenant.service\n"),
      FieldsAre("", "", "/sys/fs/cgroup/system.slice/cotenant.service"));
  // As in a container, whose mounts begin at its own group.
  EXPECT_THAT(OwnCgroups::find("1 0 0:1 /box /c/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
                               "2 0 0:2 /box /c/cpuset rw - cgroup cgroup rw,cpuset\n"
                               "3 0 0:3 /box /c/memory rw - cgroup cgroup rw,memory\n",
                               "3:cpu,cpuacct:/box\n2:cpuset:/box/inner\n1:memory:/boxes\n"),
              FieldsAre("/c/cpuset/inner", "", ""));
}

// Plain files stand in for version 2, which a machine with version 1 cannot offer as well.
class UnifiedCgroups : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* group : {"/cotenant-daemon", "/jobs/slot-2"})
      ASSERT_TRUE(os::make_folders(own + group));
    for (const char* file : {"/cgroup.type", "/cgroup.subtree_control",
                             "/cotenant-daemon/cgroup.procs", "/jobs/cgroup.subtree_control",
                             "/jobs/slot-2/cgroup.procs", "/jobs/slot-2/cpuset.cpus"}) {
      set(file, "");
    }
    set("/cgroup.controllers", "cpuset cpu memory\n");
  }

  void set(const std::string& file, const std::string& text) const {
    ASSERT_TRUE(os::write_file(own + file, {text}));
  }
  std::string get(const std::string& file) const { return os::read_file(own + file, 100).value(); }

  const os::TempFolder folder = os::TempFolder::create().value();
  const std::string own = folder.path();
};

TEST_F(UnifiedCgroups, TheDaemonStepsAsideAndJobsGetTheirCores) {
  set("/cgroup.procs", fmt::format("{}\n", ::getpid()));
  const Cgroups cgroups({.unified = own}, "jobs");
  EXPECT_THAT(cgroups.powers(), FieldsAre(true, true));
  EXPECT_EQ(get("/cotenant-daemon/cgroup.procs"), std::to_string(::getpid()));
  EXPECT_TRUE(cgroups.prepare({.cpus = {5, 2, 5}, .first_slot = 2}).value().join());
  EXPECT_EQ(get("/jobs/slot-2/cpuset.cpus"), "2,5");
  EXPECT_EQ(get("/jobs/slot-2/cgroup.procs"), "0");
}

TEST_F(UnifiedCgroups, AGroupThatHoldsOthersIsLeftAlone) {
  set("/cgroup.procs", fmt::format("{}\n4194305\n", ::getpid()));
  EXPECT_THAT(Cgroups({.unified = own}, "jobs").powers(), FieldsAre(false, false));
  EXPECT_EQ(get("/cotenant-daemon/cgroup.procs") + get("/cgroup.subtree_control"), "");
}

}  // namespace
}  // namespace ct::launch
