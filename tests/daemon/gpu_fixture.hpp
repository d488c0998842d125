// A daemon with a GPU: a real card under COTENANT_REAL_GPU, and otherwise the fake driver.
#pragma once

#include "tests/daemon/fixture.hpp"
#include "tests/fake_cuda/image.hpp"

namespace ct::test {

class GpuDaemonTest : public DaemonTest {
 protected:
  // Adds the kernels in these files, or skips the test if there is no card.
  void serve_with_gpu(Arguments files) {
    files.insert(files.begin(), {"kernel", "add"});
#ifdef COTENANT_REAL_GPU
    serve({});
    if (ask("devices").size() == 1) GTEST_SKIP() << ask("daemon")["gpu_problem"];
    succeed(files);
#else
    const std::string driver = "COTENANT_CUDA_DRIVER=" COTENANT_FAKE_CUDA_LIBRARY;
    serve({}, {driver});
    const Ran added = start(files, {driver}).finish();
    ASSERT_EQ(added.exit_code, 0) << added.err;
#endif
  }
};

}  // namespace ct::test
