#include "daemon/dispatcher.hpp"

#include <algorithm>

#include "os/clock.hpp"

namespace ct::daemon {
namespace {

EngineOptions engine_options(const std::vector<DeviceEntry>& devices, std::uint64_t seed) {
  EngineOptions options{.seed = seed};
  for (const DeviceEntry& device : devices) options.device_slots.push_back(device.info.slots);
  return options;
}

wire::Outcome outcome_of(std::uint32_t token, const JobRecord& record) {
  wire::Outcome outcome{.token = token,
                        .status = record.error ? record.error->status : COTENANT_OK,
                        .info = {.peak_replicas = record.peak_replicas,
                                 .id = raw(record.id),
                                 .groups = record.groups,
                                 .submitted_ns = record.submitted.count(),
                                 .started_ns = record.started.count(),
                                 .finished_ns = record.finished.count(),
                                 .busy_ns = record.busy.count()}};
  if (record.error) outcome.message.set(record.error->message);
  return outcome;
}

}  // namespace

Dispatcher::Dispatcher(os::Poller& poller, const std::vector<DeviceEntry>& devices,
                       const Catalog& catalog, Trainer& trainer, std::uint64_t seed)
    : devices_(devices),
      catalog_(catalog),
      trainer_(trainer),
      engine_(engine_options(devices, seed)),
      jobs_by_device_(devices.size()),
      executor_(poller, devices, [this](const Event& event) { tell(event); }) {}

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
  auto admitted = admit(session, request, catalog_, devices_, jobs_by_device_);
  if (!admitted) {
    session->deliver(outcome_of(request.token, {.error = admitted.error()}));
    return {};
  }
  if (const Kernel& kernel = *admitted->job.kernel; !trainer_.has_label(admitted->spec.work)) {
    trainer_.label(admitted->spec.work,
                   {kernel.name, admitted->family, admitted->group_bytes, kernel.builtin});
  }
  // The client's own stamp counts the time in its ring. It affects only what is reported.
  const Nanos submitted = std::clamp(request.submitted, Nanos{}, os::now());
  session->jobs.emplace(request.token, enter(std::move(*admitted), submitted));
  return {};
}

void Dispatcher::lease_lane(const std::shared_ptr<Session>& session) {
  if (!session->stream) session->stream = enter(admit_stream(session, devices_), os::now());
}

JobId Dispatcher::enter(Admitted admitted, Nanos submitted) {
  const JobId id{++last_job_};
  admitted.spec.id = id;
  admitted.job.record.id = id;
  admitted.job.record.submitted = submitted;
  ++jobs_by_device_[admitted.spec.device];
  jobs_.emplace(id, std::move(admitted.job));
  tell(event::Submitted{admitted.spec});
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
  // Acting can itself be news, as when a grant fails or a lane asks for its next turn.
  do {
    engine_has_news_ = false;
    engine_.decide(os::now(), actions_);
    for (Action& action : actions_) act(action);
    actions_.clear();
  } while (engine_has_news_);
  trainer_.step(now);
}

std::optional<Nanos> Dispatcher::next_deadline() const {
  std::optional<Nanos> first;
  for (const auto deadline :
       {engine_.next_deadline(), executor_.next_deadline(), trainer_.next_deadline()}) {
    if (deadline) first = std::min(*deadline, first.value_or(*deadline));
  }
  return first;
}

void Dispatcher::act(Action& action) {
  if (const auto* grant = std::get_if<action::Grant>(&action)) {
    executor_.grant(grant->lease, jobs_.at(grant->lease.job));
  } else if (const auto* revoke = std::get_if<action::Revoke>(&action)) {
    executor_.revoke(revoke->lease);
  } else if (const auto* finished = std::get_if<action::Finish>(&action)) {
    finish(*finished);
  } else {
    trainer_.observe(os::now(), std::move(std::get<action::Observe>(action)));
  }
}

void Dispatcher::finish(const action::Finish& finished) {
  const auto node = jobs_.extract(finished.job);
  Job& job = node.mapped();
  Session& session = *job.session;
  --jobs_by_device_[job.record.device];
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
  JobRecord& record = job.record;
  record.state = finished.state;
  record.finished = os::now();
  if (finished.state == JobState::done)
    record.error.reset();  // it ended before it could be stopped
  session.jobs.erase(job.token);
  session.deliver(outcome_of(job.token, record));
  if (history_.size() == kHistoryJobs) history_.pop_front();
  history_.push_back(std::move(record));
}

}  // namespace ct::daemon
