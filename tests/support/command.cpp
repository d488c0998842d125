#include "tests/support/command.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <thread>

#include "os/clock.hpp"
#include "os/fd.hpp"
#include "os/process.hpp"

namespace ct::test {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMaxFileBytes = std::size_t{64} << 20U;

os::Fd create(const std::string& path) {
  return os::own(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600), path).value();
}

}  // namespace

std::string beside_tests(const std::string& name) {
  return std::filesystem::path(os::own_program()).replace_filename(name);
}

Background::Background(Arguments arguments, std::vector<std::string> environment, std::string stem,
                       const Caller& caller)
    : stem_(std::move(stem)) {
  arguments.insert(arguments.begin(), beside_tests("cotenant"));
  const os::Fd out = create(stem_ + ".out");
  const os::Fd err = create(stem_ + ".err");
  std::vector<std::pair<int, int>> fds{{STDOUT_FILENO, out.get()}, {STDERR_FILENO, err.get()}};
  if (caller.input >= 0) fds.emplace_back(STDIN_FILENO, caller.input);
  // By descriptor, since another user may not be able to reach the build folder.
  const os::Fd program(::open(arguments[0].c_str(), O_RDONLY | O_CLOEXEC));
  if (const auto user = caller.user) {
    fds.emplace_back(3, program.get());
    arguments[0] = "/proc/self/fd/3";
    arguments.insert(arguments.begin(),
                     {"setpriv", fmt::format("--reuid={}", *user), fmt::format("--regid={}", *user),
                      fmt::format("--groups={}", *user + 1), "--pdeathsig=keep"});
  }
  pid_ = os::spawn({.argv = std::move(arguments),
                    .fds = std::move(fds),
                    .environment = std::move(environment),
                    .folder = caller.folder,
                    .signal_on_parent_death = SIGKILL})
             .value();
}

Background::~Background() {
  if (pid_ == 0) return;
  ::kill(pid_, SIGTERM);
  if (os::wait_for_exit(pid_, 10s)) return;
  ::kill(pid_, SIGKILL);
  os::wait_for_exit(pid_);
}

Ran Background::finish() {
  const int status = os::wait_for_exit(std::exchange(pid_, 0)).value();
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1,
          os::read_file(stem_ + ".out", kMaxFileBytes).value(),
          os::read_file(stem_ + ".err", kMaxFileBytes).value()};
}

bool eventually(const std::function<bool()>& condition) {
  for (const Nanos end = os::now() + 60s; os::now() < end; std::this_thread::sleep_for(5ms)) {
    if (condition()) return true;
  }
  return false;
}

bool is_running(pid_t pid) {
  const auto status = os::read_file(fmt::format("/proc/{}/stat", pid), kMaxFileBytes);
  return status && status->find(") Z ") == std::string::npos;
}

bool is_stopped(pid_t pid) {
  std::error_code gone;
  const std::filesystem::directory_iterator threads(fmt::format("/proc/{}/task", pid), gone);
  return !gone && std::all_of(begin(threads), end(threads), [](const auto& thread) {
    const auto status = os::read_file(thread.path() / "stat", kMaxFileBytes);
    return status && status->find(") T ") != std::string::npos;
  });
}

std::string CommandTest::read(const std::string& name) const {
  return os::read_file(path(name), kMaxFileBytes).value_or("(missing)");
}

std::string CommandTest::write(const std::string& name, std::string_view bytes) const {
  EXPECT_TRUE(os::write_file(path(name), {bytes}));
  return path(name);
}

Background CommandTest::start(const Arguments& arguments, std::vector<std::string> environment,
                              const Caller& caller) const {
  const auto sets_socket = [](const std::string& entry) {
    return entry.starts_with("COTENANT_SOCKET=");
  };
  if (std::ranges::none_of(environment, sets_socket))
    environment.push_back("COTENANT_SOCKET=" + path("socket"));
  return {arguments, std::move(environment), path(fmt::format("command{}", ++started_)), caller};
}

std::string CommandTest::succeed(const Arguments& arguments) const {
  const Ran ran = cotenant(arguments);
  EXPECT_EQ(ran.exit_code, 0) << ran.err;
  return ran.out;
}

std::string CommandTest::refusal(const Arguments& arguments) const {
  const Ran ran = cotenant(arguments);
  EXPECT_GT(ran.exit_code, 0);
  EXPECT_EQ(ran.out, "");
  return ran.err;
}

void CommandTest::start_daemon(const Arguments& options, std::vector<std::string> environment,
                               const Caller& caller) {
  Arguments arguments{"serve", "--state", path("state")};
  arguments.insert(arguments.end(), options.begin(), options.end());
  daemon_.emplace(start(arguments, std::move(environment), caller));
  ASSERT_TRUE(eventually(
      [&] { return !is_running(daemon_pid()) || cotenant({"devices"}).exit_code == 0; }));
  ASSERT_TRUE(is_running(daemon_pid())) << daemon_->finish().err;
}

void CommandTest::kill_daemon() {
  ::kill(daemon_pid(), SIGKILL);
  daemon_.reset();
}

Ran CommandTest::finish_daemon(bool signals) {
  if (signals) ::kill(daemon_pid(), SIGTERM);
  return daemon_->finish();
}

void CommandTest::TearDown() {
  if (!daemon_ || daemon_pid() == 0) return;
  const Ran daemon = finish_daemon();
  EXPECT_EQ(daemon.exit_code, 0) << daemon.err;
  for (const char* report : {"Sanitizer", "runtime error", "cotenant bug"}) {
    EXPECT_THAT(daemon.err, testing::Not(testing::HasSubstr(report)));
  }
}

}  // namespace ct::test
