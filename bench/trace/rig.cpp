#include "bench/trace/rig.hpp"

#include <csignal>

#include "bench/support.hpp"
#include "client/control.hpp"
#include "core/text.hpp"

namespace ct::bench {

Result<std::unique_ptr<Rig>> Rig::open(bool with_gpus) {
  CT_ASSIGN(os::TempFolder folder, os::TempFolder::create());
  auto rig = std::make_unique<Rig>(std::move(folder), with_gpus);
  CT_TRY(rig->write_config(true));
  CT_ASSIGN(auto ready, os::make_pipe());
  CT_ASSIGN(const os::Fd quiet, os::open_null());
  CT_ASSIGN(rig->pid_, os::spawn({.argv = {sibling_program("cotenant"), "serve", "--personal",
                                           "--config", rig->config_file(), "--state",
                                           rig->folder_.path() + "/state", "--ready-fd", "3"},
                                  .fds = {{STDERR_FILENO, quiet.get()}, {3, ready.second.get()}},
                                  .environment = {"COTENANT_SOCKET=" + rig->socket()},
                                  .own_session = true,  // as under `cotenant up`
                                  .signal_on_parent_death = SIGTERM}));
  ready.second = {};
  if (!os::read_to_end(ready.first).empty()) return rig;
  return fail(COTENANT_SYSTEM, "the daemon did not start; see whether `cotenant serve` does");
}

Rig::~Rig() {
  if (pid_ == 0) return;
  ::kill(pid_, SIGTERM);
  os::wait_for_exit(pid_);
}

Result<void> Rig::write_config(bool is_tracing) const {
  return os::write_file(config_file(),
                        {fmt::format("gpus: {}\n", with_gpus_), is_tracing ? "" : "trace: off\n"});
}

Result<void> Rig::set_tracing(bool is_on) const {
  CT_TRY(write_config(is_on));
  CT_ASSIGN(const auto control, client::Control::connect(socket(), "bench_trace"));
  CT_TRY(control->tell(wire::Reload{}));
  return {};
}

Nanos Rig::loop_time() const {
  const std::string numbers =
      os::read_file(fmt::format("/proc/{0}/task/{0}/schedstat", pid_), 4096).value_or("");
  std::string_view rest = numbers;
  return Nanos(parse_unsigned(take_until(rest, ' ')).value_or(0));
}

Result<double> Rig::resident_mebibytes() const {
  CT_ASSIGN(const std::string status,
            os::read_file(fmt::format("/proc/{}/status", pid_), 1U << 16U));
  return std::stod(status.substr(status.find("VmRSS:") + 6)) / 1024;
}

}  // namespace ct::bench
