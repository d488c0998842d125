#include "worker/lane_server.hpp"

#include <sched.h>

#include "os/turns.hpp"
#include "worker/handover.hpp"

namespace ct::worker {
namespace {

using wire::CallState;

// An idle lane keeps its slot this long, since asking again costs a trip through the daemon.
constexpr Nanos kLinger = std::chrono::milliseconds(1);

// A worker that has caught up with a stream of calls lets some gather. Watching the very entry that
// the client is writing would take its cache line away for every call.
constexpr Nanos kGather = std::chrono::microseconds(8);

}  // namespace

void LaneServer::serve(const std::atomic<Epoch>& revoked, const wire::Order& order) {
  const Epoch lease = order.epoch;
  os::Courtesy courtesy;
  lane_.worker_cpu.store(::sched_getcpu() + 1);
  std::uint32_t position = lane_.next.load();
  bool pipelined = false;
  do {
    wire::Call& call = lane_.at(position);
    if (call.state.load() == CallState::ended && !await(call, pipelined, revoked, lease)) break;
    pipelined = call.pipelined;
    if (pipelined) lane_.prefetch_after(position);
    if (lane_.take(position++)) {
      run(call);
    } else {
      call.finish(COTENANT_CANCELLED, {});
    }
    client_.client.ring();
    if (order.gives_way) courtesy.give_way(os::now());
  } while (revoked.load(std::memory_order_relaxed) != lease);
  lane_.worker_cpu.store(wire::Lane::kNoCpu);
}

void LaneServer::run(wire::Call& call) {
  wire::Invocation invocation;
  invocation.copy_from(call.invocation);
  note_work_taken();
  const Result<Completion> done = execute(invocation);
  note_work_handed_back();
  call.begin = done ? done->begin : Nanos{};
  call.end = done ? done->end : Nanos{};
  if (done) {
    call.finish(COTENANT_OK, {});
  } else {
    call.finish(done.error().status, done.error().message);
  }
}

Result<Completion> LaneServer::execute(const wire::Invocation& invocation) {
  if (invocation.groups != 1) return fail(COTENANT_INVALID, "a call on the lane has one group");
  CT_TRY(binder_.bind(invocation, slot_));
  CT_TRY(slot_.start({0, 1}));
  CT_ASSIGN(const Completion done, slot_.reap());
  if (done.status != 0) return fail(refusal_of(done));
  return done;
}

bool LaneServer::await(const wire::Call& call, bool pipelined, const std::atomic<Epoch>& revoked,
                       Epoch lease) {
  const auto arrived = [&] { return call.state.load() != CallState::ended; };
  const auto has_news = [&] { return arrived() || revoked.load() == lease; };
  const bool core_is_ours = lane_.client_cpu.load() != lane_.worker_cpu.load();
  if (core_is_ours && pipelined) {
    for (const Nanos until = os::now() + kGather; os::now() < until;) wire::relax_cpu();
  }
  if (core_is_ours && wire::spin_until(has_news)) return arrived();
  const Nanos deadline = os::now() + kLinger;
  for (Nanos left = kLinger; left > Nanos{} && !has_news(); left = deadline - os::now()) {
    const std::uint32_t armed = lane_.worker.arm();
    if (!has_news()) lane_.worker.sleep(armed, left);
  }
  return arrived();
}

}  // namespace ct::worker
