#include "bench/lab.hpp"

#include <sys/stat.h>

#include <csignal>

#include "bench/support.hpp"
#include "core/text.hpp"
#include "os/fd.hpp"

namespace ct::bench {

Result<std::unique_ptr<Lab>> Lab::open(const std::map<std::string, std::string>& tenants,
                                       bool with_gpus, std::string_view more_yaml) {
  CT_ASSIGN(os::TempFolder folder, os::TempFolder::create());
  auto lab = std::make_unique<Lab>(std::move(folder));
  std::string& yaml = lab->yaml_ = fmt::format("{}gpus: {}\ntenants:\n", more_yaml, with_gpus);
  for (const auto& [name, rules] : tenants) {
    yaml += fmt::format("  {}: {{socket: '{}', commands: true, {}{}}}\n", name, lab->path(name),
                        ::geteuid() == 0 ? "run_as: 65534, " : "", rules);
  }
  ::chmod(lab->path("").c_str(), 0711);
  CT_TRY(os::write_file(lab->path("config.yaml"), {yaml}));
  CT_TRY(lab->start());
  return lab;
}

Lab::~Lab() {
  if (pid_ == 0) return;
  ::kill(pid_, SIGTERM);
  os::wait_for_exit(pid_);
}

Result<void> Lab::start() {
  CT_ASSIGN(auto ready, os::make_pipe());
  CT_ASSIGN(const os::Fd quiet, os::open_null());
  CT_ASSIGN(pid_,
            os::spawn({.argv = {sibling_program("cotenant"), "serve", "--personal", "--config",
                                path("config.yaml"), "--state", path("state"), "--ready-fd", "3"},
                       .fds = {{STDERR_FILENO, quiet.get()}, {3, ready.second.get()}},
                       .environment = {"COTENANT_SOCKET=" + path("socket")},
                       .own_session = true,  // as under `cotenant up`
                       .signal_on_parent_death = SIGTERM}));
  ready.second = {};
  if (!os::read_to_end(ready.first).empty()) return {};
  return fail(COTENANT_SYSTEM, "the daemon did not start; see whether `cotenant serve` does");
}

void Lab::kill() {
  ::kill(pid_, SIGKILL);
  os::wait_for_exit(std::exchange(pid_, 0));
}

Result<std::string> Lab::cotenant(std::vector<std::string> arguments,
                                  const std::string& socket) const {
  arguments.insert(arguments.begin(), sibling_program("cotenant"));
  CT_ASSIGN(os::Output output, os::run({.argv = std::move(arguments),
                                        .environment = {"COTENANT_SOCKET=" + path(socket)},
                                        .folder = path("")}));
  if (output.status == 0) return std::move(output.text);
  return fail(COTENANT_SYSTEM, "{}", printable(output.text, 500));
}

Result<void> Lab::reconfigure(std::string_view yaml) const {
  CT_TRY(os::write_file(path("config.yaml"), {yaml_, yaml}));
  CT_TRY(cotenant({"config", "reload"}));
  return {};
}

Nanos Lab::loop_time() const {
  const std::string numbers =
      os::read_file(fmt::format("/proc/{0}/task/{0}/schedstat", pid_), 4096).value_or("");
  std::string_view rest = numbers;
  return Nanos(parse_unsigned(take_until(rest, ' ')).value_or(0));
}

Result<double> Lab::megabytes(std::string_view field) const {
  CT_ASSIGN(const std::string status,
            os::read_file(fmt::format("/proc/{}/status", pid_), 1U << 16U));
  return std::stod(status.substr(status.find(field) + field.size())) * 1024 / 1e6;
}

}  // namespace ct::bench
