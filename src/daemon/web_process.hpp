// Keeps the process that serves HTTP running. To the daemon it is one more client, so no request
// reaches the event loop or takes one of its descriptors.
#pragma once

#include <memory>
#include <optional>

#include "daemon/daemon.hpp"
#include "launch/launcher.hpp"

namespace ct::daemon {

// Its argument is the daemon's socket. It finds the listening socket and a pipe with the token at
// these numbers.
inline constexpr std::string_view kWebCommand = "__web";
inline constexpr int kWebListenerFd = 3;
inline constexpr int kWebTokenFd = 4;

class WebProcess {
 public:
  // Before root is given up, which a low port or the token's file may need. Does nothing unless
  // HTTP was asked for. The options must outlive this.
  static Result<std::unique_ptr<WebProcess>> listen(const Options& options);

  explicit WebProcess(const Options& options) : options_(options) {}

  // Once the state folder is ours. Both must outlive this.
  Result<void> start(os::Poller& poller, launch::Launcher& launcher);

  // Such as "http://127.0.0.1:9400"; empty while HTTP is off.
  std::string address() const;

  // For operators alone; empty while HTTP is off.
  std::string token() const { return token_; }

  std::optional<Nanos> next_deadline() const { return restart_at_; }
  void step(Nanos now);

 private:
  Result<void> launch();
  void restart_later(std::string_view what_happened);

  const Options& options_;
  config::HttpAddress address_;
  os::Fd listener_;  // kept, so that connections wait during a restart and the port stays ours
  std::string token_;
  os::Poller* poller_ = nullptr;
  launch::Launcher* launcher_ = nullptr;
  std::unique_ptr<launch::Process> process_;
  Nanos launched_at_{};
  Nanos pause_{};
  std::optional<Nanos> restart_at_;
};

}  // namespace ct::daemon
