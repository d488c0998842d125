// Whether the daemon still answers beside many clients and a long queue.
#include <sys/resource.h>

#include <cotenant/cotenant.hpp>
#include <future>

#include "bench/lab.hpp"
#include "bench/support.hpp"
#include "bench/tenants/parts.hpp"
#include "client/control.hpp"
#include "core/text.hpp"
#include "os/clock.hpp"
#include "wire/command_request.hpp"

namespace ct::bench {
namespace {

constexpr int kClients = 500;
constexpr int kQueuedJobs = 100'000;
constexpr int kSubmitters = 20;

// One request for each job, since an array would share most of what is kept. Each has an
// environment of its own, too.
Result<void> queue_jobs(const Lab& lab, int submitter) {
  CT_ASSIGN(const auto control, client::Control::connect(lab.path("socket"), "bench"));
  wire::CommandRequest request{.recipe = {.folder = "/"}};
  request.recipe.environment = {"PATH=" + os::environment("PATH"),
                                "FILLER=" + std::string(2000, 'x'), ""};
  for (int job = submitter; job < kQueuedJobs; job += kSubmitters) {
    request.recipe.argv = {"sh", "-c", "exec sleep 3600",
                           fmt::format("--input=data/part-{}.bin", job)};
    request.recipe.environment.back() = fmt::format("PART={}", job);
    request.key = job + 1;
    CT_TRY(control->ask<wire::CommandSubmitted>(wire::SubmitCommand{}, wire::pack(request)));
  }
  return {};
}

// The whole process, with its output read through a pipe and dropped.
Result<void> time_command(const Lab& lab, const std::vector<std::string>& arguments,
                          std::uint32_t rounds) {
  std::vector<double> ms;
  std::size_t bytes = 0;
  std::vector<char> sink(1U << 16U);
  for (std::uint32_t round = 0; round < rounds; ++round) {
    CT_ASSIGN(auto pipe, os::make_pipe());
    CT_ASSIGN(const os::Fd quiet, os::open_null());
    os::SpawnOptions options{
        .argv = arguments,
        .fds = {{STDOUT_FILENO, pipe.second.get()}, {STDERR_FILENO, quiet.get()}},
        .environment = {"COTENANT_SOCKET=" + lab.path("socket")}};
    options.argv.insert(options.argv.begin(), sibling_program("cotenant"));
    const Nanos began = os::now();
    CT_ASSIGN(const pid_t pid, os::spawn(options));
    pipe.second = {};
    bytes = 0;
    for (ssize_t got = 0; (got = ::read(pipe.first.get(), sink.data(), sink.size())) > 0;)
      bytes += got;
    if (os::wait_for_exit(pid) != 0)
      return fail(COTENANT_SYSTEM, "`cotenant {}` failed", arguments.front());
    ms.push_back(to_millis(os::now() - began));
  }
  fmt::print("  {:24} {} ms, {} bytes\n", join(arguments, " "), spread_cell(ms, 1), bytes);
  return {};
}

}  // namespace

Result<void> measure_crowd(std::uint32_t rounds) {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
  CT_ASSIGN(const auto lab, Lab::open());
  std::vector<std::pair<cotenant::Client, cotenant::Buffer<char>>> clients;
  for (int i = 0; i < kClients; ++i) {
    const cotenant::Client client({.socket = lab->path("socket")});
    client.kernel("empty");
    clients.emplace_back(client, client.buffer<char>(4096));
  }

  Nanos began = os::now();
  std::vector<std::future<Result<void>>> submitters;
  submitters.reserve(kSubmitters);
  for (int i = 0; i < kSubmitters; ++i)
    submitters.push_back(std::async(std::launch::async, queue_jobs, std::cref(*lab), i));
  for (auto& submitter : submitters) CT_TRY(submitter.get());
  fmt::print("crowd: {} clients, and {} jobs that {} connections queued in {:.1f} s\n", kClients,
             kQueuedJobs, kSubmitters, to_seconds(os::now() - began));
  for (const std::vector<std::string>& command : {std::vector<std::string>{"submit", "true"},
                                                  {"ps"},
                                                  {"ps", "--json"},
                                                  {"why", "99999"},
                                                  {"top"}}) {
    CT_TRY(time_command(*lab, command, rounds));
  }
  CT_ASSIGN(const double megabytes, lab->peak_megabytes());
  fmt::print("  the daemon's peak memory  {:.0f} MB\n", megabytes);

  lab->kill();
  began = os::now();
  CT_TRY(lab->start());
  const double restart_s = to_seconds(os::now() - began);
  CT_ASSIGN(const double restarted_megabytes, lab->peak_megabytes());
  fmt::print("  after kill -9             serves again in {:.2f} s, with a peak of {:.0f} MB\n",
             restart_s, restarted_megabytes);
  return {};
}

}  // namespace ct::bench
