// Tests that run `cotenant artico3`, or are themselves the application of a project's kernels.
#pragma once

#include <artico3.h>

#include <cstdlib>

#include "tests/support/command.hpp"

namespace ct::test {

class Artico3Test : public CommandTest {
 protected:
  static std::string project(const std::string& name) {
    return COTENANT_SOURCE_DIR "/tests/artico3/projects/" + name;
  }

  // The tests share what they compile.
  void SetUp() override { ::setenv("XDG_CACHE_HOME", COTENANT_CACHE, 1); }

  // Builds the project, starts a daemon with `options`, and calls artico3_init.
  void become_application(const std::string& name, Arguments options) {
    succeed({"artico3", "build", project(name), "-o", path("built")});
    options.emplace_back("--no-gpu");
    start_daemon(options);
    ::setenv("COTENANT_SOCKET", path("socket").c_str(), 1);
    ::setenv("COTENANT_ARTICO3_KERNELS", path("built/kernels.d").c_str(), 1);
    ASSERT_EQ(artico3_init(), 0);
    is_connected_ = true;
  }

  void TearDown() override {
    if (is_connected_) {
      EXPECT_EQ(artico3_exit(), 0);
    }
    ::unsetenv("COTENANT_ARTICO3_KERNELS");
    CommandTest::TearDown();
  }

 private:
  bool is_connected_ = false;
};

}  // namespace ct::test
