#include "daemon/tracing.hpp"

#include "core/deadline.hpp"
#include "daemon/capture_taker.hpp"
#include "daemon/capture_waits.hpp"
#include "daemon/node.hpp"
#include "daemon/tracing_jobs.hpp"
#include "os/clock.hpp"

namespace ct::daemon {
namespace {

// How long a capture that is due waits before it looks again whether the last has been written.
constexpr Nanos kCaptureRetryGap = std::chrono::milliseconds(20);

constexpr std::size_t bytes_for_samples(std::size_t ring_bytes) { return ring_bytes / 4; }

class LiveJobs final : public trace::Unfinished {
 public:
  LiveJobs(const Node& node, const JobTracer& jobs) : node_(node), jobs_(jobs) {}

  std::optional<JobId> visit_waiting(JobId after, Nanos now, const Visit& visit) const override {
    return jobs_.visit_waiting(node_, after, now, visit);
  }
  void visit_running(Nanos now, const Visit& visit) const override {
    jobs_.visit_running(node_, now, visit);
  }

 private:
  const Node& node_;
  const JobTracer& jobs_;
};

}  // namespace

struct Tracing::Recording {
  Recording(const std::vector<trace::Device>& all_devices, std::size_t bytes)
      : devices(all_devices),
        stints(bytes - bytes_for_samples(bytes)),
        samples(bytes_for_samples(bytes)),
        jobs(all_devices, stints) {}

  void resize(std::size_t bytes) {
    stints.resize(bytes - bytes_for_samples(bytes));
    samples.resize(bytes_for_samples(bytes));
  }

  trace::Source source(const LiveJobs& live) const {
    return {devices, stints, samples, live, started, os::now(), wall_offset()};
  }

  const std::vector<trace::Device>& devices;
  trace::StintLog stints;
  trace::SampleLog samples;
  JobTracer jobs;
  CaptureSchedule schedule;
  WaitWatch waits;
  Nanos started = os::now();
};

struct Tracing::Captures {
  explicit Captures(const std::string& state_folder) : store(state_folder) {}

  CaptureStore store;
  CaptureTaker taker{store};
};

Tracing::Tracing(const std::vector<DeviceEntry>& devices, const config::Config& config,
                 const std::string& state_folder)
    : config_(config), captures_(std::make_unique<Captures>(state_folder)) {
  for (const DeviceEntry& device : devices) devices_.push_back({device.name, device.info.slots});
  reconfigure();
}

Tracing::~Tracing() = default;

void Tracing::reconfigure() {
  const std::size_t bytes = config_.trace.ring_bytes;
  if (bytes == 0) {
    captures_->taker.stop_reading();
    recording_.reset();
    return;
  }
  if (!recording_) recording_ = std::make_unique<Recording>(devices_, bytes);
  recording_->resize(bytes);
  recording_->schedule.configure(config_.trace.capture, os::now());
}

void Tracing::lease_began(Nanos now, const Lease& lease, const Job& job) {
  if (recording_) recording_->jobs.lease_began(now, lease, job);
}

void Tracing::chunk_done(const Lease& lease, const Job& job, const wire::Report& report) {
  if (recording_) recording_->jobs.chunk_done(lease, job, report);
}

void Tracing::lease_ended(Nanos now, const Lease& lease, const Job& job) {
  if (recording_) recording_->jobs.lease_ended(now, lease, job);
}

void Tracing::job_ended(const JobRecord& job) {
  if (!recording_) return;
  recording_->jobs.job_ended(job);
  if (job.state == JobState::failed) recording_->schedule.job_failed(job.id, job.finished);
}

void Tracing::command_began(Nanos now, const spool::Job& job, DeviceIndex device,
                            std::span<const SlotIndex> slots) {
  if (recording_) recording_->jobs.command_began(now, job, device, slots);
}

void Tracing::command_left(Nanos now, const spool::Job& job) {
  if (recording_) recording_->jobs.command_left(now, job);
}

void Tracing::command_ended(const spool::Job& job) {
  if (!recording_) return;
  recording_->jobs.command_ended(job);
  if (job.progress.state == JobState::failed) recording_->schedule.job_failed(job.id, os::now());
}

void Tracing::transfer_done(Nanos begin, Nanos end, DeviceIndex device, const Identity& client) {
  if (recording_) recording_->jobs.transfer_done(begin, end, device, client);
}

void Tracing::note(trace::Quantity quantity, std::string_view name, Nanos at, double value) {
  if (!recording_) return;
  recording_->samples.add(quantity, name, {at, value});
  recording_->schedule.measured(quantity, name, at, value);
}

std::optional<Nanos> Tracing::next_deadline() const {
  if (!recording_) return std::nullopt;
  if (captures_->taker.is_reading()) return os::now();
  std::optional<Nanos> due = recording_->schedule.next_deadline();
  if (due && captures_->taker.is_busy()) due = std::max(*due, os::now() + kCaptureRetryGap);
  return first_of({due, recording_->waits.next_deadline()});
}

void Tracing::step(const Node& node, Nanos now) {
  if (!recording_) return;
  CaptureSchedule& schedule = recording_->schedule;
  CaptureTaker& taker = captures_->taker;
  recording_->waits.step(node, recording_->jobs, schedule, now);
  if (!taker.is_busy()) {
    if (auto order = schedule.take_due(now)) taker.begin(std::move(*order), schedule.settings());
  }
  if (taker.is_reading()) taker.read_page(recording_->source(LiveJobs(node, recording_->jobs)));
}

Result<std::string> Tracing::answer(const Node& node, const Identity& viewer,
                                    std::string_view request) {
  using Asked = trace::Question::Topic;
  CT_ASSIGN(const trace::Question question, trace::Question::decode(request));
  if (question.topic == Asked::capture_list || question.topic == Asked::capture_piece) {
    CT_TRY(node.tenants.require_operator(viewer));
    const CaptureStore& store = captures_->store;
    if (question.topic == Asked::capture_list) return trace::encode_capture_list(store.list());
    return store.read_piece(question.item, question.offset);
  }
  if (!recording_) {
    return fail(COTENANT_NOT_FOUND,
                "the daemon keeps no trace; an operator can set `trace: {{ring: 8MiB}}` in its "
                "configuration, and run `cotenant config reload`");
  }
  const auto only = node.tenants.is_operator(viewer) ? std::nullopt : std::optional(viewer.owner);
  return trace::write_page(recording_->source(LiveJobs(node, recording_->jobs)), question, only)
      .text;
}

}  // namespace ct::daemon
