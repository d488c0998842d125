// A daemon with a simulated FPGA, and its tenants.
#include <csignal>
#include <numeric>

#include "fpga/verilog/builtin.hpp"
#include "tests/tenants/fixture.hpp"

namespace ct::test {
namespace {

class FpgaDaemon : public TenantsTest {
 protected:
  void serve_fpga(const std::string& yaml = {}) {
    serve_with("fpgas: sim\n" + yaml);
    library_ = connect();
  }

  // vadd, under another name.
  static fpga::Design users_design() {
    fpga::Design design = fpga::builtin_design("vadd").value();
    design.name = "mine";
    return design;
  }

  struct Sum {
    Sum(const Client& client, const std::string& kernel, const std::string& device,
        std::size_t count = 1000)
        : a(client.buffer<std::int32_t>(count)), sum(client.buffer<std::int32_t>(count)) {
      std::iota(a.begin(), a.end(), 1);
      job = client.kernel(kernel).with({.device = device})(a, a, sum);
    }

    void expect_right() const {
      job->get();
      for (std::size_t i = 0; i < a.size(); ++i) ASSERT_EQ(sum[i], 2 * a[i]) << i;
    }

    Numbers a;
    Numbers sum;
    std::optional<Future> job;
  };

  std::uint64_t counted(const std::string& key) const {
    const Json status = json_of({"fpga", "status", "--json"});
    std::uint64_t total = 0;
    for (const Json& slot : status.at(0)["slots"]) total += slot[key].get<std::uint64_t>();
    return total;
  }

  std::string last_device() const { return json_of({"ps", "--all", "--json"}).back()["device"]; }
  const Client& library() const { return library_.value(); }

  // More than can run in a test's time.
  Future endless_job() const {
    return library().kernel("empty").with({.groups = 1U << 30U, .device = "fpga"})();
  }

 private:
  std::optional<Client> library_;
};

TEST_F(FpgaDaemon, SaysThatItIsSimulatedAndIsChosenLast) {
  serve_fpga();
  const Json device = json_of({"devices", "--json"}).at(0);
  EXPECT_EQ(device["name"], "fpga0");
  EXPECT_EQ(device["simulated"], true);
  EXPECT_THAT(succeed({"devices"}), HasSubstr("simulated"));
  Sum(library(), "vadd", "", 3000).expect_right();
  EXPECT_EQ(last_device(), "cpu");
  EXPECT_EQ(counted("runs"), 0U);
  Sum(library(), "vadd", "fpga", 3000).expect_right();
  EXPECT_EQ(last_device(), "fpga0");
  EXPECT_EQ(counted("runs"), 3U);
  EXPECT_THAT(failure_of([&] {
                library().kernel("merge").with({.device = "fpga"})(
                    library().buffer<std::int32_t>(2048), library().buffer<std::int32_t>(2048));
              }),
              fails_with(COTENANT_NOT_FOUND, "no variant for fpga0"));
}

TEST_F(FpgaDaemon, SendsAJobWhereItsDesignIsResident) {
  serve_fpga();
  for (int round = 0; round < 5; ++round) {
    Sum(library(), "vadd", "fpga").expect_right();
    library().kernel("empty").with({.device = "fpga"})().get();
  }
  EXPECT_EQ(counted("loads"), 2U);
  EXPECT_GE(counted("skipped_loads"), 8U);
}

TEST_F(FpgaDaemon, LoadsTheNextJobsDesignWhileItWaits) {
  serve_fpga("defaults: {max_slots: {fpga: 1}}\npolicy: one-slot");
  const Future first = endless_job();
  ASSERT_TRUE(eventually([&] { return counted("runs") > 0; }));
  const Sum next(library(), "vadd", "fpga");
  ASSERT_TRUE(eventually([&] { return counted("prefetched_loads") == 1; }));
  first.cancel();
  next.expect_right();
  EXPECT_EQ(counted("loads"), 2U);
}

TEST_F(FpgaDaemon, RunsAnotherTenantsDesignOnlyOnceItIsApproved) {
  serve_fpga(tenant_yaml({{"guest", "weight: 1"}}));
  const Client guest({.socket = path("guest")});
  guest.add_kernels(fpga::to_image(users_design()));
  std::string hash;
  for (const Json& kernel : Json::parse(guest.query("kernels"))) {
    if (kernel["name"] == "mine") hash = kernel["hashes"]["fpga"];
  }
  EXPECT_THAT(failure_of(*Sum(guest, "mine", "").job),
              fails_with(COTENANT_DENIED, "kernel approve " + hash));
  EXPECT_EQ(counted("loads"), 0U);
  succeed({"kernel", "approve", hash.substr(0, 8)});
  Sum(guest, "mine", "").expect_right();

  EXPECT_EQ(call({"fpga", "status"}, "guest").exit_code, 0);
  EXPECT_THAT(call({"fpga", "hang", "0"}, "guest").err, HasSubstr("operator"));
}

TEST_F(FpgaDaemon, RefusesAnImageThatIsCutOrOnlyForABoard) {
  serve_fpga();
  fpga::Design design = users_design();
  const std::string whole = fpga::to_image(design);
  EXPECT_THAT(failure_of([&] { library().add_kernels(whole.substr(0, whole.size() - 1)); }),
              fails_with(COTENANT_INVALID, "cut short"));
  design.simulation.clear();
  design.bitstreams[0] = "bits";
  library().add_kernels(fpga::to_image(design));
  EXPECT_THAT(failure_of(*Sum(library(), "mine", "").job),
              fails_with(COTENANT_NOT_FOUND, "only bitstreams"));
  EXPECT_EQ(counted("loads") + counted("failed_loads"), 0U);
}

TEST_F(FpgaDaemon, KeepsADesignThroughARestartAndAJobThroughTheLossOfItsWorker) {
  serve_fpga();
  library().add_kernels(fpga::to_image(users_design()));
  kill_daemon();
  restart();
  const Client again = connect();
  const std::vector<pid_t> workers = descendants_of(daemon_pid(), "cotenant-worker");
  ASSERT_EQ(workers.size(), 1U);
  ::kill(workers[0], SIGSTOP);
  const Sum sum(again, "mine", "", 20'000);
  ASSERT_TRUE(eventually([&] { return again.query("jobs").find("running") != std::string::npos; }));
  ::kill(workers[0], SIGKILL);
  sum.expect_right();
}

TEST_F(FpgaDaemon, LetsACommandHoldSlotsThatJobsThenAvoid) {
  serve_fpga();
  const std::string holder = submit(kStay, {"--on", "fpga", "--slots", "3"});
  ASSERT_TRUE(reaches(holder, "running"));
  const Sum sum(library(), "vadd", "fpga", 8000);
  sum.expect_right();
  EXPECT_EQ(counted("loads"), 1U);
  open_gate();
  EXPECT_TRUE(reaches(holder, "done"));
}

TEST_F(FpgaDaemon, VerifiesCompetingTenantsAndLearnsTheirKernels) {
  serve_fpga();
  std::string jobs = "arrival_s,tenant,kernel,groups\n";
  for (int i = 0; i < 24; ++i) {
    const char* kernels[] = {"vadd", "aes", "sobel", "vadd", "gaussian"};
    jobs += fmt::format("0,t{},{},{}\n", i % 3, kernels[i % 5], 1 + i % 4);
  }
  EXPECT_THAT(succeed({"replay", write("jobs.csv", jobs), "--on", "fpga"}),
              HasSubstr("24 verified, 0 wrong, 0 failed"));
  EXPECT_TRUE(eventually([&] { return json_of({"model", "--json"}).size() == 4; }));
}

TEST_F(FpgaDaemon, NamesWhatIsWrongWithABoard) {
  const auto refusal_of = [&](const std::string& board) {
    return refusal({"serve", "--state", path("state"), "--no-gpu", "--fpga", board});
  };
  EXPECT_THAT(refusal_of("sim:slots=17"), HasSubstr("16"));
  EXPECT_THAT(refusal_of("nothing.yaml"), HasSubstr("nothing.yaml"));
  EXPECT_THAT(refusal({"config", "check", write("bad.yaml", "fpgas: [sim, {a: b}]\n")}),
              HasSubstr("line 1"));
  serve_with("");
  EXPECT_THAT(refusal({"fpga", "status"}), HasSubstr("--fpga"));
}

}  // namespace
}  // namespace ct::test
