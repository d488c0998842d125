#include "launch/mps.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <vector>

#include "core/text.hpp"
#include "launch/program.hpp"
#include "os/clock.hpp"
#include "os/process.hpp"

namespace ct::launch {
namespace {

constexpr const char* kControl = "nvidia-cuda-mps-control";
constexpr Nanos kControlPatience = std::chrono::seconds(4);

// The numbers that the control program answers, a line each. It runs as the daemon's user.
std::vector<pid_t> ask(const std::string& question, const std::string& folder,
                       const Mandate& mandate, Nanos until) {
  // Files, so that neither side can block the other.
  const os::Fd input(::memfd_create("question", MFD_CLOEXEC));
  const os::Fd output(::memfd_create("answer", MFD_CLOEXEC));
  const std::string line = question + "\n";
  if (os::now() >= until || !output || ::pwrite(input.get(), line.data(), line.size(), 0) < 0)
    return {};
  const pid_t child = ::fork();
  if (child < 0) return {};
  if (child == 0) {
    ::setenv("CUDA_MPS_PIPE_DIRECTORY", folder.c_str(), 1);
    if (::dup2(input.get(), STDIN_FILENO) >= 0 && ::dup2(output.get(), STDOUT_FILENO) >= 0 &&
        assume(std::nullopt, mandate)) {
      ::execlp(kControl, kControl, nullptr);
    }
    ::_exit(1);
  }
  if (!os::wait_for_exit(child, until - os::now())) ::kill(child, SIGKILL);

  std::array<char, 4096> bytes{};
  const ssize_t got = ::pread(output.get(), bytes.data(), bytes.size(), 0);
  std::vector<pid_t> numbers;
  for (std::string_view lines(bytes.data(), std::max<ssize_t>(got, 0)); !lines.empty();) {
    if (const auto number = parse_unsigned(trim(take_until(lines, '\n'))))
      numbers.push_back(static_cast<pid_t>(*number));
  }
  return numbers;
}

}  // namespace

void detach_from_mps(std::span<const pid_t> processes, const std::string& folder,
                     const Mandate& mandate) {
  const Nanos until = os::now() + kControlPatience;
  for (const pid_t server : ask("get_server_list", folder, mandate, until)) {
    for (const pid_t client :
         ask(fmt::format("get_client_list {}", server), folder, mandate, until)) {
      if (std::ranges::find(processes, client) == processes.end()) continue;
      ask(fmt::format("terminate_client {} {}", server, client), folder, mandate, until);
    }
  }
}

}  // namespace ct::launch
