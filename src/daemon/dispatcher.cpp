#include "daemon/dispatcher.hpp"

#include <algorithm>

#include "core/deadline.hpp"
#include "daemon/redundancy.hpp"
#include "os/clock.hpp"

namespace ct::daemon {
namespace {

EngineOptions engine_options(const Dispatcher::Parts& parts, std::uint64_t seed) {
  EngineOptions options{.seed = seed,
                        .wait_bound = parts.config.wait_bound,
                        .sharing = SharingOptions{.slack = parts.config.share_slack}};
  for (const DeviceEntry& device : parts.devices) {
    if (device.info.kind == DeviceKind::fpga)
      options.with_one_loader.push_back(static_cast<DeviceIndex>(options.device_slots.size()));
    options.device_slots.push_back(device.info.slots);
    options.sharing->device_memory_bytes.push_back(device.memory_bytes());
  }
  return options;
}

wire::Outcome outcome_of(std::uint32_t token, const JobRecord& record,
                         std::string_view device = {}) {
  wire::Outcome outcome{.token = token,
                        .status = record.error ? record.error->status : COTENANT_OK,
                        .info = {.peak_replicas = record.peak_replicas,
                                 .id = raw(record.id),
                                 .groups = record.groups,
                                 .submitted_ns = record.submitted.count(),
                                 .started_ns = record.started.count(),
                                 .finished_ns = record.finished.count(),
                                 .busy_ns = record.busy.count()}};
  std::ranges::copy(record.mismatches, outcome.info.mismatches);
  device.copy(outcome.info.device, sizeof outcome.info.device - 1);
  record.variant.copy(outcome.info.variant, sizeof outcome.info.variant - 1);
  if (record.error) outcome.message.set(record.error->message);
  return outcome;
}

}  // namespace

Dispatcher::Dispatcher(const Parts& parts, std::uint64_t seed)
    : devices_(parts.devices),
      catalog_(parts.catalog),
      trainer_(parts.trainer),
      monitor_(parts.monitor),
      engine_(engine_options(parts, seed)),
      executor_(parts.poller, parts.launcher, parts.devices, parts.config, parts.monitor,
                [this](const Event& event) { tell(event); }),
      placer_(parts.devices, engine_, executor_.workers()) {}

JobRecord* Dispatcher::find(JobId id) {
  if (const auto job = jobs_.find(id); job != jobs_.end()) return &job->second.record;
  const auto ended = history_.find(id);
  return ended == history_.end() ? nullptr : &ended->second;
}

void Dispatcher::stop(JobId id, Error error) {
  if (const auto job = jobs_.find(id); job != jobs_.end())
    executor_.stop(job->second, std::move(error));
}

void Dispatcher::tell(const Event& event) {
  engine_.handle(os::now(), event);
  engine_has_news_ = true;
}

Result<void> Dispatcher::handle(const std::shared_ptr<Session>& session,
                                const wire::Request& request) {
  switch (request.kind) {
    case wire::RequestKind::submit:
      return submit(session, request);
    case wire::RequestKind::cancel:
      if (const auto found = session->jobs.find(request.token); found != session->jobs.end()) {
        cancel(found->second);
      }
      return {};
    case wire::RequestKind::lease_lane:
      lease_lane(session);
      return {};
    case wire::RequestKind::stop_lane:
      if (session->stream &&
          session->area().lane.at(request.token).state.load() == wire::CallState::running) {
        cancel(*session->stream);
      }
      return {};
  }
  return fail(COTENANT_INVALID, "its ring holds a request of no known kind");
}

Result<void> Dispatcher::submit(const std::shared_ptr<Session>& session,
                                const wire::Request& request) {
  if (session->unanswered() >= wire::kMaxJobsPerClient || session->jobs.contains(request.token)) {
    return fail(COTENANT_LIMIT, "it has more than {} jobs, or two with one token",
                wire::kMaxJobsPerClient);
  }
  Tenant& tenant = session->tenant();
  auto admitted =
      tenant.check_admits(1, unfinished_commands(tenant), request.priority).and_then([&] {
        return admit(session, request, catalog_, devices_);
      });
  if (!admitted) {
    session->deliver(outcome_of(request.token, {.error = admitted.error()}));
    return {};
  }
  admitted->counted = Charge(tenant.kernel_jobs, 1);
  // The client's own stamp counts the time in its ring. It affects only what is reported.
  const Nanos now = os::now();
  const JobId id = enter(std::move(*admitted), std::clamp(request.submitted, Nanos{}, now));
  session->jobs.emplace(request.token, id);
  Job& job = jobs_.rbegin()->second;
  job.placement->spec.id = id;
  placer_.place(now, job);
  hand_to_engine(job);
  return {};
}

void Dispatcher::hand_to_engine(const Job& job) {
  const JobPlacement& placement = *job.placement;
  if (!trainer_.has_label(job.work)) {
    trainer_.label(job.work, {job.kernel->name, placement.candidates[placement.chosen].family,
                              placement.group_bytes, job.kernel->builtin});
  }
  tell(event::Submitted{placement.spec});
}

void Dispatcher::lease_lane(const std::shared_ptr<Session>& session) {
  if (session->stream) return;
  if (session->tenant().quota_on(devices_.back()).max_slots > 0) {
    Admitted stream = admit_stream(session, devices_);
    session->stream = stream.spec.id = enter(std::move(stream.job), os::now());
    tell(event::Submitted{stream.spec});
    return;
  }
  // In this order, so that a call that comes too late to be refused here asks again.
  session->area().lane.active.store(0);
  session->fail_calls(no_slots_error(session->tenant(), devices_.back()));
}

JobId Dispatcher::enter(Job job, Nanos submitted) {
  const JobId id = take_ids(1);
  job.record.id = id;
  job.record.submitted = submitted;
  jobs_.emplace_hint(jobs_.end(), id, std::move(job));
  return id;
}

void Dispatcher::cancel(JobId job) {
  executor_.stop(jobs_.at(job), {COTENANT_CANCELLED, "the job was cancelled"});
}

void Dispatcher::drop(Session& session) {
  session.closed = true;
  const Error gone{COTENANT_CANCELLED, "its client went away"};
  for (const auto& [token, job] : session.jobs) executor_.stop(jobs_.at(job), gone);
  if (session.stream) executor_.stop(jobs_.at(*session.stream), gone);
  executor_.workers().kill_those_of(session.id());
}

void Dispatcher::step() {
  const Nanos now = os::now();
  executor_.enforce_deadlines(now);
  for (const JobId moving : placer_.review(now, jobs_)) tell(event::Stopped{moving});
  // Acting can itself be news, as when a grant fails or a lane asks for its next turn.
  do {
    engine_has_news_ = false;
    engine_.decide(os::now(), actions_);
    for (Action& action : actions_) act(action);
    actions_.clear();
  } while (engine_has_news_);
  prefetch();
  trainer_.step(now);
}

void Dispatcher::prefetch() {
  for (DeviceIndex device = 0; device < devices_.size(); ++device) {
    if (devices_[device].info.kind != DeviceKind::fpga) continue;
    WorkerProcess* worker = executor_.workers().find({kAllClients, device});
    if (worker == nullptr || worker->retire_by) continue;
    if (const std::optional<Preload> next = engine_.take_preload(device))
      worker->prefetch(*jobs_.at(next->job).kernel, next->slot, next->is_free);
  }
}

std::optional<Nanos> Dispatcher::next_deadline() const {
  return first_of({engine_.next_deadline(), executor_.next_deadline(), trainer_.next_deadline(),
                   placer_.next_deadline()});
}

void Dispatcher::act(Action& action) {
  if (const auto* grant = std::get_if<action::Grant>(&action)) {
    Job& job = jobs_.at(grant->lease.job);
    placer_.note_grant(os::now(), grant->lease, job);
    executor_.grant(grant->lease, job);
  } else if (const auto* revoke = std::get_if<action::Revoke>(&action)) {
    executor_.revoke(revoke->lease);
  } else if (const auto* finished = std::get_if<action::Finish>(&action)) {
    finish(*finished);
  } else if (const auto* launch = std::get_if<action::Launch>(&action)) {
    on_launch(*launch);
  } else {
    auto& observed = std::get<action::Observe>(action);
    monitor_.add_power(observed.device, observed.observation);
    trainer_.observe(os::now(), std::move(observed));
  }
}

void Dispatcher::finish(const action::Finish& finished) {
  const auto place = jobs_.find(finished.job);
  Job& job = place->second;
  JobRecord& record = job.record;
  const Nanos now = os::now();
  record.state = finished.state;
  if (job.placement && job.placement->moves_to) {
    // The engine was told to stop it, and knows no other reason that came since.
    if (!record.error) record.state = JobState::done;
    if (record.error && record.error->status != COTENANT_CANCELLED) record.state = JobState::failed;
  }
  if (record.state == JobState::done) record.error.reset();  // it ended before it could be stopped
  if (placer_.conclude(now, job)) {
    record.state = JobState::waiting;
    if (record.deadline) job.placement->spec.deadline = record.submitted + *record.deadline - now;
    return hand_to_engine(job);
  }
  const auto node = jobs_.extract(place);
  Session& session = *job.session;
  record.finished = now;
  if (job.gang && (job.gang->disputed || !job.gang->mismatches.empty())) {
    std::optional<Error> dispute = account_for_mismatches(job, devices_[record.device]);
    if (dispute && !record.error) {
      record.state = JobState::failed;
      record.error = std::move(dispute);
    }
  }
  monitor_.job_ended(record);
  if (record.is_awaited) on_awaited_end(record);
  if (job.is_stream()) {
    // A call that came too late for this turn saw the lane active, and asked for no other.
    session.stream.reset();
    wire::Lane& lane = session.area().lane;
    lane.active.store(0);
    if (session.closed || !lane.has_work()) return;
    lane.active.store(1);
    lease_lane(job.session);
    return;
  }
  last_end_but_one_ = std::exchange(last_end_, now);
  session.jobs.erase(job.token);
  session.deliver(outcome_of(job.token, record, devices_[record.device].name));
  if (history_.size() == kHistoryJobs) {
    history_.erase(history_by_end_.front());
    history_by_end_.pop_front();
  }
  history_by_end_.push_back(record.id);
  history_.emplace_hint(history_.end(), finished.job, std::move(record));
}

}  // namespace ct::daemon
