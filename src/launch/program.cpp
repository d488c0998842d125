#include "launch/program.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "core/text.hpp"
#include "os/users.hpp"

namespace ct::launch {
namespace {

// The program's descriptors are all below this, and the keeper's are moved above it.
constexpr int kFirstSpareFd = 16;
constexpr std::uint32_t kMaxCpus = 1U << 16U;

// As shells have them.
constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;

Result<void> confine(const std::vector<std::uint32_t>& cpus) {
  if (cpus.empty()) return {};
  std::vector<cpu_set_t> set(std::min(std::ranges::max(cpus), kMaxCpus) / CPU_SETSIZE + 1);
  const std::size_t bytes = set.size() * sizeof(cpu_set_t);
  for (const std::uint32_t cpu : cpus) CPU_SET_S(cpu, bytes, set.data());
  if (::sched_setaffinity(0, bytes, set.data()) != 0)
    return os::system_error("confine it to its cores");
  return {};
}

Result<void> arrange_fds(const Request& request, std::span<const os::Fd> fds, int output) {
  std::vector<std::pair<int, int>> moves;
  for (std::size_t i = 0; i < request.fd_numbers.size(); ++i)
    moves.emplace_back(request.fd_numbers[i], fds[i].get());
  if (output >= 0) moves.insert(moves.end(), {{STDOUT_FILENO, output}, {STDERR_FILENO, output}});
  for (auto& [number, fd] : moves) fd = ::fcntl(fd, F_DUPFD_CLOEXEC, kFirstSpareFd);
  for (const auto& [number, fd] : moves) {
    if (::dup2(fd, number) < 0) return os::system_error("give it its streams");
  }
  if (request.terminal && ::ioctl(STDIN_FILENO, TIOCSCTTY, 0) != 0)
    return os::system_error("give it a terminal");
  return {};
}

// Within the hard limits, which stay the daemon's.
void adopt_limits(const std::vector<std::uint64_t>& soft_limits) {
  for (int resource = 0; resource < std::min<int>(RLIM_NLIMITS, soft_limits.size()); ++resource) {
    rlimit limit{};
    ::getrlimit(resource, &limit);
    limit.rlim_cur = std::min<rlim_t>(soft_limits[resource], limit.rlim_max);
    ::setrlimit(resource, &limit);
  }
}

void reset_signals(bool is_worker) {
  for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
  // A kernel that prints should not die because nobody reads the daemon's log.
  if (is_worker) std::signal(SIGPIPE, SIG_IGN);
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 2);
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  return pointers;
}

// The keeper has one thread, so its child may allocate. Returns only on failure.
Result<void> become_program(const Request& request, std::span<const os::Fd> fds, int output,
                            const Cgroup& cgroup, const Inheritance& inheritance, pid_t keeper) {
  const Recipe& recipe = request.recipe;
  ::setsid();
  if (!cgroup.join()) return os::system_error("enter its cgroup");
  CT_TRY(confine(request.cpus));
  CT_TRY(assume(request.user, inheritance.mandate));
  // After the change of user, which clears it.
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != keeper) ::_exit(kCannotRun);

  const bool has_folder_fd = fds.size() > request.fd_numbers.size();
  if ((has_folder_fd           ? ::fchdir(fds.back().get())
       : recipe.folder.empty() ? 0
                               : ::chdir(recipe.folder.c_str())) != 0) {
    const int cause = errno;
    return os::system_error("enter the folder " + recipe.folder, cause);
  }
  CT_TRY(arrange_fds(request, fds, output));
  ::umask(recipe.umask & 0777U);
  reset_signals(request.is_worker);

  std::vector<char*> argv = pointers_to(recipe.argv);
  std::vector<char*> environment = pointers_to(recipe.environment);
  const std::string_view mark = inheritance.mark;
  std::erase_if(environment, [&](std::string_view entry) {
    return entry.starts_with(mark.substr(0, mark.find('=') + 1));
  });
  environment.insert(environment.end(), {const_cast<char*>(inheritance.mark.c_str()), nullptr});
  argv.push_back(nullptr);
  adopt_limits(recipe.soft_limits);
  environ = environment.data();  // so that its own PATH is searched
  ::execvp(request.is_worker ? "/proc/self/exe" : argv[0], argv.data());
  const int cause = errno;
  environ = nullptr;
  Error error = os::system_error(fmt::format("run '{}'", recipe.argv[0]), cause).value();
  if (cause == ENOENT) error.status = COTENANT_NOT_FOUND;
  return fail(error);
}

}  // namespace

Result<void> assume(const std::optional<User>& user, const Mandate& mandate) {
  const User wanted = user.value_or(User{mandate.daemon_uid, mandate.daemon_gid});
  if (wanted.uid == 0 && !mandate.root_jobs) {
    return fail(COTENANT_DENIED, "this daemon starts nothing as root");
  }
  if (wanted.uid == static_cast<uid_t>(-1) || wanted.gid == static_cast<gid_t>(-1)) {
    return fail(COTENANT_INVALID, "its user or group is no valid one");
  }
  // Root of a user namespace may be unable to set its groups, and has no need to for itself.
  if ((::geteuid() == 0 && os::become(wanted)) || wanted.uid == ::geteuid()) return {};
  const int cause = ::geteuid() == 0 ? errno : EPERM;
  return os::system_error(fmt::format("become user {}", wanted.uid), cause);
}

Result<Program> Program::start(const Request& request, std::span<const os::Fd> fds, int output,
                               const Inheritance& inheritance) {
  if (fds.size() < request.fd_numbers.size()) {
    return fail(COTENANT_LIMIT, "the daemon ran out of file descriptors; raise its `ulimit -n`");
  }
  const auto is_low = [](std::uint32_t number) { return number < kFirstSpareFd; };
  if (request.recipe.argv.empty() || !std::ranges::all_of(request.fd_numbers, is_low)) {
    return fail(COTENANT_INVALID, "the request to start it is malformed");
  }
  Program program;
  CT_ASSIGN(program.cgroup_, inheritance.cgroups.prepare(request));
  CT_ASSIGN(auto complaints, os::make_pipe());
  program.complaints_ = std::move(complaints.first);
  ::fcntl(program.complaints_.get(), F_SETFL, O_NONBLOCK);
  const pid_t keeper = ::getpid();
  program.pid_ = ::fork();
  if (program.pid_ < 0) return os::system_error("start a process");
  if (program.pid_ > 0) return program;

  const int complaint = ::fcntl(complaints.second.get(), F_DUPFD_CLOEXEC, kFirstSpareFd);
  const Error error =
      become_program(request, fds, output, program.cgroup_, inheritance, keeper).error();
  const std::string message = printable(error.message, 1000);
  std::ignore = ::write(complaint, message.data(), message.size());
  ::_exit(error.status == COTENANT_NOT_FOUND ? kNotFound : kCannotRun);
}

std::string Program::start_error() const {
  std::array<char, 1024> text{};
  const ssize_t got = ::read(complaints_.get(), text.data(), text.size());
  return {text.data(), static_cast<std::size_t>(std::max<ssize_t>(got, 0))};
}

}  // namespace ct::launch
