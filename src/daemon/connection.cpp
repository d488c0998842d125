#include "daemon/connection.hpp"

#include <pwd.h>
#include <sys/epoll.h>
#include <sys/syscall.h>

#include "daemon/listings.hpp"
#include "daemon/log.hpp"
#include "daemon/model_requests.hpp"
#include "wire/endpoint.hpp"

namespace ct::daemon {
namespace {

constexpr std::size_t kMaxHelloBytes = 4096;

// Then other clients have their turn.
constexpr int kMessagesPerTurn = 8;

std::string user_name(uid_t uid) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> storage{};
  ::getpwuid_r(uid, &entry, storage.data(), storage.size(), &found);
  return found == nullptr ? std::to_string(uid) : printable(found->pw_name);
}

Result<void> require_operator(uid_t user) {
  if (is_operator(user)) return {};
  return fail(COTENANT_DENIED, "only {}, who runs the daemon, may do that", user_name(::geteuid()));
}

}  // namespace

Connection::Connection(Node& node, os::Poller& poller, ClientId id, os::Fd socket,
                       std::function<void()> on_close)
    : node_(node),
      poller_(poller),
      id_(id),
      on_close_(std::move(on_close)),
      channel_(std::move(socket), kMaxHelloBytes) {}

Result<void> Connection::start() {
  CT_ASSIGN(socket_watch_, poller_.watch(channel_.fd(), EPOLLIN | EPOLLOUT | EPOLLRDHUP,
                                         [this] { return on_socket(); }));
  return {};
}

Connection::Turn Connection::on_socket() {
  for (int i = 0; i < kMessagesPerTurn; ++i) {
    // One request at a time, so a client that does not read its replies cannot pile them up.
    if (!channel_.flush() || reply_pending_) return channel_.peer_gone() ? close() : Turn::done;
    auto received = channel_.try_receive();
    if (received && !*received) return Turn::done;
    const Result<void> answered = !received  ? Result<void>(fail(received.error()))
                                  : session_ ? answer(**received)
                                             : greet(**received);
    if (answered) continue;
    channel_.send(answered.error());
    if (!received || !session_) return close();
  }
  return Turn::again;
}

Connection::Turn Connection::on_doorbell() {
  wire::ClientArea& area = session_->area();
  area.daemon.answer();
  session_->flush_outcomes();
  wire::Request request;
  std::uint32_t taken = 0;
  // What comes beyond a ringful came after `answer`, and rings again.
  while (taken < wire::ClientArea::Requests::kCapacity && session_->next_request(request)) {
    ++taken;
    if (const auto handled = node_.dispatcher.handle(session_, request); !handled) {
      log("dropping process {}: {}", session_->identity()->peer.pid, handled.error().message);
      return close();
    }
  }
  if (taken != 0 && area.wants_room.load() != 0 && area.wants_room.exchange(0) != 0) {
    area.client.ring();
  }
  return Turn::done;
}

Connection::Turn Connection::close() {
  if (session_) node_.dispatcher.drop(*session_);
  const std::function<void()> destroy = std::move(on_close_);
  destroy();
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
  CT_ASSIGN(const ucred peer, wire::peer_of(channel_.fd()));
  // Only root can start a worker under another user.
  if (!is_operator(peer.uid) && ::geteuid() != 0) {
    return fail(COTENANT_DENIED, "this is {}'s personal daemon; start your own with `cotenant up`",
                user_name(::geteuid()));
  }
  CT_ASSIGN(auto session,
            Session::create(id_, {peer, user_name(peer.uid), printable(hello->text, 64)}));
  CT_ASSIGN(doorbell_watch_,
            poller_.watch(session->doorbell_fd(), EPOLLIN, [this] { return on_doorbell(); }));
  // The socket stays open in a child that outlives the client. Old kernels have no pidfd.
  process_ = os::Fd(static_cast<int>(::syscall(SYS_pidfd_open, peer.pid, 0)));
  if (process_) {
    CT_ASSIGN(process_watch_, poller_.watch(process_.get(), EPOLLIN, [this] { return close(); }));
  }
  session_ = std::move(session);
  std::string devices;
  for (const DeviceEntry& device : node_.devices) {
    devices += fmt::format("{} {}\n", device.name, name_of(device.info.kind));
  }
  channel_.set_max_body_bytes(kMaxImageBytes);
  channel_.send(wire::Welcome{}, devices, {session_->area_fd(), session_->doorbell_fd()});
  return {};
}

Result<void> Connection::answer(wire::Message& message) {
  if (const auto find = message.as<wire::FindKernel>()) return find_kernel(find->text);
  if (const auto arena = message.as<wire::AddArena>())
    return add_arena(arena->resident_on, message.fds);
  if (const auto copy = message.as<wire::Transfer>()) {
    transfer(*copy);
    return {};
  }
  if (const auto ask = message.as<wire::AskModel>()) {
    ask_models(node_, session_->uid(), *ask, std::string(ask->text), reply_later());
    return {};
  }
  if (const auto query = message.as<wire::Query>(); query && query->text == "model") {
    ask_models(node_, session_->uid(), {}, {}, reply_later());
    return {};
  }
  if (const auto policy = message.as<wire::SetPolicy>()) return set_policy(policy->text);
  CT_ASSIGN(const std::string text, administer(message));
  channel_.send(wire::Done{}, text);
  return {};
}

Result<void> Connection::find_kernel(std::string_view name) {
  CT_ASSIGN(const Catalog::Entry kernel, node_.catalog.find(session_->uid(), name));
  wire::DeviceMask devices = 0;
  for (std::size_t i = 0; i < node_.devices.size(); ++i) {
    if (kernel->code_for(node_.devices[i].info.kind) != nullptr)
      devices |= wire::DeviceMask{1} << i;
  }
  CT_TRY(session_->pin(kernel));
  node_.dispatcher.executor().provide_for_lane(*session_);
  channel_.send(wire::KernelFound{.kernel = kernel->id, .devices = devices},
                to_string(kernel->signature));
  return {};
}

Result<void> Connection::add_arena(std::uint64_t resident_on, std::vector<os::Fd>& fds) {
  if (fds.empty()) {
    return fail(COTENANT_LIMIT,
                "the daemon has no file descriptor left for a buffer; destroy some");
  }
  const bool resident = resident_on != wire::kNoDevice;
  CT_ASSIGN(const std::uint64_t bytes, os::sealed_size(fds[0].get()));
  if (bytes == 0 || bytes % static_cast<std::uint64_t>(::getpagesize()) != 0 ||
      (resident && resident_on >= node_.devices.size())) {
    return fail(COTENANT_INVALID, "an arena must be whole pages, for a device that exists");
  }
  CT_TRY(session_->check_room_for(bytes));
  auto arena = std::make_shared<Arena>();
  arena->id = ArenaId{++node_.last_arena};
  arena->fd = std::move(fds[0]);
  arena->bytes = bytes;
  arena->resident_on = static_cast<DeviceIndex>(resident_on);
  arena->on_card = resident && node_.devices[resident_on].info.kind != DeviceKind::cpu;
  session_->arenas.emplace(arena->id, arena);
  node_.dispatcher.executor().provide_for_lane(*session_);
  channel_.send(wire::ArenaAdded{.arena = arena->id});
  return {};
}

std::function<void(const Result<std::string>&)> Connection::reply_later() {
  reply_pending_ = true;
  return [weak = weak_from_this()](const Result<std::string>& result) {
    const auto self = weak.lock();
    if (!self) return;
    if (result) {
      self->channel_.send(wire::Done{}, *result);
    } else {
      self->channel_.send(result.error());
    }
    self->reply_pending_ = false;
    self->socket_watch_.wake();
  };
}

void Connection::transfer(const wire::Transfer& request) {
  node_.dispatcher.executor().transfer(*session_, request,
                                       [reply = reply_later()](const Result<void>& result) {
                                         reply(result.map([] { return std::string(); }));
                                       });
}

Result<std::string> Connection::administer(const wire::Message& message) {
  const uid_t user = session_->uid();
  if (const auto query = message.as<wire::Query>()) return listing(query->text, node_, user);
  if (const auto drop = message.as<wire::DropArena>()) {
    session_->arenas.erase(drop->arena);
    return "";
  }
  if (const auto add = message.as<wire::AddKernels>()) {
    CT_ASSIGN(const auto names, node_.catalog.add(user, std::string(add->text)));
    return join(names, "\n");
  }
  if (const auto remove = message.as<wire::RemoveKernel>()) {
    CT_TRY(node_.catalog.remove(user, remove->text));
    return "";
  }
  const auto approve = message.as<wire::ApproveKernel>();
  if (!approve) return fail(COTENANT_INVALID, "no request has type {}", message.type);
  CT_TRY(require_operator(user));
  return node_.catalog.approve(approve->text);
}

Result<void> Connection::set_policy(std::string_view text) {
  CT_TRY(require_operator(session_->uid()));
  const std::string_view spec = take_until(text, '\0');
  node_.policies.change(spec, std::string(text), [reply = reply_later()](const Result<void>& set) {
    reply(set.map([] { return std::string(); }));
  });
  return {};
}

}  // namespace ct::daemon
