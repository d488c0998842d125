#include "daemon/web_process.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <thread>

#include "core/text.hpp"
#include "daemon/log.hpp"
#include "os/clock.hpp"
#include "os/file.hpp"
#include "os/process.hpp"

namespace ct::daemon {
namespace {

constexpr int kHttpBacklog = 128;
constexpr std::size_t kMaxTokenFileBytes = 4096;

// The server of a daemon that was killed holds the port for a moment longer.
constexpr Nanos kPortPatience = std::chrono::seconds(2);

constexpr Nanos kFirstWebPause = std::chrono::milliseconds(100);
constexpr Nanos kLongestWebPause = std::chrono::seconds(30);

Result<std::optional<config::HttpAddress>> wanted_address(const Options& options) {
  if (options.http.empty()) return options.config.fixed.http.listen;
  const auto address = config::parse_http_address(options.http);
  if (address) return *address;
  return fail(COTENANT_INVALID, "--http is '{}'; {}", printable(options.http),
              address.error().message);
}

std::string_view advice_on_binding(int cause) {
  switch (cause) {
    case EADDRINUSE:
      return "choose another port, or 0 for any that is free";
    case EACCES:
      return "choose a port from 1024 up";
    default:
      return "choose an address that this machine has";
  }
}

// Fills in the port, if that was left open.
Result<os::Fd> listen_for_http(config::HttpAddress& address) {
  sockaddr_in ipv4{.sin_family = AF_INET, .sin_port = htons(address.port)};
  sockaddr_in6 ipv6{.sin6_family = AF_INET6, .sin6_port = htons(address.port)};
  const bool is_ipv6 = address.is_ipv6();
  auto* const name =
      is_ipv6 ? reinterpret_cast<sockaddr*>(&ipv6) : reinterpret_cast<sockaddr*>(&ipv4);
  socklen_t bytes = is_ipv6 ? sizeof ipv6 : sizeof ipv4;
  ::inet_pton(name->sa_family, address.host.c_str(),
              is_ipv6 ? static_cast<void*>(&ipv6.sin6_addr) : &ipv4.sin_addr);

  const auto refusal = [&](int cause) {
    return fail(COTENANT_SYSTEM, "cannot serve HTTP at {}: {}; {}", to_string(address),
                std::generic_category().message(cause), advice_on_binding(cause));
  };
  os::Fd socket(::socket(name->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!socket) return refusal(errno);
  const int yes = 1;
  ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  const Nanos give_up_at = os::now() + kPortPatience;
  while (::bind(socket.get(), name, bytes) != 0) {
    if (const int cause = errno; cause != EADDRINUSE || os::now() > give_up_at)
      return refusal(cause);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  if (::listen(socket.get(), kHttpBacklog) != 0 || ::getsockname(socket.get(), name, &bytes) != 0)
    return refusal(errno);
  address.port = ntohs(is_ipv6 ? ipv6.sin6_port : ipv4.sin_port);
  return socket;
}

Result<std::string> read_token(const std::string& file) {
  const auto bytes = os::read_file(file, kMaxTokenFileBytes);
  if (!bytes)
    return fail(bytes.error().status, "{}; check http's token_file", bytes.error().message);
  auto token = config::parse_http_token(*bytes);
  if (token) return token;
  return fail(COTENANT_INVALID, "the token in {} {}; make one with `openssl rand -hex 24`", file,
              token.error().message);
}

Result<void> store_token(const std::string& file, const std::string& token) {
  // The file that replaces this one takes its mode, and so is never open to others.
  CT_ASSIGN(const os::Fd made,
            os::own(::open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600), "create " + file));
  if (::fchmod(made.get(), 0600) != 0) return os::system_error("protect " + file);
  return os::write_file(file, {token, "\n"}, os::Sync::to_disk);
}

// The one that is kept in `file`, or else a new one.
Result<std::string> own_token(const std::string& file) {
  if (auto kept = read_token(file)) {
    ::chmod(file.c_str(), 0600);
    return kept;
  }
  std::array<unsigned char, 24> random{};
  if (::getentropy(random.data(), random.size()) != 0) return os::system_error("draw a token");
  std::string token;
  for (const unsigned char byte : random) token += fmt::format("{:02x}", byte);
  // A full disk is when /healthz is wanted most.
  if (const auto stored = store_token(file, token); !stored)
    warn({"http_token"}, "{}; the HTTP token will change at the next start",
         stored.error().message);
  return token;
}

}  // namespace

Result<std::unique_ptr<WebProcess>> WebProcess::listen(const Options& options) {
  auto web = std::make_unique<WebProcess>(options);
  CT_ASSIGN(const auto address, wanted_address(options));
  if (!address) return web;
  if (const std::string& file = options.config.fixed.http.token_file; !file.empty()) {
    CT_ASSIGN(web->token_, read_token(file));
  }
  web->address_ = *address;
  CT_ASSIGN(web->listener_, listen_for_http(web->address_));
  if (!address->is_loopback()) {
    warn({"http_exposed"},
         "{} is open to the network without TLS, so the token and all answers can be read "
         "on the way; prefer loopback, with an SSH tunnel or a proxy",
         web->address());
  }
  return web;
}

Result<void> WebProcess::start(os::Poller& poller, launch::Launcher& launcher) {
  if (!listener_) return {};
  poller_ = &poller;
  launcher_ = &launcher;
  if (token_.empty()) {
    CT_ASSIGN(token_, own_token(options_.state + "/http.token"));
  }
  return launch();
}

std::string WebProcess::address() const { return listener_ ? "http://" + to_string(address_) : ""; }

void WebProcess::step(Nanos now) {
  if (!restart_at_ || now < *restart_at_) return;
  restart_at_.reset();
  if (const auto launched = launch(); !launched)
    restart_later("did not start: " + launched.error().message);
}

Result<void> WebProcess::launch() {
  launched_at_ = os::now();
  CT_ASSIGN(const auto pipe, os::make_pipe());
  CT_TRY(os::write_all(pipe.second.get(), token_));
  launch::Request request{
      .recipe = {.argv = {"cotenant", std::string(kWebCommand), options_.socket}},
      .is_worker = true,
      .fd_numbers = {kWebListenerFd, kWebTokenFd}};
  for (char** entry = environ; *entry != nullptr; ++entry)
    request.recipe.environment.emplace_back(*entry);
  CT_ASSIGN(process_,
            launcher_->launch(std::move(request), std::array{listener_.get(), pipe.first.get()}));
  return process_->watch(*poller_, [this](const launch::End& end) {
    restart_later(!end.start_error.empty() ? "did not start: " + end.start_error
                  : end.status             ? os::describe_exit(*end.status)
                                           : "lost its keeper");
  });
}

void WebProcess::restart_later(std::string_view what_happened) {
  const Nanos now = os::now();
  const bool had_settled = now - launched_at_ > kLongestWebPause;
  pause_ = had_settled ? kFirstWebPause : std::clamp(2 * pause_, kFirstWebPause, kLongestWebPause);
  restart_at_ = now + pause_;
  warn({"http_restart"}, "the HTTP server {}; starting it again in {:.1f} s", what_happened,
       to_seconds(pause_));
  process_.reset();
}

}  // namespace ct::daemon
