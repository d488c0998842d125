// Commands on GPUs, and slots that are drained or hang. The GPU here is the fake driver's, and MPS
// is a script.
#include <sys/stat.h>

#include <csignal>
#include <filesystem>

#include "tests/fake_cuda/image.hpp"
#include "tests/tenants/fixture.hpp"

namespace ct::test {
namespace {

class Slots : public TenantsTest {
 protected:
  void serve_fake_gpu(const std::string& yaml, int mebibytes = 46068) {
    serve_with("gpus: true\ngpu_slots: 4\n" + yaml,
               {"COTENANT_CUDA_DRIVER=" COTENANT_FAKE_CUDA_LIBRARY,
                "COTENANT_FAKE_CUDA_MIB=" + std::to_string(mebibytes),
                "COTENANT_FAKE_CUDA_STALL=" + path("stall"),
                "PATH=" + path("") + ":" + os::environment("PATH")});
  }

  Json slot(std::size_t device, std::size_t index) const {
    return json_of({"devices", "--json"})[device]["slot_states"][index];
  }
  std::size_t count_in(const std::string& state) const {
    const Json jobs = json_of({"ps", "--json"});
    return std::count_if(jobs.begin(), jobs.end(),
                         [&](const Json& one) { return one["state"] == state; });
  }
};

TEST_F(Slots, ADrainedOneFinishesItsCommandAndThenStaysEmpty) {
  serve_with("");
  const std::string running = submit(kStay, {"--slots", "2"});
  ASSERT_TRUE(reaches(running, "running"));
  EXPECT_EQ(succeed({"drain", "1"}), "cpu:1 is draining\n");
  const std::string wide = submit("true", {"--slots", "2"});
  Background drained = begin({"drain", "--wait", "CPU:1"});
  open_gate();
  EXPECT_EQ(drained.finish().out, "cpu:1 is drained\n");
  EXPECT_TRUE(reaches(running, "done"));
  EXPECT_EQ(job(wide)["cause"], "out_of_service");
  EXPECT_EQ(succeed({"run", "printenv", "COTENANT_SLOTS"}), "0\n");
  EXPECT_THAT(refusal({"drain", "cpu:2"}), HasSubstr("cpu:0 to cpu:1"));
  succeed({"drain", "--undo", "cpu:1"});
  EXPECT_TRUE(reaches(wide, "done"));
}

TEST_F(Slots, AKernelJobMovesOffADrainedOne) {
  serve({"--cpu-slots", "2", "--no-gpu"});
  const Numbers gate = client().buffer<std::int32_t>(1);
  gate[0] = 1;
  const Future job = client().kernel("busy").with({.groups = 3'000'000})(gate);
  ASSERT_TRUE(eventually([&] { return count_in("running") == 1; }));
  succeed({"drain", "--wait", "cpu"});
  EXPECT_TRUE(comes_to("busy", "waiting", 0));
  live(gate) = 0;
  succeed({"drain", "--undo", "cpu:0"});
  job.get();
}

TEST_F(Slots, AStoppedWorkerIsReplacedAndItsSlotTestedAndPutBack) {
  serve_with("slot_timeout: 1s");
  const Client library = connect();
  library.add_kernels(test_kernels());
  const Gated gated(library);
  const pid_t worker = gated.entered[0];
  ::kill(worker, SIGSTOP);
  ASSERT_TRUE(eventually([&] { return is_stopped(worker); }));
  gated.open();
  gated.job.get();
  EXPECT_FALSE(is_running(worker));
  EXPECT_TRUE(eventually([&] { return json_of({"devices", "--json"})[0]["free"] == 2; }));
  EXPECT_THAT(finish_daemon().err,
              AllOf(HasSubstr("is quarantined"), HasSubstr("has passed its test")));
}

TEST_F(Slots, AKernelThatHangsEverywhereFailsInTheEnd) {
  serve_with("slot_timeout: 300ms");
  const Client library = connect();
  library.add_kernels(test_kernels());
  EXPECT_THAT(failure_of(Gated(library).job),
              fails_with(COTENANT_KERNEL_FAILED, "each of 3 times"));
  EXPECT_TRUE(eventually([&] { return json_of({"devices", "--json"})[0]["free"] == 2; }));
}

TEST_F(Slots, OneThatHangsOnTheFakeGpuIsQuarantinedAloneAndReturnsWhenHealthy) {
  // A slot's staging grows with the card, and under a sanitizer filling it would look like a hang.
  serve_fake_gpu("slot_timeout: 3s", 256);
  const Client library = connect();
  library.add_kernels(fake_cuda::image_of(test_kernels()));
  write("stall3", "");
  const Numbers gate = library.buffer<std::int32_t>(1);
  gate[0] = 1;
  library.kernel("busy").with({.groups = 400, .device = "gpu"})(gate).get();
  EXPECT_TRUE(eventually([&] {
    return slot(0, 3)["reason"].dump().find("empty kernel") != std::string::npos;
  })) << slot(0, 3);
  EXPECT_TRUE(eventually([&] { return json_of({"devices", "--json"})[0]["free"] == 3; }));
  const Counts counts = library.buffer<std::uint32_t>(5000);
  library.kernel("add").with({.device = "gpu"})(2U, counts).get();
  EXPECT_THAT(counts.span(), testing::Each(2U));
  std::filesystem::remove(path("stall3"));
  EXPECT_TRUE(eventually([&] { return slot(0, 3)["state"] == "free"; }));
}

TEST_F(Slots, ACommandHasTheWholeFakeGpuByDefault) {
  serve_fake_gpu("");
  const std::string first =
      submit(std::string("echo $CUDA_VISIBLE_DEVICES $COTENANT_SLOTS; ") + kStay, {"--on", "gpu"});
  const std::string second = submit("true", {"--on", "gpu0", "--memory", "1MiB"});
  ASSERT_TRUE(reaches(first, "running"));
  EXPECT_EQ(job(second)["state"], "waiting");
  EXPECT_EQ(succeed({"run", "sh", "-c", "echo \"<${CUDA_VISIBLE_DEVICES-unset}>\""}), "<>\n");

  // A card that is away after a restart loses no job.
  kill_daemon();
  start_daemon({"--no-gpu"});
  EXPECT_EQ(job(second)["cause"], "no_device");
  finish_daemon();
  restart();
  succeed({"wait", second});
  EXPECT_EQ(call({"logs", first}).out, "0 0,1,2,3\n");
}

TEST_F(Slots, TimeSlicedCommandsRunAsFarAsTheFakeGpusMemoryGoes) {
  serve_fake_gpu("gpu_sharing: time-sliced");
  EXPECT_THAT(json_of({"devices", "--json"})[0]["counted"].dump(), HasSubstr("memory"));
  EXPECT_THAT(refusal({"submit", "--on", "gpu", "--memory", "46069MiB", "true"}),
              HasSubstr("46069 MiB of memory, and gpu0 has 46068 MiB"));
  submit("exec sleep 600", {"--on", "gpu", "--memory", "2000MiB", "--array", "24"});
  EXPECT_TRUE(eventually([&] { return count_in("running") == 23; }));
  EXPECT_EQ(job("24")["cause"], "memory");
  succeed({"cancel", "1"});
  EXPECT_TRUE(reaches("24", "running"));
  succeed({"cancel", "--all"});
}

TEST_F(Slots, UnderAScriptForMpsCommandsGetAShareAndAreDetachedBeforeTheyAreKilled) {
  const std::string control = write("nvidia-cuda-mps-control", R"sh(#!/bin/sh
cd "$CUDA_MPS_PIPE_DIRECTORY" && read -r question
case $question in
  get_server_list) echo 777 ;;
  'get_client_list 777') cat pid; echo 4194305 ;;
  *) kill -0 "$(cat pid)" && echo "$question" >> detached ;;
esac
)sh");
  ::chmod(control.c_str(), 0755);
  serve_fake_gpu("gpu_sharing: mps\nmps_folder: @");
  EXPECT_THAT(refusal({"submit", "--on", "gpu", "true"}),
              HasSubstr("MPS here, but it does not run"));
  write("control", "");
  const std::string id = submit(
      "echo $CUDA_MPS_ACTIVE_THREAD_PERCENTAGE $CUDA_MPS_PINNED_DEVICE_MEM_LIMIT; echo $$ > pid; "
      "exec sleep 600",
      {"--on", "gpu", "--slots", "3", "--memory", "2GiB"});
  const pid_t pid = pid_in("pid");
  EXPECT_EQ(succeed({"run", "--on", "gpu", "printenv", "CUDA_MPS_PINNED_DEVICE_MEM_LIMIT"}),
            "0=11517M\n");
  succeed({"cancel", id});
  EXPECT_EQ(call({"logs", "-f", id}).out, "75 0=2048M\n");
  EXPECT_EQ(read("detached"), fmt::format("terminate_client 777 {}\n", pid));
}

TEST_F(Slots, StoredJobsWaitForMpsInsteadOfFailing) {
  write("control", "");
  serve_fake_gpu("gpu_sharing: mps\nmps_folder: @");
  succeed({"drain", "gpu0"});
  submit("true", {"--on", "gpu", "--array", "6"});
  std::filesystem::remove(path("control"));
  succeed({"drain", "--undo", "gpu0"});
  EXPECT_TRUE(eventually([&] { return job("1")["cause"] == "system"; }));
  succeed({"cancel", "1"});
  EXPECT_TRUE(reaches("1", "cancelled"));
  write("control", "");
  succeed({"wait", "2-6"});
}

TEST_F(Slots, AReusedOneShowsNothingOfItsLastTenant) {
  serve_fake_gpu("");
  for (const char* device : {"cpu", "gpu0"}) {
    const Client earlier = connect();
    const Client later = connect();
    earlier.add_kernels(test_kernels());
    earlier.add_kernels(fake_cuda::image_of(test_kernels()));
    const Counts secret = earlier.buffer<std::uint32_t>(1U << 16U);
    earlier.kernel("add").with({.device = device})(0x5ec7e7U, secret).get();
    const Numbers seen = later.buffer<std::int32_t>(1U << 16U);
    later.kernel("writes_nothing").with({.device = device})(seen).get();
    EXPECT_EQ(std::count(seen.begin(), seen.end(), 0), seen.size()) << device;
  }
}

}  // namespace
}  // namespace ct::test
