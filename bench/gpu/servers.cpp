#include "bench/gpu/servers.hpp"

#include <fcntl.h>

#include <algorithm>
#include <csignal>

#include "bench/support.hpp"
#include "core/text.hpp"
#include "os/clock.hpp"
#include "os/fd.hpp"
#include "os/process.hpp"

namespace ct::bench {
namespace {

constexpr const char* kMpsControl = "nvidia-cuda-mps-control";
constexpr Nanos kPatience = std::chrono::seconds(60);

}  // namespace

std::string without_mps(const os::TempFolder& folder) {
  return "CUDA_MPS_PIPE_DIRECTORY=" + folder.path();
}

Result<std::unique_ptr<MpsServer>> MpsServer::start() {
  CT_ASSIGN(auto folder, os::TempFolder::create());
  auto server = std::make_unique<MpsServer>(std::move(folder));
  // Not os::run: the daemon that it leaves behind would hold the pipe open.
  CT_ASSIGN(const pid_t pid, os::spawn({.argv = {kMpsControl, "-d"},
                                        .fds = {{STDOUT_FILENO, STDERR_FILENO}},
                                        .environment = server->environment()}));
  const auto status = os::wait_for_exit(pid, kPatience);
  if (status == 0) return server;
  return fail(COTENANT_SYSTEM, "{} -d {}", kMpsControl,
              status ? os::describe_exit(*status) : "did not return");
}

MpsServer::~MpsServer() { static_cast<void>(control("quit")); }

std::vector<std::string> MpsServer::environment() const {
  return {"CUDA_MPS_PIPE_DIRECTORY=" + folder_.path(), "CUDA_MPS_LOG_DIRECTORY=" + folder_.path()};
}

Result<std::string> MpsServer::control(const std::string& command) const {
  const std::string path = folder_.path() + "/command";
  CT_TRY(os::write_file(path, {command, "\n"}));
  CT_ASSIGN(const os::Fd input,
            os::own(::open(path.c_str(), O_RDONLY | O_CLOEXEC), "open " + path));
  CT_ASSIGN(const os::Output output, os::run({.argv = {kMpsControl},
                                              .fds = {{STDIN_FILENO, input.get()}},
                                              .environment = environment()}));
  return std::string(trim(output.text));
}

Result<void> MpsServer::check_clients(std::size_t expected) const {
  CT_ASSIGN(const std::string server, control("get_server_list"));
  if (!parse_unsigned(server)) return fail(COTENANT_SYSTEM, "MPS started no server: '{}'", server);
  CT_ASSIGN(const std::string clients, control("get_client_list " + server));
  if (static_cast<std::size_t>(std::ranges::count(clients, '\n')) + 1 >= expected) return {};
  return fail(COTENANT_SYSTEM, "MPS serves fewer than {} clients: '{}'", expected, clients);
}

Result<std::unique_ptr<Daemon>> Daemon::start(const std::vector<std::string>& arguments) {
  CT_ASSIGN(auto folder, os::TempFolder::create());
  auto daemon = std::make_unique<Daemon>(std::move(folder));
  const std::string program = sibling_program("cotenant");
  std::vector<std::string> argv{program, "serve", "--state", daemon->folder_.path() + "/state"};
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  CT_ASSIGN(daemon->pid_, os::spawn({.argv = argv,
                                     .fds = {{STDOUT_FILENO, STDERR_FILENO}},
                                     .environment = daemon->environment(),
                                     .signal_on_parent_death = SIGTERM}));
  for (const Nanos start = os::now(); os::now() - start < kPatience;) {
    CT_ASSIGN(const os::Output devices,
              os::run({.argv = {program, "devices"}, .environment = daemon->environment()}));
    if (devices.status == 0) return daemon;
    if (const auto status = os::wait_for_exit(daemon->pid_, std::chrono::milliseconds(50))) {
      daemon->pid_ = 0;
      return fail(COTENANT_NO_DAEMON, "cotenant serve {}", os::describe_exit(*status));
    }
  }
  return fail(COTENANT_NO_DAEMON, "cotenant serve does not answer");
}

Daemon::~Daemon() {
  if (pid_ == 0) return;
  ::kill(pid_, SIGTERM);
  os::wait_for_exit(pid_);
}

std::vector<std::string> Daemon::environment() const {
  return {"COTENANT_SOCKET=" + socket(), without_mps(folder_)};
}

}  // namespace ct::bench
