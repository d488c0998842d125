// The thread of one slot: takes the daemon's orders, claims and runs chunks, and reports.
#pragma once

#include "os/vigil.hpp"
#include "wire/client_area.hpp"
#include "wire/worker_area.hpp"
#include "worker/binder.hpp"
#include "worker/gang.hpp"

namespace ct::worker {

struct Context {
  Device& device;
  Resources& resources;
  wire::WorkerArea& area;
  wire::ClientArea* client;  // null in a worker that serves no lane
  std::span<Seat> seats;     // by slot
};

class SlotRunner {
 public:
  SlotRunner(const Context& context, SlotIndex index);

  [[noreturn]] void run();

 private:
  wire::Order next_order();
  Result<wire::ReportKind> carry_out(const wire::Order& order);
  Result<void> open();
  Result<wire::ReportKind> run_chunks(const wire::Order& order, Slot& slot,
                                      const ChunkLimits& limits);
  void begin_reporting();
  void report_chunk(const wire::Order& order, const Completion& chunk);
  void report(const wire::Report& report);
  void ring_daemon();

  // Redundant jobs: slot_runner_gang.cpp.
  Result<wire::ReportKind> serve_gang(const wire::Order& order);
  Result<wire::ReportKind> lead(const wire::Order& order, GangSlot& gang);
  Result<ChunkLimits> prepare_to_follow(const wire::Order& order);
  Result<wire::ReportKind> follow(const wire::Order& order);

  Context context_;
  SlotIndex index_;
  wire::SlotArea& shared_;
  wire::SlotArea::Orders::Reader orders_;
  wire::SlotArea::Reports::Writer reports_;
  Binder binder_;
  std::unique_ptr<Slot> slot_;
  os::Vigil vigil_;
  Nanos lease_began_{};
  Nanos next_ring_{};
};

}  // namespace ct::worker
