// The store by content hash, and instances that are not stored.
#include <filesystem>

#include "tests/daemon/fixture.hpp"

namespace ct::test {
namespace {

class KernelImages : public DaemonTest {
 protected:
  std::vector<std::string> stored() const {
    std::vector<std::string> hashes;
    for (const auto& file : std::filesystem::directory_iterator(path("state/images")))
      hashes.push_back(file.path().filename());
    return hashes;
  }

  Json own_kernels() const {
    Json own = Json::array();
    for (const Json& kernel : ask("kernels")) {
      if (kernel["builtin"] == false) own.push_back(kernel);
    }
    return own;
  }

  void restart() {
    kill_daemon();
    start_daemon({"--cpu-slots", "2", "--no-gpu"});
  }
};

TEST_F(KernelImages, AreKeptOnceUnderTheirHashUntilNoKernelNeedsThem) {
  const std::string first = own_kernels().at(0)["hashes"]["cpu"];
  EXPECT_THAT(stored(), testing::ElementsAre(first));
  client().add_kernels(test_kernels() + '\0');
  EXPECT_THAT(stored(), testing::ElementsAre(testing::Ne(first)));
  for (const Json& kernel : own_kernels()) {
    EXPECT_EQ(stored().size(), 1U);
    succeed({"kernel", "remove", kernel["name"]});
  }
  EXPECT_THAT(stored(), testing::IsEmpty());
}

TEST_F(KernelImages, ThatHaveChangedAreSkippedUntilAddedAgain) {
  const Json before = own_kernels();
  write("state/images/" + stored().at(0), test_kernels() + '\0');
  restart();
  EXPECT_EQ(own_kernels(), Json::array());
  client().add_kernels(test_kernels());
  restart();
  EXPECT_EQ(own_kernels(), before);
}

TEST_F(KernelImages, MayBePlainFilesInPlaceOfLinks) {
  const Json before = own_kernels();
  std::filesystem::copy(path("state/kernels"), path("copied"),
                        std::filesystem::copy_options::recursive);
  std::filesystem::remove_all(path("state/kernels"));
  std::filesystem::remove_all(path("state/images"));
  std::filesystem::rename(path("copied"), path("state/kernels"));
  restart();
  EXPECT_EQ(own_kernels(), before);
}

TEST_F(KernelImages, MakeInstancesWithGlobalsOfTheirOwn) {
  const std::string socket = path("socket");
  const cotenant_connect_options options{.size = sizeof options, .socket = socket.c_str()};
  cotenant_client* own = nullptr;
  cotenant_buffer* calls = nullptr;
  ASSERT_EQ(cotenant_connect(&options, &own), COTENANT_OK);
  ASSERT_EQ(cotenant_buffer_create(own, 4, &calls), COTENANT_OK);
  const std::string image = test_kernels() + '\0';
  const auto load = [&](const char* name) {
    cotenant_kernel* kernel = nullptr;
    cotenant_kernel_load(own, image.data(), image.size(), name, &kernel);
    return kernel;
  };
  // 0 if it fails.
  const auto count = [&](cotenant_kernel* kernel) -> std::uint32_t {
    const cotenant_arg arg{calls, 0, 4};
    cotenant_job* job = nullptr;
    if (cotenant_submit(kernel, &arg, 1, nullptr, &job) != COTENANT_OK) return 0;
    if (cotenant_wait(job, COTENANT_FOREVER, nullptr) != COTENANT_OK) return 0;
    return *static_cast<std::uint32_t*>(cotenant_buffer_data(calls));
  };
  cotenant_kernel* one = load("count_calls");
  cotenant_kernel* other = load("count_calls");
  for (std::uint32_t i = 1; i <= 20; ++i) EXPECT_EQ(count(one), i);
  EXPECT_EQ(count(other), 1U);
  EXPECT_EQ(stored().size(), 1U);
  EXPECT_EQ(load("absent"), nullptr);
  EXPECT_THAT(cotenant_last_error(), testing::HasSubstr("no kernel 'absent'"));

  cotenant_kernel_unload(one);
  EXPECT_EQ(count(one), 0U);
  EXPECT_THAT(cotenant_last_error(), testing::HasSubstr("unloaded"));
  EXPECT_EQ(count(other), 2U);

  restart();
  EXPECT_NE(load("count_calls"), nullptr);  // which connects again
  EXPECT_EQ(count(other), 1U);
  EXPECT_EQ(count(one), 0U);
  cotenant_disconnect(own);
}

}  // namespace
}  // namespace ct::test
