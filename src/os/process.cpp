#include "os/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <thread>

#include "os/clock.hpp"
#include "os/fd.hpp"

namespace ct::os {
namespace {

// Above every number that the child is given, so that moving one descriptor clobbers no other.
int first_spare_fd(const SpawnOptions& options) {
  int highest = STDERR_FILENO;
  for (const auto& [number, fd] : options.fds) highest = std::max(highest, number);
  return highest + 1;
}

std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> child_environment(const SpawnOptions& options) {
  std::vector<std::string> entries = options.environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view inherited = *entry;
    const std::string_view name = inherited.substr(0, inherited.find('=') + 1);
    const auto overrides = [&](const std::string& given) { return given.starts_with(name); };
    if (std::none_of(options.environment.begin(), options.environment.end(), overrides)) {
      entries.emplace_back(inherited);
    }
  }
  return entries;
}

// Runs between fork and exec, so it must not allocate. Returns only on failure, with errno set.
void become_child(const SpawnOptions& options, std::vector<std::pair<int, int>>& fds, pid_t parent,
                  char** argv, char** envp) {
  const int spare = first_spare_fd(options);
  for (auto& [number, fd] : fds) {
    if (fd < spare) fd = ::fcntl(fd, F_DUPFD_CLOEXEC, spare);
    if (fd < 0) return;
  }
  for (const auto& [number, fd] : fds) {
    if (::dup2(fd, number) < 0) return;
  }
  if (!options.folder.empty() && ::chdir(options.folder.c_str()) != 0) return;
  if (options.own_session) ::setsid();
  if (options.signal_on_parent_death != 0) {
    ::prctl(PR_SET_PDEATHSIG, options.signal_on_parent_death);
    if (::getppid() != parent) ::_exit(1);
  }
  // What we inherited ourselves stays with us: a pipe left open in a daemon would hang its reader.
  ::close_range(spare, ~0U, CLOSE_RANGE_CLOEXEC);
  sigset_t none;
  sigemptyset(&none);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
  ::execvpe(options.program.empty() ? argv[0] : options.program.c_str(), argv, envp);
}

}  // namespace

Result<pid_t> spawn(const SpawnOptions& options) {
  const std::vector<std::string> entries = child_environment(options);
  std::vector<char*> argv = pointers_to(options.argv);
  std::vector<char*> envp = pointers_to(entries);
  std::vector<std::pair<int, int>> fds = options.fds;
  CT_ASSIGN(auto failure, make_pipe());
  const pid_t parent = ::getpid();
  const pid_t pid = ::fork();
  if (pid < 0) return system_error("start a process");
  if (pid == 0) {
    int report = failure.second.get();
    if (const int spare = first_spare_fd(options); report < spare)
      report = ::fcntl(report, F_DUPFD_CLOEXEC, spare);
    become_child(options, fds, parent, argv.data(), envp.data());
    const auto cause = static_cast<unsigned char>(errno);
    ::_exit(::write(report, &cause, 1) == 1 ? 127 : 126);
  }
  failure.second = {};
  const std::string cause = read_to_end(failure.first);
  if (cause.empty()) return pid;
  wait_for_exit(pid);
  return system_error("run " + options.argv[0], static_cast<unsigned char>(cause[0]));
}

std::optional<int> wait_for_exit(pid_t pid, Nanos timeout) {
  const Nanos start = now();
  while (true) {
    int status = 0;
    const pid_t ended = ::waitpid(pid, &status, timeout == Nanos::max() ? 0 : WNOHANG);
    if (ended == pid) return status;
    if ((ended < 0 && errno != EINTR) || now() - start >= timeout) return std::nullopt;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

std::string describe_signal(int signal) {
  const char* name = ::sigabbrev_np(signal);
  if (name == nullptr) return fmt::format("signal {}", signal);
  return fmt::format("SIG{} ({})", name, ::sigdescr_np(signal));
}

std::string describe_exit(int status) {
  if (WIFSIGNALED(status)) return "was killed by " + describe_signal(WTERMSIG(status));
  return fmt::format("exited with status {}", WEXITSTATUS(status));
}

Result<Output> run(SpawnOptions options) {
  CT_ASSIGN(auto pipe, make_pipe());
  // In front, so that the caller's own choices win.
  options.fds.insert(options.fds.begin(),
                     {{STDOUT_FILENO, pipe.second.get()}, {STDERR_FILENO, pipe.second.get()}});
  CT_ASSIGN(const pid_t pid, spawn(options));
  pipe.second = {};
  Output output{.text = read_to_end(pipe.first)};
  const auto status = wait_for_exit(pid);
  if (!status) return system_error("wait for a child process");
  output.status = *status;
  return output;
}

std::string own_program() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored).string();
}

}  // namespace ct::os
