#include "daemon/worker_process.hpp"

#include <sys/epoll.h>
#include <sys/socket.h>

#include <csignal>

#include "daemon/session.hpp"
#include "os/process.hpp"

namespace ct::daemon {
namespace {

constexpr std::size_t kMaxMessageBytes = 1U << 20U;
constexpr int kMessagesPerTurn = 16;

// All that another user's worker sees of the daemon's environment: what it takes to open a device.
std::vector<std::string> device_environment() {
  std::vector<std::string> kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    for (const char* prefix : {"CUDA_", "COTENANT_CUDA_", "PATH=", "LD_LIBRARY_PATH="}) {
      if (std::string_view(*entry).starts_with(prefix)) kept.emplace_back(*entry);
    }
  }
  return kept;
}

}  // namespace

Result<std::shared_ptr<WorkerProcess>> WorkerProcess::start(const DeviceEntry& device,
                                                            const Session* owner) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return os::system_error("create a socket for a worker");
  }
  Parts parts{.kind = device.info.kind, .socket = os::Fd(ends[0])};
  const os::Fd their_socket(ends[1]);
  CT_ASSIGN(const os::Fd area,
            os::create_shared_memory("cotenant-worker", sizeof(wire::WorkerArea)));
  CT_ASSIGN(parts.area, os::Mapping::shared(area.get(), sizeof(wire::WorkerArea)));
  CT_ASSIGN(parts.doorbell, os::make_eventfd());
  CT_ASSIGN(const os::Fd no_input, os::open_null());

  // Through /proc, workers stay of the daemon's own release when the program file is replaced.
  os::SpawnOptions options{.argv = device.worker_arguments,
                           .program = "/proc/self/exe",
                           .fds = {{STDIN_FILENO, no_input.get()},
                                   {wire::kWorkerSocketFd, their_socket.get()},
                                   {wire::kWorkerAreaFd, area.get()},
                                   {wire::kWorkerDoorbellFd, parts.doorbell.get()}},
                           .own_session = true,
                           .signal_on_parent_death = SIGKILL};
  if (owner != nullptr) {
    options.fds.emplace_back(wire::kWorkerClientAreaFd, owner->area_fd());
    const ucred& user = owner->identity()->peer;
    if (user.uid != ::geteuid() && ::geteuid() == 0) {
      options.credentials = {user.uid, user.gid};
      options.environment = device_environment();
    }
  }
  CT_ASSIGN(parts.pid, os::spawn(options));
  return std::make_shared<WorkerProcess>(std::move(parts));
}

WorkerProcess::WorkerProcess(Parts parts)
    : kind_(parts.kind),
      pid_(parts.pid),
      channel_(std::move(parts.socket), kMaxMessageBytes),
      area_(std::move(parts.area)),
      doorbell_(std::move(parts.doorbell)) {}

Result<void> WorkerProcess::await_ready(Nanos timeout, DeviceInfo& info,
                                        std::uint64_t& devices_of_kind) {
  const auto message = channel_.receive(timeout);
  auto ready = message ? message->as<wire::Started>() : std::nullopt;
  if (!ready) return fail(COTENANT_SYSTEM, "its worker did not start; run `cotenant doctor`");
  handle(*message);
  devices_of_kind = ready->devices_of_kind;
  if (start_error_) return fail(*start_error_);
  info.slots = ready->slots;
  info.memory_bytes = ready->memory_bytes;
  info.compute_capability = static_cast<int>(ready->compute_capability);
  info.model = printable(take_until(ready->text, '\n'));
  info.slot_description = printable(ready->text);
  return {};
}

Result<void> WorkerProcess::watch(os::Poller& poller, std::function<void()> on_reports) {
  using Turn = os::Poller::Turn;
  CT_ASSIGN(channel_watch_, poller.watch(channel_.fd(), EPOLLIN | EPOLLOUT, [this] {
    channel_.flush();
    return read_messages() ? Turn::done : Turn::again;
  }));
  const auto on_ring = [this, on_reports = std::move(on_reports)] {
    area().daemon.answer();
    on_reports();
    return Turn::done;
  };
  CT_ASSIGN(doorbell_watch_, poller.watch(doorbell_.get(), EPOLLIN, on_ring));
  return {};
}

bool WorkerProcess::read_messages() {
  for (int i = 0; i < kMessagesPerTurn; ++i) {
    const auto message = channel_.try_receive();
    if (!message || !*message) return true;
    handle(**message);
  }
  return false;
}

void WorkerProcess::handle(const wire::Message& message) {
  if (const auto started = message.as<wire::Started>()) {
    ready_ = started->status == COTENANT_OK;
    if (!ready_)
      start_error_ = {wire::failure_status(started->status), printable(started->text, 2000)};
  } else if (!transfers_.empty()) {
    const std::optional<Error> failure = message.failure();
    const TransferDone done = std::move(transfers_.front());
    transfers_.pop_front();
    done(failure ? Result<void>(fail(*failure)) : Result<void>());
  }
}

template <typename Fixed>
void WorkerProcess::send(const Fixed& fixed, std::string_view text,
                         std::initializer_list<int> fds) {
  area().messages_sent.store(++messages_sent_);
  channel_.send(fixed, text, fds);
}

void WorkerProcess::add_to(Holders& holders) {
  std::erase_if(holders, [](const auto& holder) { return holder.expired(); });
  holders.push_back(weak_from_this());
}

void WorkerProcess::provide(const Kernel& kernel) {
  const Code* code = kernel.code_for(kind_);
  if (code == nullptr || !kernels_.insert(kernel.id).second) return;
  add_to(kernel.holders);
  send(wire::ProvideKernel{.kernel = kernel.id, .name_bytes = kernel.name.size()},
       kernel.name + code->bytes);
}

void WorkerProcess::provide(const std::shared_ptr<Arena>& arena) {
  if (!arenas_.try_emplace(arena->id, arena).second) return;
  add_to(arena->holders);
  send(wire::ProvideArena{.arena = arena->id, .resident = arena->on_card ? 1U : 0U}, {},
       {arena->fd.get()});
}

void WorkerProcess::drop(KernelId kernel) {
  kernels_.erase(kernel);
  send(wire::DropKernel{.kernel = kernel});
}

void WorkerProcess::drop(ArenaId arena) {
  arenas_.erase(arena);
  send(wire::DropArena{.arena = arena});
}

void WorkerProcess::transfer(const wire::Transfer& request, TransferDone done) {
  transfers_.push_back(std::move(done));
  send(request);
}

void WorkerProcess::abandon() {
  ended_ = true;
  const Error error = start_error_.value_or(
      Error{COTENANT_DEVICE_LOST, "the GPU worker restarted during the transfer; try again"});
  for (const TransferDone& done : std::exchange(transfers_, {})) done(fail(error));
  if (kind_ == DeviceKind::cpu) return;
  for (const auto& [id, held] : std::exchange(arenas_, {})) {
    const std::shared_ptr<Arena> arena = held.lock();
    if (arena && arena->copy == Arena::Copy::newer_on_device) arena->copy = Arena::Copy::lost;
  }
}

std::uint32_t WorkerProcess::open_cursor(GroupRange groups) {
  if (free_cursors_.empty()) free_cursors_.push_back(cursors_opened_++);
  const std::uint32_t index = free_cursors_.back();
  free_cursors_.pop_back();
  wire::Cursor& cursor = area().cursors.at(index);
  cursor.next.store(groups.first, std::memory_order_relaxed);
  cursor.end.store(groups.end(), std::memory_order_relaxed);
  return index;
}

void WorkerProcess::set_replicas(std::uint32_t cursor, std::uint32_t replicas) const {
  area().cursors.at(cursor).replicas.store(replicas, std::memory_order_relaxed);
}

bool WorkerProcess::order(SlotIndex slot, const wire::Order& order) {
  wire::SlotArea& shared = area().slots.at(slot);
  auto open = slots_.find(slot);
  if (open == slots_.end()) {
    const OpenSlot ends{wire::SlotArea::Orders::Writer(shared.orders),
                        wire::SlotArea::Reports::Reader(shared.reports)};
    open = slots_.emplace(slot, ends).first;
    send(wire::OpenSlot{.slot = slot});
  }
  if (!open->second.orders.push(order)) return false;
  shared.wake.ring();
  return true;
}

void WorkerProcess::revoke(const Lease& lease) const {
  area().slots.at(lease.slot).revoked.store(lease.epoch);
}

bool WorkerProcess::next_report(SlotIndex slot, wire::Report& report) {
  const auto open = slots_.find(slot);
  return open != slots_.end() && open->second.reports.pop(report);
}

void WorkerProcess::kill() {
  if (killed_ || ended_) return;  // its id may be another process's by now
  ::kill(-pid_, SIGKILL);
  killed_ = true;
}

}  // namespace ct::daemon
