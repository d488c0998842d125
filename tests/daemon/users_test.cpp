// A daemon of root's, whose socket the operator has opened to another user.
#include <grp.h>
#include <sys/stat.h>

#include "client/control.hpp"
#include "knowledge/model_file.hpp"
#include "tests/daemon/fixture.hpp"
#include "tests/fake_cuda/image.hpp"

namespace ct::test {
namespace {

constexpr uid_t kGuest = 54321;

class TwoUsers : public DaemonTest {
 protected:
  void SetUp() override {
    if (::geteuid() != 0) GTEST_SKIP() << "only root can become another user";
    // A copy, since the guest's worker may not be able to reach the build folder.
    const std::string driver =
        write("driver.so", os::read_file(COTENANT_FAKE_CUDA_LIBRARY, 1U << 30U).value());
    serve({}, {"COTENANT_CUDA_DRIVER=" + driver});
    ASSERT_EQ(::chmod(path("").c_str(), 0755) + ::chmod(path("socket").c_str(), 0666), 0);
  }

  void as_guest(const std::function<void(const Client&)>& body) const {
    ChildProcess guest([&] {
      if (::setgroups(0, nullptr) != 0 || ::setgid(kGuest) != 0 || ::setuid(kGuest) != 0) return 2;
      body(connect());
      std::fflush(stdout);
      return HasFailure() ? 1 : 0;
    });
    EXPECT_EQ(guest.finish(), 0);
  }

  const std::string code_ = test_kernels();
};

TEST_F(TwoUsers, KeepTheirKernelsJobsAndRightsApart) {
  const Gated operators_job(client());
  as_guest([&](const Client& guest) {
    EXPECT_EQ(failure_of([&] { guest.kernel("whereabouts"); }).status, COTENANT_NOT_FOUND);
    EXPECT_EQ(guest.query("jobs"), "[]");
    guest.add_kernels(code_);
    const Numbers facts = guest.buffer<std::int32_t>(4);
    guest.kernel("whereabouts")(facts).get();
    EXPECT_EQ(facts[kUid], kGuest);
    const auto control = client::Control::connect(path("socket"), "guest").value();
    EXPECT_EQ(control->tell(wire::SetPolicy{}, "serial").error().status, COTENANT_DENIED);
    EXPECT_EQ(control->tell(wire::ApproveKernel{}, "00000000").error().status, COTENANT_DENIED);
  });
  EXPECT_EQ(ask("all-jobs").at(1)["tenant"], std::to_string(kGuest));
}

TEST_F(TwoUsers, SeeOnlyBuiltInKernelsAndTheirOwnInTheModel) {
  client().kernel("add").with({.device = "cpu"})(1U, client().buffer<std::uint32_t>(800)).get();
  client().kernel("empty").with({.groups = 8, .device = "cpu"})().get();
  ASSERT_TRUE(eventually([&] { return ask("model").size() == 2; }));
  as_guest([&](const Client& guest) {
    using enum wire::ModelVerb;
    const auto control = client::Control::connect(path("socket"), "guest").value();
    const auto tell = [&](wire::ModelVerb verb, std::string_view text = {}) {
      return control->tell(wire::AskModel{.verb = verb}, text);
    };
    for (const wire::ModelVerb verb : {works, pairs, evidence}) {
      EXPECT_THAT(tell(verb).value(), testing::HasSubstr("empty"));
    }
    EXPECT_EQ(Json::parse(tell(works).value()).size(), 1);
    EXPECT_EQ(Json::parse(tell(pairs).value()).back()["names"].size(), 1);
    EXPECT_EQ(knowledge::decode(tell(evidence).value()).value().back().works().size(), 1);
    EXPECT_EQ(tell(explain, "add").error().status, COTENANT_NOT_FOUND);
    for (const wire::ModelVerb verb : {export_file, import_file, reset, pause, resume}) {
      EXPECT_EQ(tell(verb).error().status, COTENANT_DENIED);
    }
    guest.add_kernels(code_);
    EXPECT_EQ(Json::parse(guest.query("model")).size(), 2);
  });
}

TEST_F(TwoUsers, AGpuKernelJoinsTheSharedWorkerOnlyOnceApproved) {
  const std::string image = fake_cuda::image_of(code_);
  const auto expect_to_run_as = [](uid_t user) {
    return [user](const Client& guest) {
      const Numbers facts = guest.buffer<std::int32_t>(4);
      guest.kernel("whereabouts").with({.device = "gpu0"})(facts).get();
      EXPECT_EQ(facts[kUid], user);
      const Numbers on_card = guest.buffer_on<std::int32_t>("gpu0", 4);
      EXPECT_EQ(failure_of(guest.kernel("whereabouts")(on_card)).status,
                user == 0 ? COTENANT_OK : COTENANT_DENIED);
    };
  };
  as_guest([&](const Client& guest) { guest.add_kernels(image); });
  as_guest(expect_to_run_as(kGuest));

  client().add_kernels(image);  // only to learn the hash
  for (const Json& kernel : ask("kernels")) {
    if (kernel["name"] == "whereabouts") succeed({"kernel", "approve", kernel["hashes"]["cuda"]});
  }
  as_guest(expect_to_run_as(0));
}

}  // namespace
}  // namespace ct::test
