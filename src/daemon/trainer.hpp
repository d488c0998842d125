// Trains each device's model on a thread of its own, so that learning never delays a decision.
#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <unordered_map>
#include <vector>

#include "daemon/daemon.hpp"
#include "engine/events.hpp"
#include "learn/model.hpp"
#include "os/fd.hpp"

namespace ct::daemon {

class Trainer {
 public:
  // Models know work by its key alone. This is how people are shown it.
  struct Label {
    std::string kernel;
    std::uint64_t group_bytes = 0;
    std::optional<uid_t> owner;  // empty for a built-in kernel
  };
  struct KnownWork {
    WorkKey work{};
    std::uint64_t observations = 0;
  };
  struct Learned {
    KnownWork known;
    Label label;
  };
  struct Knowledge {
    std::vector<Learned> work;
    std::shared_ptr<const Predictor> predictor;
  };

  // Writes to the eventfd `updated` when there is something to take.
  Trainer(std::span<const DeviceEntry> devices, os::Fd updated);
  ~Trainer();

  int updated_fd() const { return updated_.get(); }

  void observe(action::Observe observation);
  std::vector<event::ModelUpdated> take_updates();

  bool has_label(WorkKey work) const { return labels_.contains(work); }
  void label(WorkKey work, Label label);

  // Waits for the batch in hand.
  Knowledge inspect(DeviceIndex device);

 private:
  void train();

  os::Fd updated_;
  std::unordered_map<WorkKey, Label> labels_;  // the event loop's own

  std::mutex models_mutex_;
  std::vector<std::unique_ptr<Model>> models_;
  std::map<std::pair<DeviceIndex, WorkKey>, std::uint64_t> counts_;

  std::mutex queues_mutex_;
  std::condition_variable wake_;
  std::vector<action::Observe> observations_;
  std::vector<event::ModelUpdated> updates_;
  bool resting_ = false;
  bool stopping_ = false;

  std::thread thread_;
};

}  // namespace ct::daemon
