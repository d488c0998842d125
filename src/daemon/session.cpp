#include "daemon/session.hpp"

namespace ct::daemon {

using wire::CallState;

Result<std::shared_ptr<Session>> Session::create(ClientId id, Identity identity) {
  CT_ASSIGN(os::Fd area_fd, os::create_shared_memory("cotenant-client", sizeof(wire::ClientArea)));
  CT_ASSIGN(os::Mapping area, os::Mapping::shared(area_fd.get(), sizeof(wire::ClientArea)));
  CT_ASSIGN(os::Fd doorbell, os::make_eventfd());
  return std::make_shared<Session>(id, std::move(identity), std::move(area_fd), std::move(area),
                                   std::move(doorbell));
}

Session::Session(ClientId id, Identity identity, os::Fd area_fd, os::Mapping area, os::Fd doorbell)
    : id_(id),
      identity_(std::make_shared<Identity>(std::move(identity))),
      area_fd_(std::move(area_fd)),
      area_(std::move(area)),
      doorbell_(std::move(doorbell)),
      requests_(this->area().requests),
      outcomes_(this->area().outcomes) {}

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

void Session::fail_running_call(const Error& error) const {
  wire::Lane& lane = area().lane;
  // The worker may have died between taking a call and moving past it.
  const std::uint32_t next = lane.next.load();
  if (lane.at(next).state.load() == CallState::running) lane.next.store(next + 1);
  wire::Call& taken = lane.at(lane.next.load() - 1);
  if (taken.state.load() == CallState::running) taken.finish(error.status, error.message);
  lane.worker_cpu.store(wire::Lane::kNoCpu);
  area().client.ring();
}

void Session::fail_all_calls(const Error& error) const {
  wire::Lane& lane = area().lane;
  for (std::uint32_t i = 0; i < wire::Lane::kCapacity && lane.has_work(); ++i) {
    lane.take(lane.next.load());
    lane.at(lane.next.load() - 1).finish(error.status, error.message);
  }
  area().client.ring();
}

Result<std::shared_ptr<Arena>> Session::find_arena(ArenaId arena) const {
  const auto found = arenas.find(arena);
  if (found == arenas.end()) return fail(COTENANT_INVALID, "a buffer is not this client's");
  return found->second;
}

Result<void> Session::check_room_for(std::uint64_t arena_bytes) const {
  const std::uint64_t limit = os::physical_memory_bytes();
  std::uint64_t held_bytes = 0;
  for (const auto& [id, arena] : arenas) held_bytes += arena->bytes;
  if (arena_bytes > limit - held_bytes) {
    return fail(
        COTENANT_LIMIT,
        "a client's buffers may take this machine's {} of memory, and {} are taken; destroy "
        "some before asking for {}",
        format_bytes(limit), format_bytes(held_bytes), format_bytes(arena_bytes));
  }
  if (arenas.size() >= kMaxArenas) {
    return fail(COTENANT_LIMIT,
                "a client has at most {} arenas, and each buffer on a device takes one; use slices "
                "of fewer buffers",
                kMaxArenas);
  }
  return {};
}

}  // namespace ct::daemon
