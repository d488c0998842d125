#include "launch/keeper.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "launch/kin.hpp"
#include "launch/log_writer.hpp"
#include "launch/mps.hpp"
#include "launch/program.hpp"
#include "os/clock.hpp"
#include "wire/channel.hpp"

namespace ct::launch {
namespace {

// While killing: how often to look for processes that were forked meanwhile.
constexpr Nanos kSweepGap = std::chrono::milliseconds(20);

class Keeper {
 public:
  Keeper(wire::Channel& daemon, const os::Fd& signals, Request request,
         const Inheritance& inheritance)
      : daemon_(daemon),
        signals_(signals),
        request_(std::move(request)),
        inheritance_(inheritance) {}

  Result<void> start(std::vector<os::Fd> fds) {
    os::Fd output;
    if (request_.log_limit_bytes > 0) {
      CT_ASSIGN(std::tie(output_, output), os::make_pipe());
      ::fcntl(output_.get(), F_SETFL, O_NONBLOCK);
      // Or it could not open /dev/stdout.
      if (request_.user)
        std::ignore = ::fchown(output.get(), request_.user->uid, request_.user->gid);
      log_.emplace(inheritance_.logs, request_.log_name, request_.log_limit_bytes,
                   inheritance_.mandate.daemon_uid);
    }
    CT_ASSIGN(program_, Program::start(request_, fds, output.get(), inheritance_));
    return {};
  }

  // Returns whether the keeper may take another.
  bool mind() {
    while (true) {
      wait_for_news();
      if (!reap()) break;
      // What it leaves behind would share its slots with the next job.
      if (status_) stop();
      if (os::now() >= kill_at_) kill_all();
    }
    if (output_) log_->copy_from(output_.get());
    if (log_) log_->finish();
    const Ended ended{.status = status_.value_or(0),
                      .out_of_memory = program_->ran_out_of_memory()};
    const std::string start_error = program_->start_error();
    program_.reset();
    if (!dismissed_) daemon_.send(ended, start_error);
    return !dismissed_;
  }

 private:
  void wait_for_news() {
    std::array<pollfd, 3> watched{{{daemon_gone_ ? -1 : daemon_.fd(), POLLIN, 0},
                                   {signals_.get(), POLLIN, 0},
                                   {output_.get(), POLLIN, 0}}};
    const timespec left = os::to_timespec(std::max(kill_at_ - os::now(), Nanos{}));
    ::ppoll(watched.data(), watched.size(), kill_at_ == Nanos::max() ? nullptr : &left, nullptr);
    if (watched[0].revents != 0) obey();
    for (signalfd_siginfo signal{}; ::read(signals_.get(), &signal, sizeof signal) > 0;) {
      if (signal.ssi_signo != SIGTERM) continue;
      dismissed_ = true;
      kill_at_ = {};
    }
    if (watched[2].revents != 0 && !log_->copy_from(output_.get())) output_ = {};
  }

  void obey() {
    const auto message = daemon_.try_receive();
    daemon_gone_ = !message;
    if (daemon_gone_ || (*message && (*message)->as<Kill>())) {
      kill_at_ = {};
    } else if (*message && (*message)->as<Stop>()) {
      stop();
    } else if (const auto signal = *message ? (*message)->as<Signal>() : std::nullopt) {
      leave_mps();
      signal_group(signal->number);
    }
  }

  // Returns whether any descendant is left.
  bool reap() {
    while (true) {
      int status = 0;
      const pid_t child = ::waitpid(-1, &status, WNOHANG | __WALL);
      if (child <= 0) return child == 0;
      if (child == program_->pid() && !status_) status_ = status;
    }
  }

  // Once the program is reaped, its id may be another's. Before setsid, it has no group yet.
  void signal_group(int signal) const {
    if (!status_ && ::kill(-program_->pid(), signal) != 0) ::kill(program_->pid(), signal);
  }

  void leave_mps() {
    if (request_.mps_folder.empty()) return;
    detach_from_mps(descendants(), request_.mps_folder, inheritance_.mandate);
  }

  void stop() {
    if (kill_at_ != Nanos::max()) return;
    if (request_.is_worker) {
      kill_at_ = {};
      return;
    }
    leave_mps();
    for (const pid_t pid : descendants()) {
      ::kill(pid, SIGTERM);
      ::kill(pid, SIGCONT);  // one that is stopped would not act on it
    }
    kill_at_ = os::now() + request_.grace;
  }

  void kill_all() {
    if (kills_++ == 0) leave_mps();
    signal_group(SIGKILL);
    // Most programs have no descendant outside their group, and are spared the search.
    if (kills_ > 1 || status_) {
      for (const pid_t pid : descendants()) {
        // With its group, which also catches what it forks at this very moment.
        if (const pid_t group = ::getpgid(pid); group > 0 && ::getsid(pid) != ::getsid(0))
          ::kill(-group, SIGKILL);
        ::kill(pid, SIGKILL);
      }
    }
    kill_at_ = os::now() + kSweepGap * std::min(kills_, 50);
  }

  wire::Channel& daemon_;
  const os::Fd& signals_;
  Request request_;
  const Inheritance& inheritance_;
  os::Fd output_;
  std::optional<LogWriter> log_;
  std::optional<Program> program_;
  std::optional<int> status_;
  Nanos kill_at_ = Nanos::max();
  int kills_ = 0;
  bool daemon_gone_ = false;
  bool dismissed_ =
      false;  // the keeper itself was told to end, so how the program did means nothing
};

// Empty if the keeper is to end. Orders that came too late for the last program are dropped.
std::optional<wire::Message> next_start(wire::Channel& daemon, const os::Fd& signals) {
  while (true) {
    std::array<pollfd, 2> watched{
        {{daemon.fd(), POLLIN | POLLRDHUP, 0}, {signals.get(), POLLIN, 0}}};
    ::poll(watched.data(), watched.size(), -1);
    for (signalfd_siginfo signal{};
         watched[1].revents != 0 && ::read(signals.get(), &signal, sizeof signal) > 0;) {
      if (signal.ssi_signo == SIGTERM) return std::nullopt;
    }
    auto message = daemon.try_receive();
    if (!message || (watched[0].revents & POLLRDHUP) != 0) return std::nullopt;
    if (*message && (*message)->as<Start>()) return std::move(*message);
  }
}

}  // namespace

void keep(os::Fd socket, const Inheritance& inheritance) {
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  sigset_t blocked;
  ::sigprocmask(SIG_BLOCK, nullptr, &blocked);
  const os::Fd signals(::signalfd(-1, &blocked, SFD_CLOEXEC | SFD_NONBLOCK));
  wire::Channel daemon(std::move(socket), kMaxRequestBytes);
  while (std::optional<wire::Message> message = next_start(daemon, signals)) {
    std::optional<Request> request = wire::unpack<Request>(message->body);
    if (!request || !signals) return;
    Keeper keeper(daemon, signals, std::move(*request), inheritance);
    if (const auto started = keeper.start(std::move(message->fds)); !started) {
      daemon.send(Ended{.status = W_EXITCODE(126, 0), .never_forked = 1}, started.error().message);
    } else if (!keeper.mind()) {
      return;
    }
  }
}

}  // namespace ct::launch
