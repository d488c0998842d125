#include "client/job_queue.hpp"

#include <sched.h>

#include <thread>

namespace ct::client {
namespace {

using Stage = cotenant_job::Stage;
using wire::CallState;
using wire::Lane;

// A daemon that is killed rings no bell.
constexpr Nanos kDaemonCheckGap = std::chrono::milliseconds(100);

// Shorter than any restart, so that a job is not lost to a daemon that went while none was under
// way.
constexpr Nanos kIdleCheckGap = std::chrono::milliseconds(2);

// So many jobs outlast a nap, and leave no slot idle.
constexpr Nanos kNap = std::chrono::microseconds(100);
constexpr std::uint32_t kJobsWorthANap = 64;

constexpr std::string_view kCpu = "cpu";
constexpr std::string_view kCancelled = "the job was cancelled";

std::uint64_t bytes_of(std::span<const cotenant_arg> args) {
  std::uint64_t bytes = 0;
  for (const cotenant_arg& arg : args) bytes += arg.bytes;
  return bytes;
}

}  // namespace

JobQueue::JobQueue(Control& control, Heap& heap, bool use_lane)
    : control_(control),
      heap_(heap),
      area_(control.area()),
      use_lane_(use_lane),
      requests_(area_.requests),
      outcomes_(area_.outcomes),
      lane_jobs_(Lane::kCapacity) {}

template <typename Condition>
bool JobQueue::await(Lock& lock, const Condition& done, Nanos timeout) {
  std::optional<Nanos> start;  // the clock is not read unless there is something to wait for
  while (true) {
    collect();
    if (done()) return true;
    if (daemon_gone_) return false;
    // A wait without a limit needs the time only when it goes to sleep.
    if (timeout == Nanos::max() && spin_for_lane(lock)) continue;
    const Nanos time = os::now();
    if (!start) start = time;
    check_daemon(time);
    const Nanos left = timeout - (time - *start);
    if (daemon_gone_ || left <= Nanos{}) return done();
    if (timeout != Nanos::max() && spin_for_lane(lock)) continue;
    if (nap(lock, left)) continue;

    const std::uint32_t armed = area_.client.arm();
    collect();
    if (done()) return true;
    lock.unlock();
    area_.client.sleep(armed, std::min(left, kDaemonCheckGap));
    lock.lock();
    outcomes_come_quickly_ = os::now() - time < kNap;
  }
}

Result<cotenant_job*> JobQueue::submit(cotenant_kernel& kernel, wire::Request& request,
                                       std::span<const cotenant_arg> args,
                                       std::uint32_t generation) {
  const std::uint64_t bytes = bytes_of(args);
  // The lane cannot share a call's groups out, or give its slot back between them. It has one slot.
  // No other device beats a call that has proved quick on the CPU.
  const bool lane_shaped = (request.devices & control_.cpu_mask()) != 0 &&
                           request.invocation.groups == 1 && request.redundancy <= 1;
  // Only the daemon can put a job before others.
  const bool ranked = request.priority != 0 || request.deadline != Nanos{};
  const auto fits_lane = [&] {
    return use_lane_ && lane_shaped && !ranked && kernel.pace.is_quick(bytes);
  };
  const auto lane_room = [&] { return Lane::kCapacity - (lane_written_ - lane_collected_); };

  Lock lock(mutex_);
  if (with_daemon_ == 0 && lane_written_ == lane_collected_) {
    if (const Nanos time = os::coarse_now(); time >= next_idle_check_) {
      next_idle_check_ = time + kIdleCheckGap;
      if (control_.daemon_gone()) give_up_jobs();
    }
  }
  // Outcomes tell whether the kernel is quick, so they are read before choosing the slow way.
  if (!fits_lane()) await(lock, [&] { return fits_lane() || has_room_for_job(); });
  const bool leased = fits_lane();
  // Waiting for one place only would have both sides fight over one cache line for each call.
  if (leased && lane_room() == 0) await(lock, [&] { return lane_room() >= Lane::kCapacity / 8; });
  if (daemon_gone_ || generation != this->generation()) return fail(control_.gone_error());

  cotenant_job& job = open_job(kernel, args);
  job.lane_shaped = lane_shaped;
  job.devices = request.devices;
  job.bytes = bytes;
  job.info = {.groups = request.invocation.groups};
  if (leased) {
    put_in_lane(job, request.invocation, lock);
  } else {
    hand_to_daemon(job, request);
  }
  return &job;
}

// There must be room for the job.
void JobQueue::hand_to_daemon(cotenant_job& job, wire::Request& request) {
  job.stage = Stage::with_daemon;
  ++with_daemon_;
  request.token = job.token;
  request.submitted = os::now();
  CT_ASSERT(requests_.push(request));
  control_.ring_daemon();
}

bool JobQueue::has_room_for_job() {
  return with_daemon_ < wire::kMaxJobsPerClient && has_room_for_request();
}

cotenant_job& JobQueue::open_job(cotenant_kernel& kernel, std::span<const cotenant_arg> args) {
  if (unused_.empty()) {
    unused_.push_back(&jobs_.emplace_back());
    jobs_.back().token = static_cast<std::uint32_t>(jobs_.size() - 1);
  }
  cotenant_job& job = *unused_.back();
  unused_.pop_back();
  job.kernel = &kernel;
  job.released = false;
  for (const cotenant_arg& arg : args) {
    job.buffers.push_back(arg.buffer);
    ++arg.buffer->holders;
  }
  return job;
}

void JobQueue::put_in_lane(cotenant_job& job, const wire::Invocation& invocation, Lock& lock) {
  Lane& lane = area_.lane;
  job.stage = Stage::in_lane;
  job.lane_position = lane_written_++;
  lane_jobs_[job.lane_position % Lane::kCapacity] = &job;

  const int cpu = ::sched_getcpu() + 1;
  if (lane.client_cpu.load(std::memory_order_relaxed) != cpu) lane.client_cpu.store(cpu);
  wire::Call& call = lane.at(job.lane_position);
  call.pipelined = job.lane_position != lane_collected_;
  call.invocation.copy_from(invocation);
  lane.prefetch_after(job.lane_position);
  call.state.store(CallState::queued);
  lane.worker.ring();
  if (lane.active.load() == 0 && lane.active.exchange(1) == 0) {
    send({.kind = wire::RequestKind::lease_lane}, lock);
  }
}

bool JobQueue::has_room_for_request() {
  if (!requests_.full()) return true;
  area_.wants_room.store(1);
  return !requests_.full();
}

void JobQueue::send(const wire::Request& request, Lock& lock) {
  while (!requests_.push(request)) {
    if (!await(lock, [&] { return has_room_for_request(); })) return;
  }
  control_.ring_daemon();
}

bool JobQueue::wait(cotenant_job& job, Nanos timeout) {
  Lock lock(mutex_);
  const auto ended = [&] { return job.stage == Stage::ended; };
  return ended() || await(lock, ended, timeout);
}

cotenant_job* JobQueue::wait_any(std::span<cotenant_job* const> jobs, Nanos timeout) {
  Lock lock(mutex_);
  const auto find = [&] { return std::ranges::find(jobs, Stage::ended, &cotenant_job::stage); };
  return await(
             lock, [&] { return find() != jobs.end(); }, timeout)
             ? *find()
             : nullptr;
}

void JobQueue::watch(cotenant_job& job, std::uint64_t tag) {
  const Lock lock(mutex_);
  if (job.stage == Stage::ended) {
    ended_tags_.push_back(tag);
    area_.client.ring();
  } else {
    job.tag = tag;
  }
}

Result<std::uint64_t> JobQueue::wait_watched(Nanos timeout) {
  Lock lock(mutex_);
  if (!await(
          lock, [&] { return !ended_tags_.empty(); }, timeout)) {
    return fail(daemon_gone_ ? control_.gone_error() : Error{COTENANT_TIMEOUT, "not ended yet"});
  }
  const std::uint64_t tag = ended_tags_.front();
  ended_tags_.pop_front();
  return tag;
}

void JobQueue::cancel(cotenant_job& job) {
  Lock lock(mutex_);
  // Room first: while waiting for it the job may end, and its token go to another.
  if (job.stage == Stage::ended || !await(lock, [&] { return has_room_for_request(); })) return;
  if (job.stage == Stage::with_daemon) {
    send({.kind = wire::RequestKind::cancel, .token = job.token}, lock);
  } else if (job.stage == Stage::in_lane) {
    wire::Call& call = area_.lane.at(job.lane_position);
    if (call.withdraw()) {
      lane_jobs_[job.lane_position % Lane::kCapacity] = nullptr;
      end(job, COTENANT_CANCELLED, kCancelled);
      area_.client.ring();  // for another thread that waits for it
    } else if (call.state.load() == CallState::running) {
      send({.kind = wire::RequestKind::stop_lane, .token = job.lane_position}, lock);
    }
  }
}

void JobQueue::release(cotenant_job& job) {
  const Lock lock(mutex_);
  job.released = true;
  if (job.stage == Stage::ended) recycle(job);
}

void JobQueue::release(cotenant_buffer& buffer) {
  const Lock lock(mutex_);
  let_go(buffer);
}

void JobQueue::collect() {
  // In wiped memory, every call would look finished.
  if (daemon_gone_ || area_.intact.load(std::memory_order_relaxed) == 0) return;
  collect_lane();
  if (lane_has_slow_calls_) reroute_slow_calls();
  if (with_daemon_ == 0) return;
  wire::Outcome outcome;
  bool made_room = false;
  while (outcomes_.pop(outcome)) {
    made_room = true;
    if (outcome.token >= jobs_.size() || jobs_[outcome.token].stage != Stage::with_daemon) continue;
    cotenant_job& job = jobs_[outcome.token];
    --with_daemon_;
    job.info = outcome.info;
    if (outcome.status == COTENANT_OK) {
      end(job, COTENANT_OK, {});
    } else {
      end(job, wire::failure_status(outcome.status), outcome.message.get());
    }
  }
  if (made_room && area_.outcomes_held.load() != 0) control_.ring_daemon();
}

void JobQueue::collect_lane() {
  for (; lane_collected_ != lane_written_; ++lane_collected_) {
    const wire::Call& call = area_.lane.at(lane_collected_);
    if (call.state.load() != CallState::ended) return;
    area_.lane.prefetch_after(lane_collected_);
    cotenant_job* job = lane_jobs_[lane_collected_ % Lane::kCapacity];
    if (job == nullptr) continue;
    if (call.status == COTENANT_OK) {
      job->info.peak_replicas = 1;
      kCpu.copy(job->info.device, kCpu.size());
      job->info.started_ns = call.begin.count();
      job->info.finished_ns = call.end.count();
      job->info.busy_ns = (call.end - call.begin).count();
      end(*job, COTENANT_OK, {});
      if (!job->kernel->pace.is_quick(job->bytes)) lane_has_slow_calls_ = true;
    } else {
      end(*job, wire::failure_status(call.status), call.message.get());
    }
  }
}

// Calls that were queued before their kernel proved slow would otherwise all wait for one slot.
void JobQueue::reroute_slow_calls() {
  for (std::uint32_t position = lane_collected_; position != lane_written_; ++position) {
    cotenant_job*& job = lane_jobs_[position % Lane::kCapacity];
    if (job == nullptr || job->kernel->pace.is_quick(job->bytes)) continue;
    if (!has_room_for_job()) return;
    wire::Call& call = area_.lane.at(position);
    wire::Request request{.kind = wire::RequestKind::submit, .devices = job->devices};
    request.invocation.copy_from(call.invocation);  // first: the worker overwrites what it skips
    if (call.withdraw()) hand_to_daemon(*std::exchange(job, nullptr), request);
  }
  lane_has_slow_calls_ = false;
}

void JobQueue::end(cotenant_job& job, cotenant_status status, std::string_view message) {
  job.stage = Stage::ended;
  job.status = status;
  if (status != COTENANT_OK) {
    job.message = fmt::format("kernel '{}': {}", job.kernel->name, message);
  } else if (job.lane_shaped && job.info.device == kCpu && job.info.variant[0] == 0) {
    job.kernel->pace.record(job.bytes, Nanos(job.info.busy_ns));
  }
  for (cotenant_buffer* buffer : job.buffers) let_go(*buffer);
  job.buffers.clear();
  if (job.tag) ended_tags_.push_back(*std::exchange(job.tag, std::nullopt));
  if (job.released) recycle(job);
}

void JobQueue::recycle(cotenant_job& job) {
  job.stage = Stage::unused;
  unused_.push_back(&job);
}

void JobQueue::let_go(cotenant_buffer& buffer) {
  if (--buffer.holders == 0) heap_.free(&buffer);
}

// True if the oldest call on the lane ended while this thread spun.
bool JobQueue::spin_for_lane(Lock& lock) {
  if (lane_collected_ == lane_written_) return false;
  const int worker_cpu = area_.lane.worker_cpu.load();
  if (worker_cpu == Lane::kNoCpu || worker_cpu == ::sched_getcpu() + 1) return false;
  const wire::Call& oldest = area_.lane.at(lane_collected_);
  lock.unlock();
  const bool ended = wire::spin_until([&] { return oldest.state.load() == CallState::ended; });
  lock.lock();
  return ended;
}

// To wake this thread for each of many quick jobs would cost the daemon more than the jobs do. So
// it sleeps without the bell, for as long as that brings several outcomes at a time.
bool JobQueue::nap(Lock& lock, Nanos limit) {
  if (!outcomes_come_quickly_ || with_daemon_ < kJobsWorthANap || lane_collected_ != lane_written_)
    return false;
  lock.unlock();
  std::this_thread::sleep_for(std::min(limit, kNap));
  lock.lock();
  const std::uint32_t before = with_daemon_;
  collect();
  outcomes_come_quickly_ = before > with_daemon_ + 1;
  return true;
}

void JobQueue::check_daemon(Nanos time) {
  if (time < next_daemon_check_) return;
  next_daemon_check_ = time + kDaemonCheckGap;
  if (control_.daemon_gone()) {
    give_up_jobs();
  } else if (area_.intact.load() == 0) {
    control_.ring_daemon();  // which then says what is wrong
  }
}

Result<void> JobQueue::restart(const std::function<Result<void>()>& reconnect) {
  const Lock lock(mutex_);
  give_up_jobs();
  generation_ |= 1U;
  CT_TRY(reconnect());
  requests_ = wire::ClientArea::Requests::Writer(area_.requests);
  outcomes_ = wire::ClientArea::Outcomes::Reader(area_.outcomes);
  with_daemon_ = lane_written_ = lane_collected_ = 0;
  lane_has_slow_calls_ = daemon_gone_ = false;
  ++generation_;
  return {};
}

void JobQueue::give_up_jobs() {
  if (daemon_gone_) return;
  collect();  // what it finished before it went still counts
  daemon_gone_ = true;
  const Error gone = control_.parting_error();
  for (cotenant_job& job : jobs_) {
    if (job.stage == Stage::with_daemon || job.stage == Stage::in_lane) {
      end(job, gone.status, gone.message);
    }
  }
  area_.client.ring();
}

}  // namespace ct::client
