// A connection's socket: requests that wait for their reply.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "os/memory.hpp"
#include "wire/channel.hpp"
#include "wire/messages.hpp"

namespace ct::client {

struct DeviceName {
  std::string name;
  std::string kind;
  // As the first daemon had them; only a guide to a farm.
  std::uint32_t slots = 1;
  bool simulated = false;

  bool operator==(const DeviceName& other) const {
    return name == other.name && kind == other.kind;
  }
};

// Any thread may use it; requests take turns.
class Control {
 public:
  // With an empty `socket`, tries the usual places.
  static Result<std::unique_ptr<Control>> connect(const std::string& socket,
                                                  std::string_view label);

  Control(std::string socket_path, std::string label, os::Fd socket);

  // Makes the rings, which `area` and `ring_daemon` need.
  Result<void> attach();

  // To a daemon that has taken the place of the last. The area keeps its address and starts afresh.
  // Nothing else may use this meanwhile.
  Result<void> reconnect();

  // A Failure comes back as the error, and any other reply than `Reply` as one too.
  template <typename Reply, typename Request>
  Result<std::pair<Reply, std::string>> ask(const Request& request, std::string_view text = {},
                                            std::initializer_list<int> fds = {}) {
    const std::lock_guard lock(mutex_);
    channel_.send(request, text, fds);
    CT_ASSIGN(const wire::Message message, receive_reply());
    const auto reply = message.as<Reply>();
    if (!reply) return fail(not_a_daemon());
    return std::pair<Reply, std::string>(*reply, reply->text);
  }

  // For a caller that has this to itself, and other things to wait for than the reply.
  wire::Channel& channel() { return channel_; }
  Result<wire::Message> receive_reply(Nanos timeout = Nanos::max());

  // As cotenant_query.
  Result<std::string> query(std::string_view topic);

  // Gives `sink` a JSON list of the jobs, piece by piece.
  Result<void> list_jobs(bool with_history, const std::function<void(std::string_view)>& sink);

  // For requests that are answered with Done: its text.
  template <typename Request>
  Result<std::string> tell(const Request& request, std::string_view text = {}) {
    CT_ASSIGN(auto reply, ask<wire::Done>(request, text));
    return std::move(reply.second);
  }

  // The names of the kernels that `code` declares, a line each.
  Result<std::string> add_kernels(std::string_view code, std::string_view label = {});

  // The devices that `name_or_kind` means; all of them for null.
  Result<wire::DeviceMask> select(const char* name_or_kind) const;
  const std::vector<DeviceName>& devices() const { return devices_; }
  wire::DeviceMask cpu_mask() const { return wire::DeviceMask{1} << (devices_.size() - 1); }

  wire::ClientArea& area() const { return area_.as<wire::ClientArea>(); }
  void ring_daemon() const { area().daemon.ring(doorbell_.get()); }
  bool daemon_gone() const { return channel_.peer_gone(); }
  Error gone_error() const;

  // Once it has gone: what it said if it dropped this client, or else `gone_error`.
  Error parting_error();

  const std::string& socket_path() const { return socket_path_; }

 private:
  Result<void> greet();
  Error not_a_daemon() const;

  std::string socket_path_;
  std::string label_;
  std::mutex mutex_;
  wire::Channel channel_;
  os::Mapping area_;
  os::Fd doorbell_;
  std::vector<DeviceName> devices_;
  std::optional<Error> farewell_;
};

}  // namespace ct::client
