// The launcher: it forks a keeper for each socket that the daemon sends, and clears up after them.
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <map>
#include <thread>

#include "core/text.hpp"
#include "launch/keeper.hpp"
#include "launch/kin.hpp"
#include "launch/launcher.hpp"
#include "os/clock.hpp"
#include "os/file.hpp"

namespace ct::launch {
namespace {

// A process that has been sent SIGKILL and is still there after this is stuck in the kernel.
constexpr Nanos kPatience = std::chrono::seconds(15);

template <typename Condition>
void await(const Condition& is_done) {
  const Nanos until = os::now() + kPatience;
  while (!is_done() && os::now() < until) std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

// Returns whether there was none.
bool kill_each(const std::vector<pid_t>& processes) {
  for (const pid_t pid : processes) ::kill(pid, SIGKILL);
  return processes.empty();
}

class Nursery {
 public:
  Nursery(const Mandate& mandate, os::Fd lock, os::Fd logs)
      : lock_(std::move(lock)), logs_(std::move(logs)) {
    struct stat file {};
    ::fstat(lock_.get(), &file);
    const std::string name = fmt::format("cotenant-{:x}-{:x}", file.st_dev, file.st_ino);
    inheritance_ = {.mandate = mandate, .logs = logs_.get(), .mark = "COTENANT_KEEPER=" + name};

    // Keepers hold the lock as long as they live. It belongs to the open file, which the daemon
    // gave to every launcher, so each needs one of its own.
    if (os::Fd own(
            ::open(fmt::format("/proc/self/fd/{}", lock_.get()).c_str(), O_RDWR | O_CLOEXEC));
        own) {
      lock_ = std::move(own);
    }
    await([&] { return ::flock(lock_.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; });
    if (mandate.cgroups) {
      const auto text_of = [](const char* path) {
        return os::read_file(path, std::size_t{16} << 20U).value_or("");
      };
      inheritance_.cgroups = Cgroups(
          OwnCgroups::find(text_of("/proc/self/mountinfo"), text_of("/proc/self/cgroup")), name);
    }
    // The file has a byte while a launcher runs. If one is left, keepers may have been killed too.
    if (::lseek(lock_.get(), 0, SEEK_END) > 0) {
      await([&] {
        return kill_each(inheritance_.cgroups.members()) &&
               kill_each(processes_marked(inheritance_.mark));
      });
    }
    std::ignore = ::ftruncate(lock_.get(), 1);
  }

  ~Nursery() {
    inheritance_.cgroups.remove_all();
    if (keepers_.empty()) std::ignore = ::ftruncate(lock_.get(), 0);
  }

  Powers powers() const { return inheritance_.cgroups.powers(); }
  bool has_keepers() const { return !keepers_.empty(); }

  void fork_keeper(os::Fd socket, std::span<const int> own_fds) {
    const pid_t launcher = ::getpid();
    const pid_t pid = ::fork();
    if (pid > 0) {
      keepers_.emplace(pid, std::move(socket));
      return;
    }
    if (pid < 0) {
      const Error error = os::system_error("start a process").value();
      wire::Channel(std::move(socket), 0)
          .send(Ended{.status = W_EXITCODE(126, 0), .never_forked = 1}, error.message);
      return;
    }
    ::prctl(PR_SET_NAME, "cotenant-keeper");
    ::prctl(PR_SET_PDEATHSIG, SIGTERM);
    for (const int fd : own_fds) ::close(fd);
    keepers_.clear();
    if (::getppid() == launcher) keep(std::move(socket), inheritance_);
    ::_exit(0);
  }

  // A keeper's socket is let go only here, which tells the daemon that a killed one left nothing.
  void reap() {
    std::vector<os::Fd> of_the_killed;
    collect(of_the_killed);
    if (of_the_killed.empty()) return;
    await([&] {
      collect(of_the_killed);
      std::set<pid_t> living;
      for (const auto& [pid, socket] : keepers_) living.insert(pid);
      return kill_each(descendants(living));
    });
  }

 private:
  void collect(std::vector<os::Fd>& of_the_killed) {
    int status = 0;
    for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
      auto keeper = keepers_.extract(child);
      if (keeper && status != 0) of_the_killed.push_back(std::move(keeper.mapped()));
    }
  }

  os::Fd lock_;
  os::Fd logs_;
  Inheritance inheritance_;
  std::map<pid_t, os::Fd> keepers_;
};

std::optional<Mandate> mandate_of(std::span<char* const> arguments) {
  std::array<std::uint32_t, 4> numbers{};
  if (arguments.size() != numbers.size()) return std::nullopt;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const auto number = parse_unsigned(arguments[i]);
    if (!number) return std::nullopt;
    numbers[i] = static_cast<std::uint32_t>(*number);
  }
  return Mandate{numbers[0], numbers[1], numbers[2] != 0, numbers[3] != 0};
}

void serve(wire::Channel& daemon, Nursery& nursery, const os::Fd& signals) {
  for (bool daemon_gone = false; !daemon_gone || nursery.has_keepers();) {
    std::array<pollfd, 2> watched{
        {{daemon_gone ? -1 : daemon.fd(), POLLIN, 0}, {signals.get(), POLLIN, 0}}};
    ::poll(watched.data(), watched.size(), -1);
    if (watched[0].revents != 0) {
      auto message = daemon.try_receive();
      daemon_gone = !message;
      if (message && *message && (*message)->as<Keep>() && !(*message)->fds.empty()) {
        nursery.fork_keeper(std::move((*message)->fds.front()),
                            std::array{daemon.fd(), signals.get()});
      }
    }
    if (watched[1].revents == 0) continue;
    for (signalfd_siginfo signal{}; ::read(signals.get(), &signal, sizeof signal) > 0;) {
    }
    nursery.reap();
  }
}

}  // namespace

int run_launcher(std::span<char* const> arguments) {
  const std::optional<Mandate> mandate = mandate_of(arguments);
  if (!mandate) {
    fmt::print(stderr, "cotenant: the daemon starts its launcher itself; run `cotenant up`\n");
    return 2;
  }
  ::prctl(PR_SET_NAME, "cotenant-launch");
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  ::fcntl(kLauncherSocketFd, F_SETFD, FD_CLOEXEC);
  for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
  for (const int signal : kIgnoredSignals) std::signal(signal, SIG_IGN);

  // It ends with the daemon, and not at a SIGTERM that was meant for both.
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGCHLD);
  sigaddset(&blocked, SIGTERM);
  ::sigprocmask(SIG_BLOCK, &blocked, nullptr);
  const os::Fd signals(::signalfd(-1, &blocked, SFD_CLOEXEC | SFD_NONBLOCK));

  wire::Channel daemon(os::Fd(kLauncherSocketFd), 0);
  auto setup = daemon.receive();
  if (!signals || !setup || !setup->as<Setup>() || setup->fds.size() != 2) return 1;
  Nursery nursery(*mandate, std::move(setup->fds[0]), std::move(setup->fds[1]));
  daemon.send(Ready{.powers = nursery.powers()});
  serve(daemon, nursery, signals);
  return 0;
}

}  // namespace ct::launch
