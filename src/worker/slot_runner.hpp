// The thread of one slot: takes the daemon's orders, claims and runs chunks, and reports.
#pragma once

#include "wire/client_area.hpp"
#include "wire/worker_area.hpp"
#include "worker/binder.hpp"

namespace ct::worker {

struct Context {
  Device& device;
  Resources& resources;
  wire::WorkerArea& area;
  wire::ClientArea* client;  // null in a worker that serves no lane
};

class SlotRunner {
 public:
  SlotRunner(const Context& context, SlotIndex index);

  [[noreturn]] void run();

 private:
  wire::Order next_order();
  Result<wire::ReportKind> carry_out(const wire::Order& order);
  Result<wire::ReportKind> run_chunks(const wire::Order& order, const ChunkLimits& limits);
  void report_chunk(Epoch lease, const Completion& chunk);
  void report(const wire::Report& report);
  void ring_daemon();

  Context context_;
  SlotIndex index_;
  wire::SlotArea& shared_;
  wire::SlotArea::Orders::Reader orders_;
  wire::SlotArea::Reports::Writer reports_;
  Binder binder_;
  std::unique_ptr<Slot> slot_;
  Nanos lease_began_{};
  Nanos next_ring_{};
};

}  // namespace ct::worker
