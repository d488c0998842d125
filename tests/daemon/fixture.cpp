#include "tests/daemon/fixture.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <map>

#include "core/text.hpp"
#include "os/process.hpp"

namespace ct::test {
namespace {

std::size_t count_of(const std::string& word, const std::string& text) {
  std::size_t count = 0;
  for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) ++count;
  return count;
}

}  // namespace

Failure failure_of(const std::function<void()>& action) {
  try {
    action();
    return {};
  } catch (const cotenant::Error& error) {
    return {error.status(), error.what()};
  }
}

Gated::Gated(const Client& client, const std::string& kernel)
    : gate(client.buffer<std::int32_t>(1)), entered(client.buffer<std::int32_t>(1)) {
  gate[0] = 1;
  job = client.kernel(kernel).with({.device = "cpu"})(gate, entered);
  EXPECT_TRUE(eventually([&] { return live(entered) != 0; }));
}

Footprint footprint_of(pid_t pid) {
  namespace fs = std::filesystem;
  const std::string folder = fmt::format("/proc/{}", pid);
  Footprint footprint;
  footprint.descriptors = std::distance(fs::directory_iterator(folder + "/fd"), {});
  footprint.shared_mappings =
      count_of("memfd:", os::read_file(folder + "/maps", 1U << 24U).value());
  footprint.descendants = descendants_of(pid).size();
  return footprint;
}

testing::AssertionResult shrinks_to(pid_t pid, const Footprint& before) {
  Footprint now;
  const bool shrank = eventually([&] {
    now = footprint_of(pid);
    return now.descriptors <= before.descriptors && now.shared_mappings == before.shared_mappings &&
           now.descendants == before.descendants;
  });
  return testing::AssertionResult(shrank)
         << fmt::format("descriptors {} to {}, shared mappings {} to {}, descendants {} to {}",
                        before.descriptors, now.descriptors, before.shared_mappings,
                        now.shared_mappings, before.descendants, now.descendants);
}

std::vector<pid_t> descendants_of(pid_t ancestor, const std::string& name) {
  std::multimap<pid_t, std::pair<pid_t, bool>> children;
  for (const auto& process : std::filesystem::directory_iterator("/proc")) {
    const auto pid = parse_unsigned(process.path().filename().string());
    const std::string status =
        pid ? os::read_file(process.path() / "status", 1U << 16U).value_or("") : "";
    const std::size_t parent = status.find("\nPPid:\t");
    if (parent == std::string::npos) continue;
    children.emplace(std::stoi(status.substr(parent + 7)),
                     std::pair(*pid, name.empty() || status.starts_with("Name:\t" + name + "\n")));
  }
  std::vector<pid_t> found;
  for (std::vector<pid_t> open{ancestor}; !open.empty();) {
    const pid_t parent = open.back();
    open.pop_back();
    while (const auto child = children.extract(parent)) {
      open.push_back(child.mapped().first);
      if (child.mapped().second) found.push_back(child.mapped().first);
    }
  }
  return found;
}

ChildProcess::ChildProcess(const std::function<int()>& body) : pid_(::fork()) {
  if (pid_ != 0) return;
  try {
    std::_Exit(body());
  } catch (const std::exception& error) {
    fmt::print(stderr, "in the child: {}\n", error.what());
    std::_Exit(99);
  }
}

void ChildProcess::kill() {
  if (pid_ <= 0) return;
  ::kill(pid_, SIGKILL);
  finish();
}

int ChildProcess::finish() {
  const int status = os::wait_for_exit(std::exchange(pid_, 0)).value();
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

void DaemonTest::serve(const Arguments& options, std::vector<std::string> environment) {
  start_daemon(options, std::move(environment));
  client_ = connect();
  client().add_kernels(test_kernels());
}

bool DaemonTest::comes_to(const std::string& kernel, const std::string& state, int slots) const {
  return eventually([&] {
    const Json jobs = ask("jobs");
    return std::any_of(jobs.begin(), jobs.end(), [&](const Json& job) {
      return job["kernel"] == kernel && job["state"] == state && job["slots"] == slots;
    });
  });
}

void DaemonTest::expect_healthy() const {
  EXPECT_TRUE(eventually([&] { return ask("jobs").empty(); })) << ask("jobs");
  for (const Json& device : ask("devices")) EXPECT_EQ(device["free"], device["slots"]);
  const Counts counts = client().buffer<std::uint32_t>(1000);
  client().kernel("add").with({.device = "cpu"})(3U, counts).get();
  EXPECT_THAT(counts.span(), testing::Each(3U));
}

std::string DaemonTest::test_kernels() {
  return os::read_file(beside_tests("libdaemon_test_kernels.so"), 1U << 24U).value();
}

}  // namespace ct::test
