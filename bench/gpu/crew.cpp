#include "bench/gpu/crew.hpp"

#include <sys/socket.h>

#include <sstream>

#include "bench/support.hpp"
#include "os/clock.hpp"
#include "os/process.hpp"

namespace ct::bench {
namespace {

// Time for every tenant to hear of the start.
constexpr Nanos kNotice = std::chrono::milliseconds(5);

}  // namespace

Result<std::unique_ptr<Crew>> Crew::start(const std::string& program,
                                          const std::vector<std::string>& environment,
                                          const std::vector<std::string>& arguments) {
  auto crew = std::make_unique<Crew>();
  for (const std::string& argument : arguments) {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      return os::system_error("create a socket pair");
    }
    os::Fd ours(ends[0]);
    const os::Fd theirs(ends[1]);
    // In a session of its own, an interrupt reaches it only as the end of its input.
    CT_ASSIGN(const pid_t pid,
              os::spawn({.argv = {sibling_program(program), argument},
                         .fds = {{STDIN_FILENO, theirs.get()}, {STDOUT_FILENO, theirs.get()}},
                         .environment = environment,
                         .own_session = true}));
    crew->members_.push_back({pid, std::move(ours), argument});
  }
  return crew;
}

Crew::~Crew() {
  for (const Member& member : members_) ::shutdown(member.socket.get(), SHUT_WR);
  for (const Member& member : members_) os::wait_for_exit(member.pid);
}

Result<std::string> Crew::read_line(std::size_t tenant) const {
  std::string line;
  for (char letter = 0; ::read(members_[tenant].socket.get(), &letter, 1) == 1; line += letter) {
    if (letter == '\n') return line;
  }
  return fail(COTENANT_SYSTEM, "the tenant that runs {} ended early", members_[tenant].argument);
}

Result<void> Crew::write_line(std::size_t tenant, const std::string& line) const {
  const std::string text = line + '\n';
  if (::send(members_[tenant].socket.get(), text.data(), text.size(), MSG_NOSIGNAL) >= 0) return {};
  return os::system_error(fmt::format("reach the tenant that runs {}", members_[tenant].argument));
}

Result<std::vector<Progress>> Crew::run(std::span<const Assignment> assignments) const {
  CT_TRY(prepare(assignments));
  return run_from(os::now() + kNotice, assignments);
}

Result<void> Crew::prepare(std::span<const Assignment> assignments) const {
  for (const auto& [tenant, order] : assignments) {
    CT_TRY(write_line(tenant, fmt::format("{} {} {} {}", order.groups, order.window_ns,
                                          order.streams, order.batch)));
  }
  for (const Assignment& assignment : assignments) CT_TRY(read_line(assignment.tenant));
  return {};
}

Result<std::vector<Progress>> Crew::run_from(Nanos start,
                                             std::span<const Assignment> assignments) const {
  for (const Assignment& assignment : assignments) {
    CT_TRY(write_line(assignment.tenant, std::to_string(start.count())));
  }
  std::vector<Progress> progress;
  for (const Assignment& assignment : assignments) {
    CT_ASSIGN(const std::string line, read_line(assignment.tenant));
    std::uint64_t groups = 0;
    std::int64_t end_ns = 0;
    if (!(std::istringstream(line) >> groups >> end_ns)) {
      return fail(COTENANT_SYSTEM, "a tenant answered '{}'", line);
    }
    progress.push_back({groups, to_seconds(Nanos(end_ns) - start)});
  }
  return progress;
}

}  // namespace ct::bench
