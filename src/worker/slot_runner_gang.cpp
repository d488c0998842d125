// A SlotRunner's part in a redundant job.
#include "worker/slot_runner.hpp"

namespace ct::worker {

using wire::ReportKind;

Result<ReportKind> SlotRunner::serve_gang(const wire::Order& order) {
  Result<ReportKind> ending = ReportKind::stopped;
  if (order.rank > 0) {
    ending = follow(order);
  } else {
    GangSlot gang(context_.device, context_.seats, {order.gang.data(), order.gang_size}, shared_);
    ending = lead(order, gang);
    gang.disband(ending);
  }
  context_.seats[index_].replica.trim();
  return ending;
}

Result<ReportKind> SlotRunner::lead(const wire::Order& order, GangSlot& gang) {
  const Result<bool> all_ready = gang.gather();
  CT_TRY(open());
  CT_TRY(all_ready);
  if (!*all_ready) return ReportKind::stopped;
  CT_ASSIGN(const Binder::Found found, binder_.look_up(order.invocation));
  gang.lead_with(*slot_, found.hosts);
  CT_ASSIGN(const ChunkLimits limits, gang.bind(*found.work));
  return run_chunks(order, gang, limits);
}

Result<ChunkLimits> SlotRunner::prepare_to_follow(const wire::Order& order) {
  CT_TRY(open());
  if (context_.device.votes()) return ChunkLimits{};
  CT_ASSIGN(const Binder::Found found, binder_.look_up(order.invocation));
  return context_.seats[index_].replica.bind(context_.device, *slot_, *found.work, found.hosts);
}

Result<ReportKind> SlotRunner::follow(const wire::Order& order) {
  Seat& seat = context_.seats[index_];
  const Result<ChunkLimits> ready = prepare_to_follow(order);
  seat.readiness.put(ready);
  begin_reporting();
  while (true) {
    const Seat::Cue cue = seat.cues.take(shared_);
    if (const auto* groups = std::get_if<GroupRange>(&cue)) {
      seat.results.put(seat.replica.run(*groups));
    } else if (const auto* chunk = std::get_if<Completion>(&cue)) {
      report_chunk(order, *chunk);
    } else {
      CT_TRY(ready);
      return std::get<Seat::Ending>(cue);
    }
  }
}

}  // namespace ct::worker
