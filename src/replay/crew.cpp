#include "replay/crew.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>

#include "os/clock.hpp"
#include "os/process.hpp"
#include "replay/memory.hpp"
#include "replay/tenant.hpp"

namespace ct::replay {
namespace {

constexpr std::size_t kMaxProblems = 10;
constexpr int kWatchIntervalMs = 200;

// Time for every process to hear of the start before it comes.
constexpr Nanos kLeadPerProcess = std::chrono::milliseconds(1);

// A process waits for one number before each step of a round: its allowance, the time of the
// start, and a 0 when all have ended. It answers with packets that begin with one of these.
enum class Reply : char { step_done, problem, fatal };

void reply(int channel, Reply kind, std::string_view text = {}) {
  const std::string packet = static_cast<char>(kind) + std::string(text);
  ::send(channel, packet.data(), packet.size(), MSG_NOSIGNAL);
}

std::int64_t await_order(int channel) {
  std::int64_t number = 0;
  ssize_t got = 0;
  while ((got = ::recv(channel, &number, sizeof number, 0)) < 0 && errno == EINTR) {
  }
  if (got != sizeof number) ::_exit(0);
  return number;
}

// If the process has gone, the wait for its reply says so.
void order(const os::Fd& channel, std::int64_t number) {
  ::send(channel.get(), &number, sizeof number, MSG_NOSIGNAL);
}

Result<os::Mapping> shared_memory(std::size_t bytes) {
  CT_ASSIGN(const os::Fd file, os::create_shared_memory("cotenant-replay", bytes));
  return os::Mapping::shared(file.get(), bytes);
}

}  // namespace

struct Crew::Board {
  std::uint64_t jobs;
  std::atomic<std::uint64_t> ended;
};

Crew::Board& Crew::board() const { return board_.as<Board>(); }
std::span<Job> Crew::job_table() const { return {&jobs_.as<Job>(), cast_.max_jobs}; }
std::span<Outcome> Crew::outcome_table() const {
  return {&outcomes_.as<Outcome>(), cast_.max_jobs};
}

Result<std::unique_ptr<Crew>> Crew::start(Cast cast) {
  auto crew = std::make_unique<Crew>(std::move(cast));
  CT_ASSIGN(crew->board_, shared_memory(sizeof(Board)));
  CT_ASSIGN(crew->jobs_, shared_memory(crew->cast_.max_jobs * sizeof(Job)));
  CT_ASSIGN(crew->outcomes_, shared_memory(crew->cast_.max_jobs * sizeof(Outcome)));
  while (crew->members_.size() < crew->cast_.labels.size()) CT_TRY(crew->add_member());
  return crew;
}

// The daemon takes back whatever a dead client held, so there is nothing to wind down.
Crew::~Crew() {
  std::erase_if(members_, [](const Member& member) { return member.pid == 0; });
  for (const Member& member : members_) ::kill(member.pid, SIGKILL);
  for (const Member& member : members_) os::wait_for_exit(member.pid);
}

Result<void> Crew::add_member() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return os::system_error("create a socket for a client process");
  }
  os::Fd ours(ends[0]);
  const os::Fd theirs(ends[1]);
  const pid_t parent = ::getpid();
  const pid_t pid = ::fork();
  if (pid < 0) return os::system_error("start a client process");
  if (pid == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != parent) ::_exit(1);
    serve(static_cast<std::uint32_t>(members_.size()), theirs.get());
  }
  members_.push_back({pid, std::move(ours)});
  return {};
}

// Leaves only by _exit, since the objects on its stack are the parent's.
void Crew::serve(std::uint32_t process, int channel) const {
  try {
    std::size_t problems = 0;
    const auto tell = [&](const std::string& text) {
      if (problems++ < kMaxProblems) reply(channel, Reply::problem, text);
    };
    Tenant tenant(cast_.socket, cast_.labels[process], cast_.materials,
                  {outcome_table(), &board().ended, tell});
    while (true) {
      const auto allowance_bytes = static_cast<std::uint64_t>(await_order(channel));
      problems = 0;
      tenant.prepare(job_table().first(board().jobs), process, allowance_bytes);
      reply(channel, Reply::step_done);
      tenant.run(Nanos(await_order(channel)));
      reply(channel, Reply::step_done);
      await_order(channel);
      tenant.verify();
      reply(channel, Reply::step_done);
    }
  } catch (const std::exception& error) {
    reply(channel, Reply::fatal, error.what());
  }
  // Closing a socket with an order unread would lose the reply, so it waits to be killed.
  while (true) await_order(channel);
}

Result<Round> Crew::run(std::span<const Job> jobs, const Watcher& watcher) {
  CT_ASSERT(jobs.size() <= cast_.max_jobs);
  CT_ASSIGN(const Allowances allowances,
            share_memory(jobs, cast_.materials, members_.size(), cast_.output_budget_bytes,
                         available_memory_bytes()));
  std::copy(jobs.begin(), jobs.end(), job_table().begin());
  std::fill_n(outcome_table().begin(), jobs.size(), Outcome{});
  board().jobs = jobs.size();
  board().ended = 0;

  Round round{.prepared_ahead = allowances.all_fit};
  for (std::size_t i = 0; i < members_.size(); ++i) {
    order(members_[i].channel, static_cast<std::int64_t>(allowances.output_bytes[i]));
  }
  CT_TRY(await_all(watcher, round));
  const Nanos start = os::now() + kLeadPerProcess * (1 + std::ssize(members_));
  for (const Member& member : members_) order(member.channel, start.count());
  CT_TRY(await_all(watcher, round));
  for (const Member& member : members_) order(member.channel, 0);
  CT_TRY(await_all(watcher, round));

  const std::span<const Outcome> outcomes = outcome_table().first(jobs.size());
  round.outcomes.assign(outcomes.begin(), outcomes.end());
  return round;
}

Result<void> Crew::await_all(const Watcher& watcher, Round& round) {
  std::vector<pollfd> channels;
  channels.reserve(members_.size());
  for (const Member& member : members_) channels.push_back({member.channel.get(), POLLIN, 0});
  for (std::size_t pending = channels.size(); pending != 0;) {
    const int ready = ::poll(channels.data(), channels.size(), kWatchIntervalMs);
    if (ready < 0 && errno != EINTR) return os::system_error("wait for the client processes");
    CT_TRY(watcher(board().ended));
    for (std::size_t i = 0; ready > 0 && i < channels.size(); ++i) {
      if (channels[i].revents == 0) continue;
      CT_ASSIGN(const bool step_done, hear(i, round));
      if (!step_done) continue;
      channels[i].fd = -1;
      --pending;
    }
  }
  return {};
}

// Takes one reply, and tells whether it ends the process's step.
Result<bool> Crew::hear(std::size_t process, Round& round) {
  Member& member = members_[process];
  std::array<char, 4096> packet{};
  const ssize_t got = ::recv(member.channel.get(), packet.data(), packet.size(), 0);
  if (got < 0 && errno == EINTR) return false;
  if (got <= 0) {
    ::kill(member.pid, SIGKILL);
    const int status = os::wait_for_exit(std::exchange(member.pid, 0)).value_or(0);
    return fail(COTENANT_SYSTEM,
                "the client process of {} {}; if memory ran out, give the outputs less",
                cast_.labels[process], os::describe_exit(status));
  }
  const std::string text(packet.data() + 1, static_cast<std::size_t>(got) - 1);
  const auto kind = static_cast<Reply>(packet[0]);
  if (kind == Reply::fatal) return fail(COTENANT_SYSTEM, "{}: {}", cast_.labels[process], text);
  if (kind == Reply::problem && round.problems.size() < kMaxProblems)
    round.problems.push_back(text);
  return kind == Reply::step_done;
}

}  // namespace ct::replay
