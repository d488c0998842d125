// The wire protocol, as a client speaks it to a daemon that runs in this process. An input is a
// series of messages, each a byte of type, a byte of length and that many bytes. All slots are
// drained, so no program that an input names is ever started.
#include <sys/socket.h>

#include <csignal>
#include <thread>

#include "client/control.hpp"
#include "daemon/daemon.hpp"
#include "fuzz.hpp"
#include "launch/launcher.hpp"
#include "os/file.hpp"
#include "wire/command_request.hpp"

namespace {

class FuzzedDaemon {
 public:
  FuzzedDaemon() {
    // The daemon's loop takes these through a descriptor, so no thread may.
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    options_.socket = folder_.path() + "/socket";
    options_.state = folder_.path() + "/state";
    options_.personal = true;
    options_.config.fixed.cgroups = false;
    options_.config.defaults.max_jobs = 500;
    options_.config.history.jobs = 100;
    // A tenant's socket, so that an input cannot put the slots back or name a policy's program.
    ct::config::TenantSocket socket{.path = folder_.path() + "/tenant", .commands = true};
    if (::geteuid() == 0) socket.run_as = ct::User{65534, 65534};
    options_.config.tenants.push_back(
        {.name = "fuzzed", .socket = socket, .rules = options_.config.defaults});
    options_.cpu = {"cpu", {.slots = 2, .model = "fuzzed"}, {"cotenant"}, {0, 0}};
    thread_ = std::thread([this] { CT_ASSERT(ct::daemon::serve(options_)); });
    for (; !operator_; std::this_thread::yield()) {
      if (auto connected = ct::client::Control::connect(options_.socket, "fuzz"))
        operator_ = std::move(*connected);
    }
    CT_ASSERT(operator_->tell(ct::wire::Drain{}, "cpu"));
  }

  ~FuzzedDaemon() {
    ::pthread_kill(thread_.native_handle(), SIGINT);
    thread_.join();
  }

  std::string socket() const { return folder_.path() + "/tenant"; }

 private:
  ct::os::TempFolder folder_ = ct::os::TempFolder::create().value();
  ct::daemon::Options options_;
  std::thread thread_;
  std::unique_ptr<ct::client::Control> operator_;
};

// The daemon starts its launcher by running this very program again.
[[gnu::constructor]] void become_launcher_if_asked(int argc, char** argv) {
  if (argc > 1 && argv[1] == ct::launch::kLauncherCommand)
    std::_Exit(ct::launch::run_launcher({argv + 2, argv + argc}));
}

// Type 0 stands for an entry of the ring.
void send_fuzzed(ct::client::Control& control, ct::wire::ClientArea::Requests::Writer& ring,
                 std::uint8_t type, std::string_view body) {
  using namespace ct;
  if (type == 0) {
    wire::Request request{};
    std::memcpy(static_cast<void*>(&request), body.data(), std::min(body.size(), sizeof request));
    if (ring.push(request)) control.ring_daemon();
    return;
  }
  const std::array<std::uint32_t, 2> header{type, static_cast<std::uint32_t>(body.size())};
  const std::string frame =
      std::string(reinterpret_cast<const char*>(header.data()), sizeof header).append(body);
  if (::send(control.channel().fd(), frame.data(), frame.size(), MSG_NOSIGNAL) < 0) return;
  // Only a wait may go unanswered.
  const bool waits =
      type == wire::AskJobs::kType && body.starts_with(std::string_view("\0\0\0\0", 4));
  const auto reply = control.channel().receive(waits ? Nanos(std::chrono::milliseconds(1))
                                                     : Nanos(std::chrono::seconds(20)));
  if (!reply && waits) ::shutdown(control.channel().fd(), SHUT_RDWR);
  CT_ASSERT(reply || waits || reply.error().status == COTENANT_NO_DAEMON);
  if (const auto failure = reply ? reply->failure() : std::nullopt)
    fuzz::check_message(failure->message);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace ct;
  static const FuzzedDaemon daemon;
  std::string_view rest = fuzz::text_of(data, size);
  if (const auto request = wire::unpack<launch::Request>(rest))
    CT_ASSERT(wire::unpack<launch::Request>(wire::pack(*request)));

  const auto control = client::Control::connect(daemon.socket(), "fuzz").value();
  CT_ASSERT(control->attach());
  const os::Fd arena = os::create_shared_memory("fuzz", 1U << 16U).value();
  CT_ASSERT(control->ask<wire::ArenaAdded>(wire::AddArena{}, {}, {arena.get()}));
  wire::ClientArea::Requests::Writer ring(control->area().requests);
  while (rest.size() >= 2) {
    const std::string_view body = rest.substr(2, static_cast<std::uint8_t>(rest[1]));
    send_fuzzed(*control, ring, static_cast<std::uint8_t>(rest[0]), body);
    rest.remove_prefix(2 + body.size());
  }
  return 0;
}
