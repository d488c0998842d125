// For commands that need a daemon.
#pragma once

#include "tests/support/command.hpp"

namespace ct::test {

class CommandTestWithDaemon : public CommandTest {
 protected:
  void SetUp() override { start_daemon({"--cpu-slots", "2"}); }

  // Those of own_kernels.c.
  void add_own_kernels() const { succeed({"kernel", "add", COTENANT_OWN_KERNELS}); }
};

}  // namespace ct::test
