#include "client/heap.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace ct::client {
namespace {

std::uint64_t round_up(std::uint64_t bytes, std::uint64_t unit) {
  return (std::max<std::uint64_t>(bytes, 1) + unit - 1) / unit * unit;
}

// Buffers share no cache line, so neighbours on different slots do not slow each other.
std::uint64_t footprint(std::uint64_t bytes) { return round_up(bytes, wire::kCacheLine); }

}  // namespace

Result<cotenant_buffer*> Heap::create(std::uint64_t bytes, DeviceIndex resident_on,
                                      Contents contents) {
  static const std::uint64_t memory_bytes = os::physical_memory_bytes();
  if (bytes > memory_bytes) {
    return fail(COTENANT_LIMIT, "a buffer of {} is larger than this machine's {} of memory",
                format_bytes(bytes), format_bytes(memory_bytes));
  }
  const std::uint64_t least_bytes = round_up(bytes, static_cast<std::uint64_t>(::getpagesize()));
  std::uint64_t arena_bytes = least_bytes;
  std::unique_lock lock(mutex_);
  if (resident_on == wire::kNoDevice) {
    std::uint64_t held_bytes = 0;
    for (Arena& arena : arenas_) {
      if (arena.resident_on != wire::kNoDevice) continue;
      if (cotenant_buffer* buffer = carve(arena, bytes, contents, lock)) return buffer;
      held_bytes += arena.mapping.bytes().size();
    }
    arena_bytes = std::max(arena_bytes, std::clamp(held_bytes, kMinArenaBytes, kMaxArenaBytes));
  }
  lock.unlock();
  // Whatever is empty was too small, and counts against this client's limit.
  trim(resident_on == wire::kNoDevice ? 0 : kMaxArenaBytes);
  auto added = add_arena(arena_bytes, resident_on);
  // Room to spare must not be what takes a tenant beyond its limit.
  if (!added && added.error().status == COTENANT_LIMIT && arena_bytes > least_bytes) {
    added = add_arena(least_bytes, resident_on);
  }
  CT_TRY(added);
  lock.lock();
  arenas_.splice(arenas_.end(), *added);
  return carve(arenas_.back(), bytes, contents, lock);
}

cotenant_buffer* Heap::carve(Arena& arena, std::uint64_t bytes, Contents contents,
                             std::unique_lock<std::mutex>& lock) {
  const auto offset = arena.free.take(footprint(bytes));
  if (!offset) return nullptr;
  ++arena.buffers;
  const std::uint64_t stale_bytes =
      std::clamp(arena.used_up_to, *offset, *offset + bytes) - *offset;
  arena.used_up_to = std::max(arena.used_up_to, *offset + footprint(bytes));
  const cotenant_buffer carved{client_, &arena, *offset, bytes};
  cotenant_buffer& buffer = buffers_.emplace(carved.data(), carved).first->second;
  lock.unlock();
  const std::uint64_t written = contents.bytes != nullptr ? bytes : stale_bytes;
  contents.copier != nullptr ? contents.copier->copy(buffer.data(), contents.bytes, written)
                             : Copier::copy_alone(buffer.data(), contents.bytes, written);
  return &buffer;
}

Result<std::list<Arena>> Heap::add_arena(std::uint64_t bytes, DeviceIndex resident_on) {
  CT_ASSIGN(os::Fd fd, os::create_shared_memory("cotenant-arena", bytes));
  CT_ASSIGN(os::Mapping mapping, os::Mapping::shared(fd.get(), bytes));
  CT_ASSIGN(const auto reply, control_.ask<wire::ArenaAdded>(
                                  wire::AddArena{.resident_on = resident_on}, {}, {fd.get()}));
  const ArenaId id = reply.first.arena;
  if (resident_on != wire::kNoDevice) {
    // Puts it on the device now, so that a lack of memory there shows here and not in some job.
    if (const auto placed = control_.tell(wire::Transfer{.arena = id}); !placed) {
      std::ignore = control_.tell(wire::DropArena{.arena = id});
      return fail(placed.error());
    }
    fd = {};
  }
  std::list<Arena> one;
  one.emplace_back(id, std::move(fd), std::move(mapping), resident_on, bytes);
  return one;
}

Result<void> Heap::restore() {
  const std::lock_guard lock(mutex_);
  for (Arena& arena : arenas_) arena.id = ArenaId{};
  for (Arena& arena : arenas_) {
    if (!arena.fd) continue;
    CT_ASSIGN(const auto reply,
              control_.ask<wire::ArenaAdded>(wire::AddArena{}, {}, {arena.fd.get()}));
    arena.id = reply.first.arena;
  }
  return {};
}

std::optional<cotenant_arg> Heap::find(std::span<const std::byte> memory) {
  const std::lock_guard lock(mutex_);
  const auto next = buffers_.upper_bound(memory.data());
  if (next == buffers_.begin()) return std::nullopt;
  cotenant_buffer& buffer = std::prev(next)->second;
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(memory.data()) -
                             reinterpret_cast<std::uintptr_t>(buffer.data());
  if (offset > buffer.bytes || memory.size() > buffer.bytes - offset) return std::nullopt;
  return cotenant_arg{&buffer, offset, memory.size()};
}

void Heap::free(cotenant_buffer* buffer) {
  const std::lock_guard lock(mutex_);
  buffer->arena->free.give_back(buffer->offset, footprint(buffer->bytes));
  --buffer->arena->buffers;
  buffers_.erase(buffer->data());
}

void Heap::trim(std::uint64_t spare_bytes) {
  std::list<Arena> surplus;
  {
    const std::lock_guard lock(mutex_);
    for (auto next = arenas_.begin(); next != arenas_.end();) {
      const auto arena = next++;
      if (arena->buffers != 0) continue;
      const std::uint64_t bytes = arena->mapping.bytes().size();
      if (arena->resident_on == wire::kNoDevice && bytes <= spare_bytes) {
        spare_bytes -= bytes;
      } else {
        surplus.splice(surplus.end(), arenas_, arena);
      }
    }
  }
  // This fails only if the daemon has gone, and the arena with it.
  for (const Arena& arena : surplus)
    std::ignore = control_.tell(wire::DropArena{.arena = arena.id});
}

}  // namespace ct::client
