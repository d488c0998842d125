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
  std::array<int, kFirstSpareFd> sources{};
  for (std::size_t i = 0; i < request.fd_numbers.size(); ++i) {
    sources[request.fd_numbers[i]] = ::fcntl(fds[i].get(), F_DUPFD_CLOEXEC, kFirstSpareFd);
  }
  if (output >= 0)
    sources[STDOUT_FILENO] = sources[STDERR_FILENO] =
        ::fcntl(output, F_DUPFD_CLOEXEC, kFirstSpareFd);
  for (int number = 0; number < kFirstSpareFd; ++number) {
    if (sources[number] != 0 && ::dup2(sources[number], number) < 0)
      return os::system_error("give it its streams");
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
  for (const int signal : kIgnoredSignals) std::signal(signal, SIG_DFL);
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

// All that the child needs, made beforehand: it may share the keeper's memory, where whatever it
// held at exec would stay for good.
struct Birth {
  const Request& request;
  std::span<const os::Fd> fds;
  int output;
  int complaints;
  const Cgroup& cgroup;
  const Inheritance& inheritance;
  pid_t keeper;
  std::vector<char*> argv;
  std::vector<char*> environment;
};

Error exec_error(const std::string& program, int cause) {
  if (cause == ENOENT && program.find('/') != std::string::npos &&
      ::access(program.c_str(), F_OK) == 0) {
    return {COTENANT_INVALID, fmt::format("cannot run '{}': its interpreter is missing; check its "
                                          "#! line, and that its lines do not end in CRLF",
                                          program)};
  }
  Error error = os::system_error(fmt::format("run '{}'", program), cause).value();
  if (cause == ENOENT) error.status = COTENANT_NOT_FOUND;
  return error;
}

// Returns only on failure. The keeper has one thread, so its child may allocate.
Result<void> become_program(Birth& birth) {
  auto& [request, fds, output, complaints, cgroup, inheritance, keeper, argv, environment] = birth;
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

  adopt_limits(recipe.soft_limits);
  environ = environment.data();  // so that its own PATH is searched
  ::execvp(request.is_worker ? "/proc/self/exe" : argv[0], argv.data());
  return fail(exec_error(recipe.argv[0], errno));
}

// Returns its exit code, if it does not get as far as exec.
[[gnu::noinline]] int run_child(Birth& birth) {
  const int complaints = ::fcntl(birth.complaints, F_DUPFD_CLOEXEC, kFirstSpareFd);
  const Error error = become_program(birth).error();
  const std::string message = printable(error.message, 1000);
  std::ignore = ::write(complaints, message.data(), message.size());
  return error.status == COTENANT_NOT_FOUND ? kNotFound : kCannotRun;
}

// vfork is much quicker, but holds the keeper until exec. Another user could stop the child on its
// way there, and keep its slots for ever.
[[gnu::noinline]] pid_t bear(Birth& birth) {
  char** const own_environment = environ;
  const bool stays_own = birth.request.user ? birth.request.user->uid == ::geteuid()
                                            : birth.inheritance.mandate.daemon_uid == ::geteuid();
  // NOLINTBEGIN(clang-analyzer-unix.Vfork): the child never returns here
  const pid_t pid = stays_own ? ::vfork() : ::fork();
  if (pid == 0) ::_exit(run_child(birth));
  environ = own_environment;
  return pid;
  // NOLINTEND(clang-analyzer-unix.Vfork)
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

  Birth birth{request,
              fds,
              output,
              complaints.second.get(),
              program.cgroup_,
              inheritance,
              ::getpid(),
              pointers_to(request.recipe.argv),
              pointers_to(request.recipe.environment)};
  const std::string_view mark_name =
      std::string_view(inheritance.mark).substr(0, inheritance.mark.find('=') + 1);
  std::erase_if(birth.environment,
                [&](std::string_view entry) { return entry.starts_with(mark_name); });
  birth.environment.insert(birth.environment.end(),
                           {const_cast<char*>(inheritance.mark.c_str()), nullptr});
  birth.argv.push_back(nullptr);
  program.pid_ = bear(birth);
  if (program.pid_ < 0) return os::system_error("start a process");
  return program;
}

std::string Program::start_error() const {
  std::array<char, 1024> text{};
  const ssize_t got = ::read(complaints_.get(), text.data(), text.size());
  return {text.data(), static_cast<std::size_t>(std::max<ssize_t>(got, 0))};
}

}  // namespace ct::launch
