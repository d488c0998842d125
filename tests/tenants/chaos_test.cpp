// Kills real clients, workers, keepers, the launcher and the daemon at random, while jobs of every
// kind come in. $COTENANT_CHAOS_KILLS says how often, and $COTENANT_CHAOS_SEED chooses whom.
#include <fcntl.h>

#include <csignal>
#include <filesystem>
#include <list>
#include <map>
#include <set>
#include <thread>

#include "core/rng.hpp"
#include "core/text.hpp"
#include "tests/tenants/fixture.hpp"

namespace ct::test {
namespace {

// It notes each start and end. Two jobs on one slot would meet at its lock, which whatever the job
// has left behind still holds.
constexpr const char* kScript = R"(
echo "$1 $COTENANT_JOB" >> started
exec 9> "slot$COTENANT_SLOTS"
flock -n 9 || echo "$COTENANT_JOB" >> overlaps
setsid sleep 600 &
echo $! >> children
sleep "0.0$2"
echo "$COTENANT_JOB" >> ended)";

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  return parse_unsigned(os::environment(name)).value_or(otherwise);
}

class Chaos : public TenantsTest {
 protected:
  void SetUp() override {
    serve_with("cpu_slots: 3");
    connect().add_kernels(test_kernels());
  }

  std::vector<std::string> lines_of(const std::string& name) const {
    std::vector<std::string> lines;
    const std::string text = read(name);
    for (std::string_view rest = text; rest.ends_with('\n');)
      lines.emplace_back(take_until(rest, '\n'));
    return lines;
  }

  // Checks each result, and notes anything but a right one or an error that a kill explains.
  int call_kernels_for_ever() const {
    const os::Fd notes(::open(path("kernel-notes").c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600));
    std::optional<Client> library;
    for (std::size_t round = 0; !std::filesystem::exists(path("calm")); ++round) {
      const Failure failure = failure_of([&] {
        if (!library) library = connect();
        const Counts counts = library->buffer<std::uint32_t>(round % 2 == 0 ? 1 : 40);
        library->kernel("slow_count")(round % 2 == 0 ? 0U : 300U, counts).get();
        const bool right = std::all_of(counts.begin(), counts.end(),
                                       [](std::uint32_t count) { return count == 1; });
        std::ignore = os::write_all(notes.get(), right ? "right\n" : "wrong\n");
      });
      if (failure.status != COTENANT_OK && failure.status != COTENANT_NO_DAEMON &&
          failure.status != COTENANT_DEVICE_LOST &&
          failure.message.find("SIGKILL") == std::string::npos) {
        std::ignore = os::write_all(notes.get(), failure.message + "\n");
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return 0;
  }

  void add_work() {
    for (std::uint64_t jobs = 1 + rng_.below(3); jobs > 0; --jobs) {
      const bool detached = rng_.below(4) != 0;
      const Arguments command{detached ? "submit" : "run",
                              "sh",
                              "-c",
                              kScript,
                              "job",
                              fmt::format("{}", ++requests_),
                              fmt::format("{}", rng_.below(9))};
      clients_.emplace_back(begin(command));
    }
    if (callers_.size() < 2) callers_.emplace_back([this] { return call_kernels_for_ever(); });
  }

  // Returns what was killed; null if there was none of the kind chosen.
  const char* kill_something() {
    const auto one_of = [&](const std::vector<pid_t>& pids, const char* what) {
      return !pids.empty() && ::kill(pids[rng_.below(pids.size())], SIGKILL) == 0 ? what : nullptr;
    };
    const std::uint64_t roll = rng_.below(100);
    if (roll < 25) {
      kill_daemon();
      restart();
      return "the daemon";
    }
    if (roll < 45) {
      std::vector<pid_t> alive;
      for (const Background& one : clients_) {
        if (is_running(one.pid())) alive.push_back(one.pid());
      }
      return one_of(alive, "a command's client");
    }
    if (roll < 57) {
      callers_.pop_front();
      return "a kernel's client";
    }
    if (roll < 75) return one_of(descendants_of(daemon_pid(), "cotenant-worker"), "a worker");
    if (roll < 85) return one_of(descendants_of(daemon_pid(), "sh"), "a command");
    if (roll < 95) return one_of(descendants_of(daemon_pid(), "cotenant-keeper"), "a keeper");
    return one_of(descendants_of(daemon_pid(), "cotenant-launch"), "the launcher");
  }

  void collect_ids(bool waits) {
    clients_.remove_if([&](Background& one) {
      if (!waits && is_running(one.pid())) return false;
      if (const auto id = parse_unsigned(trim(one.finish().out))) {
        EXPECT_TRUE(accepted_.insert(*id).second) << "id " << *id << " twice";
      }
      return true;
    });
  }

  // A final state that has been shown must stay.
  std::map<std::uint64_t, Json> commands_now() {
    std::map<std::uint64_t, Json> jobs;
    for (const Json& one : json_of({"ps", "--all", "--json"})) {
      if (one["kind"] == "command") jobs[one["id"]] = one;
    }
    for (const std::uint64_t id : accepted_) {
      const Json state = jobs.contains(id) ? jobs[id]["state"] : "missing";
      EXPECT_NE(state, "missing") << id;
      if (state != "waiting" && state != "running") {
        EXPECT_EQ(shown_.emplace(id, state).first->second, state) << id;
      }
    }
    return jobs;
  }

  Rng rng_{setting("COTENANT_CHAOS_SEED", 1)};
  std::uint64_t requests_ = 0;
  std::list<Background> clients_;
  std::list<ChildProcess> callers_;
  std::set<std::uint64_t> accepted_;
  std::map<std::uint64_t, Json> shown_;
};

TEST_F(Chaos, NoJobIsLostRunTwiceOrStuckAndNothingLeaks) {
  expect_idle();
  const Footprint baseline = resting_footprint();
  std::map<std::string, int> kills;
  for (std::uint64_t left = setting("COTENANT_CHAOS_KILLS", 80); left > 0 && !HasFailure();) {
    add_work();
    std::this_thread::sleep_for(std::chrono::microseconds(rng_.below(80'000)));
    const char* killed = kill_something();
    if (killed == nullptr) continue;
    ++kills[killed];
    collect_ids(false);
    if (--left % 10 == 0) commands_now();
  }
  write("calm", "");
  for (ChildProcess& caller : callers_) EXPECT_EQ(caller.finish(), 0);
  collect_ids(true);
  expect_idle();
  EXPECT_TRUE(eventually([&] { return resting_footprint() == baseline; }));

  std::map<std::uint64_t, int> starts;
  std::set<std::string> requests;
  for (const std::string& line : lines_of("started")) {
    EXPECT_TRUE(requests.insert(line.substr(0, line.find(' '))).second) << "run twice: " << line;
    ++starts[std::stoull(line.substr(line.find(' ')))];
  }
  const std::vector<std::string> ended = lines_of("ended");
  const std::map<std::uint64_t, Json> jobs = commands_now();
  std::map<std::string, int> states;
  for (const std::uint64_t id : accepted_) {
    const Json& one = jobs.at(id);
    ++states[one["state"]];
    // Only a job that was running may be lost, and only one that was itself killed may fail.
    EXPECT_TRUE(one["state"] == "done" || one["state"] == "lost" || one["exit_code"] == 137) << one;
    EXPECT_TRUE(one["state"] != "done" ||
                (starts[id] > 0 && std::ranges::count(ended, std::to_string(id)) > 0))
        << one;
  }
  EXPECT_LE(states["lost"], 3 * (kills["the daemon"] + kills["the launcher"]) + kills["a keeper"]);
  EXPECT_GT(states["done"], accepted_.size() / 3);
  EXPECT_EQ(read("overlaps"), "(missing)");
  for (const std::string& child : lines_of("children")) {
    EXPECT_NE(os::read_file("/proc/" + child + "/cmdline", 4096).value_or(""), std::string("sleep\0"
                                                                                           "600\0",
                                                                                           10))
        << child;
  }
  const std::vector<std::string> notes = lines_of("kernel-notes");
  EXPECT_THAT(std::set(notes.begin(), notes.end()), testing::ElementsAre("right"));
  fmt::print("killed: {}\naccepted jobs: {}\nright kernel results: {}\n", Json(kills).dump(),
             Json(states).dump(), notes.size());
}

}  // namespace
}  // namespace ct::test
