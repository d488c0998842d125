#include "daemon/session.hpp"

#include <gtest/gtest.h>

namespace ct::daemon {
namespace {

TEST(Session, CountsAnUnloadedKernelUntilItsLastJobHasEnded) {
  Session session(ClientId{1}, nullptr, {},
                  os::Mapping::anonymous(sizeof(wire::ClientArea)).value(), {});
  const auto code = std::make_shared<const Code>(Code{std::string(std::size_t{32} << 20U, 'x')});
  std::uint32_t last_id = 0;
  std::vector<std::shared_ptr<const Kernel>> of_jobs;
  const auto load_submit_and_unload = [&]() -> Result<void> {
    const auto kernel = std::make_shared<Kernel>();
    kernel->id = KernelId{++last_id};
    kernel->variants.front() = code;
    CT_TRY(session.pin(kernel));
    of_jobs.push_back(kernel);
    session.unpin(kernel->id);
    return {};
  };
  for (int i = 0; i < 16; ++i) ASSERT_TRUE(load_submit_and_unload());
  EXPECT_TRUE(session.kernels.empty());
  const Result<void> refused = load_submit_and_unload();
  ASSERT_FALSE(refused);
  EXPECT_EQ(refused.error().status, COTENANT_LIMIT);
  of_jobs.pop_back();
  EXPECT_TRUE(load_submit_and_unload());
}

}  // namespace
}  // namespace ct::daemon
