#include "tests/streams/fixture.hpp"

#include <linux/capability.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <fstream>

#include "os/process.hpp"

namespace ct::test {
namespace {

// An ordinary user of a new user namespace, whose children may set up a network and use it. So the
// tests are the same for root, whose daemon would run its tenants' commands as other users.
void become_network_user() {
  const std::string user = fmt::format("1000 {} 1", ::geteuid());
  const std::string group = fmt::format("1000 {} 1", ::getegid());
  ASSERT_EQ(::unshare(CLONE_NEWUSER), 0) << "the tests of streams need user namespaces";
  std::ofstream("/proc/self/setgroups") << "deny";
  std::ofstream("/proc/self/uid_map") << user;
  std::ofstream("/proc/self/gid_map") << group;

  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> sets{};
  ASSERT_EQ(::syscall(SYS_capget, &header, sets.data()), 0);
  sets[0].inheritable = sets[0].permitted;
  ASSERT_EQ(::syscall(SYS_capset, &header, sets.data()), 0);
  for (const int capability : {CAP_NET_ADMIN, CAP_NET_RAW})
    ASSERT_EQ(::prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, capability, 0, 0), 0);
}

}  // namespace

void StreamTest::ip(Arguments arguments) {
  arguments.insert(arguments.begin(), "ip");
  const Result<os::Output> ran = os::run(
      {.argv = arguments, .environment = {"PATH=" + os::environment("PATH") + ":/usr/sbin:/sbin"}});
  ASSERT_TRUE(ran) << ran.error().message;
  ASSERT_EQ(ran->status, 0) << ran->text;
}

void StreamTest::add_link() {
  ip({"link", "add", "name", kNearEnd, "type", "veth", "peer", "name", "far"});
  for (const char* end : {kNearEnd, "far"}) ip({"link", "set", "dev", end, "up"});
}

void StreamTest::SetUp() {
  ASSERT_NO_FATAL_FAILURE(become_network_user());
  ASSERT_EQ(::unshare(CLONE_NEWNET), 0);
  ASSERT_NO_FATAL_FAILURE(add_link());
  socket_.emplace(
      fpga::PacketSocket::open(kNearEnd, fpga::PacketSocket::Hears::all_frames).value());
  configure(tenant_yaml({{"alice", ""}, {"bob", ""}}));
  start_daemon({"--config", path("config.yaml"), "--fpga", "sim:net=far"});
}

Stream StreamTest::hold(const Arguments& kernels, const std::string& tenant) {
  const std::string file = fmt::format("address{}", ++streams_);
  Arguments arguments{"stream"};
  arguments.insert(arguments.end(), kernels.begin(), kernels.end());
  arguments.insert(arguments.end(), {"--", "sh", "-c",
                                     fmt::format("echo $COTENANT_JOB > {}; exec sleep 300", file)});
  Stream stream{begin(arguments, tenant), {}};
  EXPECT_TRUE(
      eventually([&] { return read(file).ends_with('\n') || !is_running(stream.process.pid()); }));
  if (!read(file).ends_with('\n')) throw std::runtime_error(stream.process.finish().err);
  stream.description["job"] = pid_in(file);
  stream.description = counters(stream, tenant);
  return stream;
}

Json StreamTest::counters(const Stream& stream, const std::string& tenant) const {
  const Ran ran = call({"stream", "--show", stream.job(), "--json"}, tenant);
  EXPECT_EQ(ran.exit_code, 0) << ran.err;
  return Json::parse(ran.out);
}

Arguments StreamTest::sending(Arguments arguments, const std::string& in, const std::string& out) {
  arguments.insert(arguments.begin(), "stream");
  arguments.insert(arguments.end(), {"--in", in, "--out", out, "--interface", kNearEnd});
  if (std::ranges::count(arguments, "--timeout") == 0) arguments.emplace_back("--timeout=1m");
  return arguments;
}

std::string StreamTest::on_cpu(const Arguments& kernels, std::string image) const {
  for (const std::string& kernel : kernels) {
    succeed({"call", kernel, "--on", "cpu", "--in", "image=" + write("cpu-in.bin", image), "--out",
             "result=" + path("cpu-out.bin")});
    image = read("cpu-out.bin");
  }
  return image;
}

void StreamTest::send(const MacAddress& to, std::string_view rest) const {
  EXPECT_TRUE(socket_->send(frame_of(to, socket_->address(), rest)));
}

std::string StreamTest::next_frame() const {
  std::optional<std::string> frame;
  // The far end's own chatter, such as IPv6's, is multicast.
  EXPECT_TRUE(
      eventually([&] { return (frame = socket_->receive()) && (frame->front() & 1) == 0; }));
  return frame.value_or("");
}

std::string StreamTest::reply_of(const Stream& stream, std::string_view rest) const {
  return frame_of(socket_->address(), stream.address(), rest);
}

}  // namespace ct::test
