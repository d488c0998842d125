#include "daemon/session.hpp"

#include <linux/magic.h>
#include <sys/vfs.h>

#include <filesystem>

#include "core/text.hpp"

namespace ct::daemon {

using wire::CallState;

Result<std::shared_ptr<Session>> Session::create(ClientId id,
                                                 std::shared_ptr<const Identity> identity,
                                                 os::Fd area_fd, os::Fd doorbell) {
  // Huge pages could run out under the daemon's hand, and polling another kind of file could block.
  struct statfs kind {};
  std::error_code error;
  if (os::sealed_size(area_fd.get()) != sizeof(wire::ClientArea) ||
      ::fstatfs(area_fd.get(), &kind) != 0 || kind.f_type != TMPFS_MAGIC ||
      std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", doorbell.get()), error) !=
          "anon_inode:[eventfd]") {
    return fail(COTENANT_INVALID,
                "the rings need sealed memory of their exact size, and an eventfd");
  }
  CT_ASSIGN(os::Mapping area, os::Mapping::shared(area_fd.get(), sizeof(wire::ClientArea)));
  return std::make_shared<Session>(id, std::move(identity), std::move(area_fd), std::move(area),
                                   std::move(doorbell));
}

Session::Session(ClientId id, std::shared_ptr<const Identity> identity, os::Fd area_fd,
                 os::Mapping area, os::Fd doorbell)
    : id_(id),
      identity_(std::move(identity)),
      area_fd_(std::move(area_fd)),
      area_(std::move(area)),
      doorbell_(std::move(doorbell)),
      requests_(this->area().requests),
      outcomes_(this->area().outcomes) {
  this->area().intact.store(1);
}

Result<void> Session::check_rings() const {
  if (area().intact.load() == 1 && !requests_.is_broken()) return {};
  return fail(COTENANT_INVALID,
              "the memory that it shares with the daemon was overwritten or wiped");
}

void Session::deliver(const wire::Outcome& outcome) {
  if (closed) return;
  if (held_.empty() && outcomes_.push(outcome)) {
    area().client.ring();
    return;
  }
  held_.push_back(outcome);
  // The client may have made room before it could see the flag, so look again after raising it.
  area().outcomes_held.store(1);
  flush_outcomes();
}

void Session::flush_outcomes() {
  if (held_.empty()) return;
  while (!held_.empty() && outcomes_.push(held_.front())) held_.pop_front();
  if (held_.empty()) area().outcomes_held.store(0);
  area().client.ring();
}

const Kernel* Session::rewind_lane() const {
  wire::Lane& lane = area().lane;
  lane.worker_cpu.store(wire::Lane::kNoCpu);
  // The worker may have stopped between taking a call and moving past it.
  const std::uint32_t next = lane.next.load();
  for (const std::uint32_t position : {next, next - 1}) {
    wire::Call& call = lane.at(position);
    const CallState state = call.state.load();
    if (state != CallState::running && state != CallState::skipping) continue;
    const auto kernel = kernels.find(KernelId{call.invocation.kernel});
    const bool ran = state == CallState::running && kernel != kernels.end();
    lane.next.store(position);
    call.state.store(ran ? CallState::queued : CallState::withdrawn);
    return ran ? kernel->second.get() : nullptr;
  }
  return nullptr;
}

void Session::fail_calls(const Error& error, std::uint32_t count) const {
  wire::Lane& lane = area().lane;
  for (; count > 0 && lane.has_work(); --count) {
    const std::uint32_t position = lane.next.load();
    lane.take(position);
    lane.at(position).finish(error.status, error.message);
  }
  area().client.ring();
}

Result<void> Session::pin(const std::shared_ptr<const Kernel>& kernel) {
  // The catalog limits what has a name; this limits the old versions that handles keep alive.
  constexpr std::size_t kMaxBytes = std::size_t{512} << 20U;
  if (kernels.contains(kernel->id)) return {};
  std::size_t bytes = kernel->code_bytes();
  for (const auto& [id, pinned] : kernels) bytes += pinned->code_bytes();
  unpinned_.erase(kernel->id);
  std::erase_if(unpinned_, [](const auto& entry) { return entry.second.expired(); });
  for (const auto& [id, in_use] : unpinned_) bytes += in_use.lock()->code_bytes();
  if (bytes > kMaxBytes) {
    return fail(COTENANT_LIMIT,
                "a connection keeps every version of a kernel that it has found or loaded, up to "
                "{} of code; unload some and let their jobs end, or connect again",
                format_bytes(kMaxBytes));
  }
  kernels.emplace(kernel->id, kernel);
  return {};
}

void Session::unpin(KernelId kernel) {
  if (const auto pinned = kernels.extract(kernel)) unpinned_.emplace(kernel, pinned.mapped());
}

Result<std::shared_ptr<Arena>> Session::find_arena(ArenaId arena) const {
  const auto found = arenas.find(arena);
  if (found == arenas.end()) return fail(COTENANT_INVALID, "a buffer is not this client's");
  return found->second;
}

Result<void> Session::add(const std::shared_ptr<Arena>& arena, std::uint64_t most_per_tenant) {
  Tenant& payer = tenant();
  const auto check = [&](std::uint64_t held, std::uint64_t limit,
                         const char* where) -> Result<void> {
    if (arena->bytes <= limit - std::min(held, limit)) return {};
    return fail(COTENANT_LIMIT,
                "the buffers of tenant '{}' may take {} of {}, and {} are taken; destroy some "
                "before asking for {}",
                payer.name, format_bytes(limit), where, format_bytes(held),
                format_bytes(arena->bytes));
  };
  const std::uint64_t machine = os::physical_memory_bytes();
  CT_TRY(check(payer.arena_bytes, std::min(payer.rules.memory_bytes.value_or(machine), machine),
               "memory"));
  if (arena->on_card && payer.rules.gpu_memory_bytes) {
    CT_TRY(check(payer.card_bytes[arena->resident_on], *payer.rules.gpu_memory_bytes,
                 "a card's memory"));
  }
  if (arenas.size() >= kMaxArenas || payer.arenas >= most_per_tenant) {
    return fail(COTENANT_LIMIT,
                "a client has at most {} arenas and a tenant {}, and each buffer on a device takes "
                "one; use "
                "slices of fewer buffers",
                kMaxArenas, most_per_tenant);
  }
  arena->charges = {
      Charge(payer.arenas, 1), Charge(payer.arena_bytes, arena->bytes),
      arena->on_card ? Charge(payer.card_bytes[arena->resident_on], arena->bytes) : Charge()};
  arenas.emplace(arena->id, arena);
  return {};
}

}  // namespace ct::daemon
