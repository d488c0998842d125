// The daemon's end of one worker process.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "daemon/daemon.hpp"
#include "daemon/provided.hpp"
#include "launch/launcher.hpp"
#include "os/memory.hpp"
#include "os/poller.hpp"
#include "wire/channel.hpp"
#include "wire/worker_area.hpp"

namespace ct::daemon {

class Session;

class WorkerProcess : public std::enable_shared_from_this<WorkerProcess> {
 public:
  struct Parts {
    DeviceKind kind;
    bool is_private;
    std::unique_ptr<launch::Process> process;
    os::Fd socket;
    os::Mapping area;
    os::Fd doorbell;
  };
  using TransferDone = std::function<void(const Result<void>&)>;
  using Answered = std::function<void(const Result<std::string>&)>;

  // With an `owner`, it runs that client's work only, under its user.
  static Result<std::shared_ptr<WorkerProcess>> start(launch::Launcher& launcher,
                                                      const DeviceEntry& device,
                                                      const Session* owner);
  explicit WorkerProcess(Parts parts);

  // Blocks for the worker's first message. Even one that cannot open its device may say how many
  // devices of its kind there are.
  Result<void> await_ready(Nanos timeout, DeviceInfo& info, std::uint64_t& devices_of_kind);

  // From now on reads the worker's messages, and calls `on_reports` when it rings. `on_exit` is
  // given the status as waitpid gives it, once all that the worker started is gone, and may destroy
  // it.
  Result<void> watch(os::Poller& poller, std::function<void()> on_reports,
                     std::function<void(int)> on_exit);

  // Reads whatever has arrived. False if there is more.
  bool read_messages();

  // Whether it has opened its device; and if it could not, why.
  bool ready() const { return ready_; }
  Nanos ready_since() const { return ready_since_; }
  const std::optional<Error>& start_error() const { return start_error_; }

  // These send nothing that the worker already has.
  void provide(const Kernel& kernel);
  bool has(const Kernel& kernel) const { return kernels_.contains(kernel.id); }
  void provide(const std::shared_ptr<Arena>& arena);
  void drop(KernelId kernel);
  void drop(ArenaId arena);

  void transfer(const wire::Transfer& request, TransferDone done);

  // As Device::answer and Device::prefetch.
  void ask(std::string_view request, std::span<const Kernel* const> kernels, Answered answered);
  void prefetch(const Kernel& kernel, SlotIndex slot, bool is_free);

  std::uint32_t open_cursor(GroupRange groups);
  void close_cursor(std::uint32_t cursor) { free_cursors_.push_back(cursor); }
  void set_replicas(std::uint32_t cursor, std::uint32_t replicas) const;

  // False if the worker has not taken the slot's previous order, which only a corrupt one would do.
  [[nodiscard]] bool order(SlotIndex slot, const wire::Order& order);
  bool took_order(SlotIndex slot) const { return area().slots.at(slot).orders.looks_empty(); }
  void revoke(const Lease& lease) const;

  bool next_report(SlotIndex slot, wire::Report& report);
  std::string message_of(SlotIndex slot) const { return area().slots.at(slot).message.get(); }
  bool waits_for_gang(SlotIndex slot) const { return area().slots.at(slot).waits_for_gang != 0; }
  int crash_of(SlotIndex slot) const { return area().slots.at(slot).crash.load(); }

  // Kills it and whatever it started, as destroying this does too.
  void kill();
  bool killed() const { return killed_; }

  // Set once it is to be replaced: it takes no more work, and is killed by then at the latest.
  std::optional<Nanos> retire_by;

 private:
  struct OpenSlot {
    wire::SlotArea::Orders::Writer orders;
    wire::SlotArea::Reports::Reader reports;
  };

  wire::WorkerArea& area() const { return area_.as<wire::WorkerArea>(); }
  template <typename Fixed>
  void send(const Fixed& fixed, std::string_view text = {}, std::initializer_list<int> fds = {});
  void handle(const wire::Message& message);
  void add_to(Holders& holders);
  // Once it has ended: fails the transfers in hand, and marks what only the device had as lost.
  void abandon();

  DeviceKind kind_;
  bool is_private_;
  std::uint32_t unread_drops_ = 0;
  std::unique_ptr<launch::Process> process_;
  wire::Channel channel_;
  os::Mapping area_;
  os::Fd doorbell_;
  os::Poller::Watch channel_watch_;
  os::Poller::Watch doorbell_watch_;

  bool ready_ = false;
  Nanos ready_since_{};
  bool killed_ = false;
  bool has_ended_ = false;
  std::optional<Error> start_error_;
  std::uint64_t messages_sent_ = 0;
  std::unordered_set<KernelId> kernels_;
  std::unordered_map<ArenaId, std::weak_ptr<Arena>> arenas_;
  std::deque<Answered> questions_;  // transfers too
  std::map<SlotIndex, OpenSlot> slots_;
  std::uint32_t cursors_opened_ = 0;
  std::vector<std::uint32_t> free_cursors_;
};

}  // namespace ct::daemon
