// Runs the models on a thread of their own, so that learning, saving and listing never delay a
// decision. The event loop calls all of this, and none of it waits for that thread.
#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <unordered_map>
#include <vector>

#include "daemon/device_model.hpp"
#include "daemon/load_gauge.hpp"
#include "engine/events.hpp"
#include "os/fd.hpp"

namespace ct::daemon {

class Trainer {
 public:
  using Task = std::function<Result<std::string>(std::span<DeviceModel>)>;
  using Reply = std::function<void(const Result<std::string>&)>;

  // Starts by loading what is stored. Writes to the eventfd `updated` when `deliver` has work.
  Trainer(std::span<const DeviceEntry> devices, const knowledge::LearnerSettings& settings,
          const std::string& state_folder, os::Fd updated);

  // Waits until all that was observed is saved.
  ~Trainer();

  int updated_fd() const { return updated_.get(); }

  // Models know work by its key alone. This is how people are shown it.
  bool has_label(WorkKey work) const { return labels_.contains(work); }
  void label(WorkKey work, knowledge::WorkLabel label);

  void observe(Nanos now, action::Observe observation);

  // Runs `task` on the trainer's thread, after all that was observed so far. `deliver` calls
  // `reply`.
  void ask(Task task, Reply reply);

  // Hands over what `observe` and `ask` have gathered, as far as it is due.
  void step(Nanos now);
  std::optional<Nanos> next_deadline() const;

  // Passes on new snapshots, and then replies: whoever hears of a change finds it in force.
  void deliver(const std::function<void(DeviceIndex, const DeviceModel::Snapshot&)>& tell);

  Nanos cpu_time();

 private:
  // Between the threads, for one type of device.
  struct Mailbox {
    std::vector<knowledge::Report> reports;
    bool has_new_work = false;
    std::uint64_t dropped = 0;
    Nanos new_work_from{};  // when the budget allows the next batch
    Nanos others_from{};
    std::optional<DeviceModel::Snapshot> snapshot;

    Nanos due() const;
  };

  void post(Mailbox& mailbox, std::vector<knowledge::Report> reports);

  // On the trainer's thread.
  void run();
  void train(std::size_t type, bool at_once, Nanos cpu_before);
  void publish(std::size_t type, DeviceModel::Snapshot snapshot);
  std::optional<knowledge::WorkLabel> label_of(WorkKey work);

  os::Fd updated_;
  std::vector<std::size_t> type_of_device_;

  // The event loop's own.
  std::vector<knowledge::Sieve> sieves_;
  std::vector<Task> asked_;
  std::deque<Reply> replies_;

  // The trainer's own.
  std::vector<DeviceModel> models_;
  LoadGauge load_;

  std::mutex mutex_;
  std::condition_variable wake_;
  Nanos asleep_until_ = Nanos::min();
  bool stopping_ = false;
  std::vector<Mailbox> mailboxes_;
  std::deque<Task> tasks_;
  std::vector<Result<std::string>> answers_;  // in the order of `replies_`
  // Only the event loop changes these, so it may read them without the mutex.
  std::unordered_map<WorkKey, knowledge::WorkLabel> labels_;
  std::unordered_map<WorkKey, knowledge::WorkLabel> older_labels_;

  std::thread thread_;
};

}  // namespace ct::daemon
