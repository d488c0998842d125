// One connected client, and all that it owns.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>

#include "daemon/provided.hpp"
#include "daemon/tenant.hpp"
#include "os/memory.hpp"
#include "wire/client_area.hpp"

namespace ct::daemon {

// Its jobs keep it alive after the connection has closed, until their work has really stopped.
class Session {
 public:
  static constexpr std::size_t kMaxArenas = 1024;

  // The descriptors are the client's, and may be anything.
  static Result<std::shared_ptr<Session>> create(ClientId id,
                                                 std::shared_ptr<const Identity> identity,
                                                 os::Fd area_fd, os::Fd doorbell);
  Session(ClientId id, std::shared_ptr<const Identity> identity, os::Fd area_fd, os::Mapping area,
          os::Fd doorbell);

  ClientId id() const { return id_; }
  const std::shared_ptr<const Identity>& identity() const { return identity_; }
  Tenant& tenant() const { return *identity_->tenant; }

  wire::ClientArea& area() const { return area_.as<wire::ClientArea>(); }
  int area_fd() const { return area_fd_.get(); }
  int doorbell_fd() const { return doorbell_.get(); }

  // An error means that the client has overwritten or wiped them.
  Result<void> check_rings() const;

  bool next_request(wire::Request& request) { return requests_.pop(request); }

  // Never waits: what does not fit in the ring is held for `flush_outcomes`.
  void deliver(const wire::Outcome& outcome);
  void flush_outcomes();

  // Its jobs that the client has not been told the end of.
  std::size_t unanswered() const { return jobs.size() + held_.size(); }

  // These take the place of a worker that has left the lane for good.

  // Puts back the call that it had taken, and returns that call's kernel if it was running one.
  const Kernel* rewind_lane() const;
  // Ends the next `count` calls.
  void fail_calls(const Error& error, std::uint32_t count = wire::Lane::kCapacity) const;

  // Keeps that version of the kernel for this client's handle.
  Result<void> pin(const std::shared_ptr<const Kernel>& kernel);
  // It counts against the limit for as long as a job still has it.
  void unpin(KernelId kernel);

  Result<std::shared_ptr<Arena>> find_arena(ArenaId arena) const;
  // Charges it to the tenant, unless that would pass a limit.
  Result<void> add(const std::shared_ptr<Arena>& arena, std::uint64_t most_per_tenant);

  bool closed = false;
  KernelsById kernels;  // that it has looked up or loaded
  std::unordered_map<ArenaId, std::shared_ptr<Arena>> arenas;
  std::unordered_map<std::uint32_t, JobId> jobs;  // by the client's token
  std::optional<JobId> stream;                    // the job that serves its lane
  std::uint32_t lane_losses = 0;                  // unexplained, since a stream last ended well
  std::uint32_t lane_hangs = 0;                   // since then too

 private:
  ClientId id_;
  std::shared_ptr<const Identity> identity_;
  os::Fd area_fd_;
  os::Mapping area_;
  os::Fd doorbell_;
  wire::ClientArea::Requests::Reader requests_;
  wire::ClientArea::Outcomes::Writer outcomes_;
  std::deque<wire::Outcome> held_;
  std::map<KernelId, std::weak_ptr<const Kernel>> unpinned_;
};

}  // namespace ct::daemon
