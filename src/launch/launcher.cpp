#include "launch/launcher.hpp"

#include <sys/epoll.h>

#include "core/text.hpp"
#include "os/clock.hpp"
#include "os/process.hpp"

namespace ct::launch {
namespace {

using Turn = os::Poller::Turn;

constexpr std::size_t kMaxReplyBytes = 1U << 16U;
constexpr Nanos kSetupTimeout = std::chrono::seconds(60);
constexpr Nanos kIdleTime = std::chrono::milliseconds(50);
constexpr Nanos kExitTimeout = std::chrono::seconds(10);

}  // namespace

Result<void> Process::watch(os::Poller& poller, std::function<void(const End&)> on_end) {
  on_end_ = std::move(on_end);
  CT_ASSIGN(watch_, poller.watch(channel_.fd(), EPOLLIN | EPOLLOUT, [this] {
    channel_.flush();
    const auto message = channel_.try_receive();
    if (message && !*message) return Turn::done;
    watch_ = {};
    End end;
    if (const auto ended = message ? (*message)->as<Ended>() : std::nullopt) {
      end = {ended->status, printable(ended->text, 1000), ended->out_of_memory != 0,
             ended->never_forked != 0};
      if (!end.never_forked)
        launcher_.idle_keepers_.emplace_back(os::now() + kIdleTime, std::move(channel_));
    }
    std::exchange(on_end_, nullptr)(end);
    return Turn::done;
  }));
  return {};
}

Result<std::unique_ptr<Launcher>> Launcher::start(const Mandate& mandate) {
  auto launcher = std::make_unique<Launcher>(mandate);
  CT_TRY(launcher->spawn());
  return launcher;
}

Launcher::~Launcher() {
  watch_ = {};
  idle_keepers_.clear();
  channel_.reset();
  if (pid_ != 0) os::wait_for_exit(pid_, kExitTimeout);
}

Result<void> Launcher::spawn() {
  CT_ASSIGN(auto ends, os::make_socket_pair());
  CT_ASSIGN(const os::Fd no_input, os::open_null());
  // Through /proc, it stays of the daemon's own release when the program file is replaced.
  CT_ASSIGN(
      pid_,
      os::spawn({.argv = {"cotenant", std::string(kLauncherCommand),
                          std::to_string(mandate_.daemon_uid), std::to_string(mandate_.daemon_gid),
                          mandate_.root_jobs ? "1" : "0", mandate_.cgroups ? "1" : "0"},
                 .program = "/proc/self/exe",
                 .fds = {{STDIN_FILENO, no_input.get()}, {kLauncherSocketFd, ends.second.get()}},
                 .own_session = true}));
  channel_.emplace(std::move(ends.first), kMaxReplyBytes);
  is_ready_ = false;
  return {};
}

Result<void> Launcher::introduce() {
  channel_->send(Setup{}, {}, {lock_, logs_});
  CT_ASSIGN(watch_, poller_->watch(channel_->fd(), EPOLLIN | EPOLLOUT, [this] {
    channel_->flush();
    const auto message = channel_->try_receive();
    if (!message) replace();
    if (!message || !*message) return Turn::done;
    is_ready_ = true;
    return Turn::again;
  }));
  return {};
}

Result<void> Launcher::set_up(int lock, int logs, os::Poller& poller) {
  lock_ = lock;
  logs_ = logs;
  poller_ = &poller;
  CT_TRY(introduce());
  const auto message = channel_->receive(kSetupTimeout);
  const auto ready = message ? message->as<Ready>() : std::nullopt;
  if (!ready)
    return fail(COTENANT_SYSTEM,
                "the process that launches jobs did not start; see the messages above");
  powers_ = ready->powers;
  is_ready_ = true;
  return {};
}

void Launcher::replace() {
  idle_keepers_.clear();
  watch_ = {};
  if (::geteuid() != started_as_ || !is_ready_) {
    failure_ = {
        COTENANT_SYSTEM,
        "the process that launches jobs has died, and cannot be replaced; start the daemon again"};
  } else if (const auto replaced = spawn().and_then([this] { return introduce(); }); !replaced) {
    failure_ = replaced.error();
  }
}

Result<std::unique_ptr<Process>> Launcher::launch(Request request, std::span<const int> fds) {
  if (!failure_ && channel_->peer_gone()) replace();
  if (failure_) return fail(*failure_);
  CT_ASSIGN(wire::Channel keeper, find_keeper());
  keeper.send(Start{}, wire::pack(std::move(request)), fds);
  return std::make_unique<Process>(*this, std::move(keeper));
}

Result<wire::Channel> Launcher::find_keeper() {
  while (!idle_keepers_.empty()) {
    wire::Channel keeper = std::move(idle_keepers_.back().second);
    idle_keepers_.pop_back();
    if (!keeper.peer_gone()) return keeper;
  }
  CT_ASSIGN(auto ends, os::make_socket_pair());
  channel_->send(Keep{}, {}, {ends.second.get()});
  return wire::Channel(std::move(ends.first), kMaxReplyBytes);
}

std::optional<Nanos> Launcher::next_deadline() const {
  return idle_keepers_.empty() ? std::nullopt : std::optional(idle_keepers_.front().first);
}

void Launcher::step(Nanos now) {
  while (!idle_keepers_.empty() && idle_keepers_.front().first <= now) idle_keepers_.pop_front();
}

}  // namespace ct::launch
