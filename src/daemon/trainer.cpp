#include "daemon/trainer.hpp"

#include <pthread.h>
#include <sys/eventfd.h>

#include <algorithm>

#include "os/clock.hpp"
#include "sched/policy.hpp"

namespace ct::daemon {
namespace {

using knowledge::Report;

// Beyond this the trainer has fallen behind, and further reports are dropped.
constexpr std::size_t kMaxQueuedReports = 4096;

constexpr std::size_t kMaxWaitingTasks = 256;

// Of each of two generations. Far more than the evidence keeps.
constexpr std::size_t kMaxLabels = 8192;

}  // namespace

Nanos Trainer::Mailbox::due() const {
  if (reports.empty()) return Nanos::max();
  return has_new_work ? new_work_from : others_from;
}

Trainer::Trainer(std::span<const DeviceEntry> devices, const knowledge::LearnerSettings& settings,
                 const std::string& state_folder, os::Fd updated)
    : updated_(std::move(updated)) {
  for (DeviceIndex device = 0; device < devices.size(); ++device) {
    const auto same_type = std::ranges::find_if(models_, [&](const DeviceModel& model) {
      return model.evidence().type() == type_of(devices[device].info);
    });
    const auto type = static_cast<std::size_t>(same_type - models_.begin());
    if (type == models_.size()) {
      models_.emplace_back(
          devices[device], settings, state_folder,
          [this, type](DeviceModel::Snapshot snapshot) { publish(type, std::move(snapshot)); });
    }
    models_[type].devices.push_back(device);
    type_of_device_.push_back(type);
  }
  sieves_.resize(models_.size());
  mailboxes_.resize(models_.size());
  thread_ = std::thread([this] { run(); });
}

Trainer::~Trainer() {
  step(Nanos::max());
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Trainer::label(WorkKey work, knowledge::WorkLabel label) {
  const std::lock_guard lock(mutex_);
  if (labels_.size() == kMaxLabels) older_labels_ = std::exchange(labels_, {});
  labels_.emplace(work, std::move(label));
}

void Trainer::observe(Nanos now, action::Observe observation) {
  sieves_[type_of_device_[observation.device]].offer(now, std::move(observation.observation));
}

void Trainer::ask(Task task, Reply reply) {
  if (replies_.size() == kMaxWaitingTasks) {
    reply(fail(COTENANT_LIMIT, "{} requests already wait for the models; try again later",
               kMaxWaitingTasks));
    return;
  }
  asked_.push_back(std::move(task));
  replies_.push_back(std::move(reply));
}

void Trainer::post(Mailbox& mailbox, std::vector<Report> reports) {
  for (Report& report : reports) {
    if (mailbox.reports.size() == kMaxQueuedReports) {
      ++mailbox.dropped;
      continue;
    }
    mailbox.has_new_work |= report.novelty == knowledge::Novelty::new_work;
    mailbox.reports.push_back(std::move(report));
  }
}

void Trainer::step(Nanos now) {
  bool wake = !asked_.empty();
  for (std::size_t type = 0; type < sieves_.size(); ++type) {
    std::vector<Report> reports = sieves_[type].take(asked_.empty() ? now : Nanos::max());
    if (reports.empty()) continue;
    const std::lock_guard lock(mutex_);
    post(mailboxes_[type], std::move(reports));
    if (const Nanos due = mailboxes_[type].due(); due < asleep_until_) {
      asleep_until_ = due;
      wake = true;
    }
  }
  if (!asked_.empty()) {
    const std::lock_guard lock(mutex_);
    for (Task& task : std::exchange(asked_, {})) tasks_.push_back(std::move(task));
  }
  if (wake) wake_.notify_one();
}

std::optional<Nanos> Trainer::next_deadline() const {
  std::optional<Nanos> deadline;
  for (const knowledge::Sieve& sieve : sieves_) {
    if (const auto due = sieve.due()) deadline = std::min(*due, deadline.value_or(*due));
  }
  return deadline;
}

void Trainer::deliver(const std::function<void(DeviceIndex, const DeviceModel::Snapshot&)>& tell) {
  std::vector<std::optional<DeviceModel::Snapshot>> snapshots;
  std::unique_lock lock(mutex_);
  for (Mailbox& mailbox : mailboxes_) snapshots.push_back(std::exchange(mailbox.snapshot, {}));
  const std::vector<Result<std::string>> answers = std::exchange(answers_, {});
  lock.unlock();

  for (DeviceIndex device = 0; device < type_of_device_.size(); ++device) {
    const auto& snapshot = snapshots[type_of_device_[device]];
    if (!snapshot) continue;
    knowledge::Sieve& sieve = sieves_[type_of_device_[device]];
    if (snapshot->rebuilt) sieve.forget();
    sieve.expect(snapshot->predictor, snapshot->frozen);
    tell(device, *snapshot);
  }
  for (const Result<std::string>& answer : answers) {
    replies_.front()(answer);
    replies_.pop_front();
  }
}

Nanos Trainer::cpu_time() {
  clockid_t clock{};
  return ::pthread_getcpuclockid(thread_.native_handle(), &clock) == 0 ? os::read_clock(clock)
                                                                       : Nanos{};
}

void Trainer::run() {
  for (DeviceModel& model : models_) model.load();
  for (bool stopping = false; !stopping;) {
    // Going to sleep and waking up are part of what a batch costs.
    Nanos cpu_before = os::thread_cpu_time();
    Task task;
    {
      std::unique_lock lock(mutex_);
      while (!stopping_ && tasks_.empty()) {
        asleep_until_ = Nanos::max();
        for (std::size_t type = 0; type < models_.size(); ++type) {
          asleep_until_ = std::min({asleep_until_, mailboxes_[type].due(),
                                    models_[type].save_due().value_or(Nanos::max())});
        }
        const Nanos left = asleep_until_ - os::now();
        if (left <= Nanos{}) break;
        wake_.wait_for(lock, std::min<Nanos>(left, std::chrono::hours(24)));
      }
      asleep_until_ = Nanos::min();
      stopping = stopping_;
      if (!stopping && !tasks_.empty()) {
        task = std::move(tasks_.front());
        tasks_.pop_front();
      }
    }
    for (std::size_t type = 0; type < models_.size(); ++type) {
      train(type, stopping || task != nullptr, cpu_before);
      const auto due = models_[type].save_due();
      if (due && (stopping || os::now() >= *due)) models_[type].save();
      cpu_before = os::thread_cpu_time();
    }
    if (!task) continue;
    Result<std::string> answer = task(models_);
    {
      const std::lock_guard lock(mutex_);
      answers_.push_back(std::move(answer));
    }
    ::eventfd_write(updated_.get(), 1);
  }
}

void Trainer::train(std::size_t type, bool at_once, Nanos cpu_before) {
  DeviceModel& model = models_[type];
  Mailbox& mailbox = mailboxes_[type];
  const Nanos now = os::now();
  std::unique_lock lock(mutex_);
  if (mailbox.reports.empty() || (!at_once && now < mailbox.due())) return;
  std::vector<Report> batch = std::exchange(mailbox.reports, {});
  mailbox.has_new_work = false;
  model.dropped = mailbox.dropped;
  lock.unlock();

  if (load_.is_due(now)) load_.update(now, os::read_cpu_ticks());
  model.take(std::move(batch),
             {.now_us = os::wall_time_us(),
              .context = load_.shares(),
              .label_of = [this](WorkKey work) { return label_of(work); }},
             cpu_before);

  lock.lock();
  mailbox.new_work_from = model.budget().next_batch(knowledge::Novelty::new_work);
  mailbox.others_from = model.budget().next_batch(knowledge::Novelty::routine);
}

void Trainer::publish(std::size_t type, DeviceModel::Snapshot snapshot) {
  {
    const std::lock_guard lock(mutex_);
    auto& waiting = mailboxes_[type].snapshot;
    snapshot.rebuilt |= waiting && waiting->rebuilt;
    waiting = std::move(snapshot);
  }
  ::eventfd_write(updated_.get(), 1);
}

std::optional<knowledge::WorkLabel> Trainer::label_of(WorkKey work) {
  // No kernel's name has a hyphen.
  if (work == kStreamWork) return knowledge::WorkLabel{.kernel = "small-calls", .builtin = true};
  const std::lock_guard lock(mutex_);
  for (const auto* labels : {&labels_, &older_labels_}) {
    if (const auto found = labels->find(work); found != labels->end()) return found->second;
  }
  return std::nullopt;
}

}  // namespace ct::daemon
