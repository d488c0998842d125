// A connection's life. connection_requests.cpp answers what it asks.
#include "daemon/connection.hpp"

#include <sys/epoll.h>
#include <sys/syscall.h>

#include "core/text.hpp"
#include "daemon/log.hpp"

namespace ct::daemon {
namespace {

constexpr std::size_t kMaxHelloBytes = 4096;

// Then other clients have their turn.
constexpr int kMessagesPerTurn = 4;
constexpr int kRequestsPerTurn = 32;

// Holding no more than this, a connection is not the one to blame for its tenant's total.
constexpr std::size_t kModestBytes = std::size_t{16} << 10U;

}  // namespace

Connection::Connection(Node& node, os::Poller& poller, ClientId id, os::Fd socket,
                       Identity identity, std::function<void()> on_close)
    : node_(node),
      poller_(poller),
      id_(id),
      on_close_(std::move(on_close)),
      channel_(std::move(socket), kMaxHelloBytes),
      identity_(std::make_shared<Identity>(std::move(identity))),
      counted_(identity_->tenant->connections, 1) {}

Result<void> Connection::start() {
  CT_ASSIGN(socket_watch_, poller_.watch(channel_.fd(), EPOLLIN | EPOLLOUT | EPOLLRDHUP,
                                         [this] { return on_socket(); }));
  return {};
}

Result<void> Connection::count_message_bytes() {
  std::uint64_t& total = identity_->tenant->message_bytes;
  const std::size_t held = channel_.held_bytes();
  message_bytes_ = Charge(total, held);
  // One message alone is always within the limits of its kind.
  if (total <= std::max<std::uint64_t>(Limits::kMessageBytes, held) || held <= kModestBytes)
    return {};
  return fail(COTENANT_LIMIT,
              "a tenant may have {} of messages under way; finish sending, and read the replies",
              format_bytes(Limits::kMessageBytes));
}

Connection::Turn Connection::on_socket() {
  Turn next = Turn::again;
  for (int i = 0; i < kMessagesPerTurn && next == Turn::again; ++i) {
    // One request at a time, so a client that does not read its replies cannot pile them up.
    if (!channel_.flush() || reply_pending_) {
      if (channel_.peer_gone()) return close();
      next = Turn::done;
      break;
    }
    auto received = channel_.try_receive();
    if (received && !*received) {
      next = Turn::done;
      break;
    }
    // A reload may close the very connection that asks for it.
    const auto alive = shared_from_this();
    const Result<void> answered = !received      ? Result<void>(fail(received.error()))
                                  : has_greeted_ ? answer(**received)
                                                 : greet(**received);
    if (!on_close_) return Turn::done;
    if (answered) continue;
    channel_.send(answered.error());
    if (!received || !has_greeted_) return close();
  }
  if (const auto counted = count_message_bytes(); !counted) {
    drop(counted.error());
    return Turn::done;
  }
  return next;
}

Connection::Turn Connection::on_doorbell() {
  wire::ClientArea& area = session_->area();
  area.daemon.answer();
  Result<void> sound = session_->check_rings();
  session_->flush_outcomes();
  wire::Request request;
  int taken = 0;
  for (; sound && taken < kRequestsPerTurn && session_->next_request(request); ++taken) {
    sound = node_.dispatcher.handle(session_, request);
  }
  if (!sound) {
    warn({"client_dropped", {{"tenant", identity_->tenant->name}}}, "dropping process {}: {}",
         identity_->pid, sound.error().message);
    drop({sound.error().status, "the daemon dropped this client, as " + sound.error().message});
    return Turn::done;
  }
  if (taken != 0 && area.wants_room.load() != 0 && area.wants_room.exchange(0) != 0)
    area.client.ring();
  return taken == kRequestsPerTurn ? Turn::again : Turn::done;
}

void Connection::drop(const Error& reason) {
  channel_.send(reason);
  close();
}

Connection::Turn Connection::close() {
  if (session_) node_.dispatcher.drop(*session_);
  if (command_) node_.commands.cancel(*command_, "its client went away");
  std::exchange(on_close_, nullptr)();
  return Turn::done;
}

Result<void> Connection::greet(const wire::Message& message) {
  const auto hello = message.as<wire::Hello>();
  if (!hello || hello->magic != wire::kMagic) {
    return fail(COTENANT_VERSION, "this is a cotenant daemon; connect with its client library");
  }
  if (hello->version != wire::kProtocolVersion) {
    return fail(COTENANT_VERSION,
                "the client speaks protocol version {}, and the daemon (release {}) version {}; "
                "restart the daemon from the client's release with `cotenant down && cotenant up`, "
                "or use the daemon's libcotenant",
                hello->version, COTENANT_RELEASE, wire::kProtocolVersion);
  }
  identity_->label = printable(hello->text, 64);
  // The socket stays open in a child that outlives the client. Old kernels have no pidfd.
  process_ = os::Fd(static_cast<int>(::syscall(SYS_pidfd_open, identity_->pid, 0)));
  if (!process_ && errno == ESRCH)
    return fail(COTENANT_INVALID, "the process that connected has ended; connect again");
  if (process_) {
    CT_ASSIGN(process_watch_, poller_.watch(process_.get(), EPOLLIN, [this] { return close(); }));
  }
  has_greeted_ = true;

  std::string devices;
  for (const DeviceEntry& device : node_.devices) {
    devices += fmt::format("{} {} {} {}\n", device.name, name_of(device.info.kind),
                           device.info.slots, device.info.simulated ? "simulated" : "real");
  }
  channel_.set_max_body_bytes(kMaxImageBytes);
  channel_.send(wire::Welcome{}, devices);
  return {};
}

std::function<void(const Connection::Send&)> Connection::send_later() {
  reply_pending_ = true;
  return [weak = weak_from_this()](const Send& send) {
    const auto self = weak.lock();
    if (!self) return;
    send(self->channel_);
    self->reply_pending_ = false;
    self->socket_watch_.wake();
  };
}

Reply Connection::reply_later() {
  return [later = send_later()](const Result<std::string>& result) {
    later([&](wire::Channel& channel) {
      result ? channel.send(wire::Done{}, *result) : channel.send(result.error());
    });
  };
}

}  // namespace ct::daemon
