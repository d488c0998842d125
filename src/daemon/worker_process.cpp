#include "daemon/worker_process.hpp"

#include <sys/epoll.h>

#include <csignal>

#include "core/text.hpp"
#include "daemon/session.hpp"

namespace ct::daemon {
namespace {

constexpr std::size_t kMaxMessageBytes = 1U << 20U;
constexpr std::size_t kMaxFpgaMessageBytes = 16U << 20U;  // for the captures of its monitor
constexpr int kReportsPerTurn = 16;
constexpr std::uint32_t kMaxUnreadDrops = 16;
constexpr std::uint64_t kMaxOutputBytes = std::uint64_t{1} << 20U;

// Another user's worker sees only what it takes to open a device.
std::vector<std::string> environment_for(const std::optional<User>& user) {
  const auto is_needed = [](std::string_view entry) {
    return entry.starts_with("CUDA_") || entry.starts_with("COTENANT_CUDA_") ||
           entry.starts_with("OCL_ICD_") || entry.starts_with("POCL_") ||
           entry.starts_with("PATH=") || entry.starts_with("LD_LIBRARY_PATH=");
  };
  std::vector<std::string> kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!user || user->uid == ::geteuid() || is_needed(*entry)) kept.emplace_back(*entry);
  }
  return kept;
}

}  // namespace

Result<std::shared_ptr<WorkerProcess>> WorkerProcess::start(launch::Launcher& launcher,
                                                            const DeviceEntry& device,
                                                            const Session* owner) {
  CT_ASSIGN(auto ends, os::make_socket_pair());
  Parts parts{
      .kind = device.info.kind, .is_private = owner != nullptr, .socket = std::move(ends.first)};
  CT_ASSIGN(const os::Fd area,
            os::create_shared_memory("cotenant-worker", sizeof(wire::WorkerArea)));
  CT_ASSIGN(parts.area, os::Mapping::shared(area.get(), sizeof(wire::WorkerArea)));
  CT_ASSIGN(parts.doorbell, os::make_eventfd());

  launch::Request request{
      .recipe = {.argv = device.worker_arguments},
      .is_worker = true,
      .fd_numbers = {wire::kWorkerSocketFd, wire::kWorkerAreaFd, wire::kWorkerDoorbellFd}};
  std::vector<int> fds{ends.second.get(), area.get(), parts.doorbell.get()};
  if (owner != nullptr) {
    request.fd_numbers.push_back(wire::kWorkerClientAreaFd);
    fds.push_back(owner->area_fd());
    request.user = owner->identity()->user;
    // The daemon's own streams may be its operator's terminal.
    if (request.user->uid != ::geteuid()) request.log_limit_bytes = kMaxOutputBytes;
    if (device.info.kind == DeviceKind::cpu)
      request.memory_bytes = owner->tenant().rules.memory_bytes.value_or(0);
  }
  request.recipe.environment = environment_for(request.user);
  CT_ASSIGN(parts.process, launcher.launch(std::move(request), fds));
  return std::make_shared<WorkerProcess>(std::move(parts));
}

WorkerProcess::WorkerProcess(Parts parts)
    : kind_(parts.kind),
      is_private_(parts.is_private),
      process_(std::move(parts.process)),
      channel_(std::move(parts.socket),
               kind_ == DeviceKind::fpga ? kMaxFpgaMessageBytes : kMaxMessageBytes),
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
  info.simulated = ready->simulated != 0;
  info.model = printable(take_until(ready->text, '\n'));
  info.slot_description = printable(take_until(ready->text, '\n'));
  info.uuid = printable(ready->text);
  return {};
}

Result<void> WorkerProcess::watch(os::Poller& poller, std::function<void()> on_reports,
                                  std::function<void(int)> on_exit) {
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
  return process_->watch(poller, [this, on_exit = std::move(on_exit)](const launch::End& end) {
    has_ended_ = true;
    read_messages();
    if (!end.start_error.empty())
      start_error_ = {COTENANT_SYSTEM, "its worker did not start: " + end.start_error};
    abandon();
    on_exit(end.status.value_or(SIGKILL));
  });
}

bool WorkerProcess::read_messages() {
  for (int i = 0; i < kReportsPerTurn; ++i) {
    const auto message = channel_.try_receive();
    if (!message || !*message) return true;
    handle(**message);
  }
  return false;
}

void WorkerProcess::handle(const wire::Message& message) {
  if (const auto started = message.as<wire::Started>()) {
    if (ready_since_ == Nanos{}) ready_since_ = os::now();
    ready_ = started->status == COTENANT_OK;
    if (!ready_)
      start_error_ = {wire::failure_status(started->status), printable(started->text, 2000)};
  } else if (!questions_.empty()) {
    const Answered answered = std::move(questions_.front());
    questions_.pop_front();
    if (const std::optional<Error> failure = message.failure()) return answered(fail(*failure));
    const auto done = message.as<wire::Done>();
    answered(std::string(done ? done->text : ""));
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
  // What waits for a stopped worker holds descriptors and memory that its tenant no longer pays
  // for.
  unread_drops_ = channel_.flush() ? 0 : unread_drops_ + 1;
  if (is_private_ && unread_drops_ > kMaxUnreadDrops) kill();
}

void WorkerProcess::transfer(const wire::Transfer& request, TransferDone done) {
  questions_.emplace_back([done = std::move(done)](const Result<std::string>& answer) {
    done(answer.map([](const std::string& /*text*/) {}));
  });
  send(request);
}

void WorkerProcess::ask(std::string_view request, std::span<const Kernel* const> kernels,
                        Answered answered) {
  wire::DeviceRequest message{.kernel_count = kernels.size()};
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    provide(*kernels[i]);
    message.kernels.at(i) = kernels[i]->id;
  }
  questions_.push_back(std::move(answered));
  send(message, request);
}

void WorkerProcess::prefetch(const Kernel& kernel, SlotIndex slot, bool is_free) {
  provide(kernel);
  send(wire::Prefetch{.kernel = kernel.id, .slot = slot, .is_free = is_free ? 1U : 0U});
}

void WorkerProcess::abandon() {
  const Error error = start_error_.value_or(
      Error{COTENANT_DEVICE_LOST, kind_ == DeviceKind::fpga
                                      ? "the FPGA's worker restarted before it answered; try again"
                                      : "the GPU worker restarted during the transfer; try again"});
  for (const Answered& answered : std::exchange(questions_, {})) answered(fail(error));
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
  if (!has_ended_ && !std::exchange(killed_, true)) process_->kill();
}

}  // namespace ct::daemon
