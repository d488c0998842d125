// Short jobs from a shell's loop, against task-spooler. Both have a slot for each core, and are
// timed from the first submission until the last job has ended.
#include <algorithm>
#include <thread>

#include "bench/lab.hpp"
#include "bench/support.hpp"
#include "bench/tenants/parts.hpp"
#include "core/text.hpp"
#include "os/clock.hpp"
#include "os/fd.hpp"

namespace ct::bench {
namespace {

constexpr std::size_t kJobs = 1000;

struct Contender {
  const char* name;
  bool is_peer;
  const char* script;  // $1 is the program, and $2 the number of jobs
  std::vector<double> seconds{};
};

std::size_t count_of(std::string_view word, std::string_view text) {
  std::size_t count = 0;
  for (auto at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1))
    ++count;
  return count;
}

Result<double> time_script(const Contender& contender, const std::string& program,
                           const std::vector<std::string>& environment) {
  CT_ASSIGN(const os::Fd quiet, os::open_null());
  const Nanos began = os::now();
  CT_ASSIGN(
      const pid_t pid,
      os::spawn({.argv = {"sh", "-ec", contender.script, "sh", program, std::to_string(kJobs)},
                 .fds = {{STDOUT_FILENO, quiet.get()}},
                 .environment = environment}));
  if (os::wait_for_exit(pid) != 0) return fail(COTENANT_SYSTEM, "{} failed", contender.name);
  return to_seconds(os::now() - began);
}

Result<double> time_own(const Contender& contender) {
  CT_ASSIGN(const auto lab, Lab::open());
  CT_ASSIGN(const double seconds, time_script(contender, sibling_program("cotenant"),
                                              {"COTENANT_SOCKET=" + lab->path("socket")}));
  // All of it must have been stored by then.
  lab->kill();
  CT_TRY(lab->start());
  CT_ASSIGN(const std::string jobs, lab->cotenant({"ps", "--all", "--json"}));
  if (count_of(R"("state":"done")", jobs) != kJobs)
    return fail(COTENANT_SYSTEM, "not all of cotenant's jobs are stored as done");
  return seconds;
}

Result<double> time_peer(const Contender& contender) {
  CT_ASSIGN(const os::TempFolder folder, os::TempFolder::create());
  const std::vector<std::string> environment{"TS_SOCKET=" + folder.path() + "/socket",
                                             "TMPDIR=" + folder.path(),
                                             fmt::format("TS_MAXFINISHED={}", 2 * kJobs)};
  const auto tsp = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "tsp");
    return os::run({.argv = std::move(arguments), .environment = environment});
  };
  CT_TRY(tsp({"-S", std::to_string(std::thread::hardware_concurrency())}));
  Result<double> seconds = time_script(contender, "tsp", environment);
  // Its wait is for the last job alone, so one may still run. That is not counted against it.
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  const auto list = tsp({"-l"});
  CT_TRY(tsp({"-K"}));
  if (seconds && (!list || count_of("finished", list->text) != kJobs))
    return fail(COTENANT_SYSTEM, "not all of task-spooler's jobs finished");
  return seconds;
}

}  // namespace

Result<void> compare_spoolers(std::uint32_t rounds) {
  std::vector<Contender> contenders{
      {"cotenant submit, in a loop", false,
       R"(for i in $(seq $2); do "$1" submit true; done; "$1" wait 1-$2)"},
      {"tsp, in a loop", true, R"(for i in $(seq $2); do "$1" true; done; "$1" -w)"},
      {"tsp -n, which keeps no output", true,
       R"(for i in $(seq $2); do "$1" -n true; done; "$1" -w)"},
      {"cotenant submit --array", false, R"("$1" submit --array $2 true; "$1" wait 1-$2)"}};
  for (std::uint32_t round = 0; round < rounds; ++round) {
    for (Contender& contender : contenders) {
      CT_ASSIGN(contender.seconds.emplace_back(),
                contender.is_peer ? time_peer(contender) : time_own(contender));
    }
  }
  const double best_peer = std::min(median(contenders[1].seconds), median(contenders[2].seconds));
  fmt::print("spooler: seconds for {} jobs of `true`, and the median over task-spooler's best\n",
             kJobs);
  for (const Contender& contender : contenders) {
    fmt::print("  {:32} {}  {:.2f}\n", contender.name, spread_cell(contender.seconds, 2),
               median(contender.seconds) / best_peer);
  }
  return {};
}

}  // namespace ct::bench
