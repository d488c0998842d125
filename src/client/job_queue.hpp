// A client's jobs, on their way through the daemon or the lane. It has no thread of its own:
// whoever submits or waits also collects what has ended.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <functional>
#include <limits>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "client/heap.hpp"
#include "client/pace.hpp"

struct cotenant_kernel {
  // As cotenant_kernel_lay_out.
  ct::Result<ct::Layout> lay_out(std::span<const std::size_t> bytes, std::uint64_t groups) const;

  cotenant_client* client;
  std::atomic<ct::KernelId> id;  // 0 if a new daemon does not have this code
  std::uint64_t fingerprint;
  ct::wire::DeviceMask devices;
  ct::wire::DeviceMask keepers;  // as in wire::KernelFound
  std::string name;
  std::string signature_text;
  ct::Signature signature;
  bool is_instance = false;
  std::string image;        // of an instance until it is unloaded, for a new daemon
  ct::client::Pace pace{};  // guarded by the JobQueue's mutex
  // Groups a second on each device, as the latest farm found; 0 if none has.
  std::array<std::atomic<double>, std::numeric_limits<ct::wire::DeviceMask>::digits> speeds{};
};

struct cotenant_job {
  enum class Stage : std::uint8_t { unused, with_daemon, in_lane, ended };

  cotenant_kernel* kernel = nullptr;
  Stage stage = Stage::unused;
  bool released = false;
  bool lane_shaped = false;  // one group, which may run on the CPU
  ct::wire::DeviceMask devices = 0;
  cotenant_status status = COTENANT_OK;
  std::uint32_t token = 0;
  std::uint32_t lane_position = 0;
  std::uint64_t bytes = 0;
  cotenant_job_info info{};
  std::string message;
  std::vector<cotenant_buffer*> buffers;
  std::optional<std::uint64_t> tag;  // while it is watched
};

namespace ct::client {

// Any thread may use it.
class JobQueue {
 public:
  JobQueue(Control& control, Heap& heap, bool use_lane);

  // The request is checked, and complete but for its token. It holds `args`' buffers until its end.
  // Its ids were read in that `generation`; COTENANT_NO_DAEMON says that this is over.
  Result<cotenant_job*> submit(cotenant_kernel& kernel, wire::Request& request,
                               std::span<const cotenant_arg> args, std::uint32_t generation);

  // Rises with each daemon that this client has had, and is odd while it has none.
  std::uint32_t generation() const { return generation_.load(std::memory_order_acquire); }

  // Ends the jobs of a daemon that has gone, and starts afresh if `reconnect` succeeds.
  Result<void> restart(const std::function<Result<void>()>& reconnect);

  // Whether the job has ended, after which its outcome does not change.
  bool wait(cotenant_job& job, Nanos timeout);

  // One of `jobs` that has ended, or null.
  cotenant_job* wait_any(std::span<cotenant_job* const> jobs, Nanos timeout);

  // As cotenant_watch and cotenant_wait_watched.
  void watch(cotenant_job& job, std::uint64_t tag);
  Result<std::uint64_t> wait_watched(Nanos timeout);

  void cancel(cotenant_job& job);
  void release(cotenant_job& job);

  // Gives up the user's hold on a buffer.
  void release(cotenant_buffer& buffer);

 private:
  using Lock = std::unique_lock<std::mutex>;

  cotenant_job& open_job(cotenant_kernel& kernel, std::span<const cotenant_arg> args);
  void put_in_lane(cotenant_job& job, const wire::Invocation& invocation, Lock& lock);
  void hand_to_daemon(cotenant_job& job, wire::Request& request);
  bool has_room_for_request();
  bool has_room_for_job();
  void send(const wire::Request& request, Lock& lock);

  void collect();
  void collect_lane();
  void reroute_slow_calls();
  void end(cotenant_job& job, cotenant_status status, std::string_view message);
  void recycle(cotenant_job& job);
  void let_go(cotenant_buffer& buffer);

  // Collects until `done`, with the lock released while it waits. False on timeout, or if the
  // daemon has gone, which ends every job.
  template <typename Condition>
  bool await(Lock& lock, const Condition& done, Nanos timeout = Nanos::max());
  bool spin_for_lane(Lock& lock);
  bool nap(Lock& lock, Nanos limit);
  void check_daemon(Nanos time);
  void give_up_jobs();

  Control& control_;
  Heap& heap_;
  wire::ClientArea& area_;
  const bool use_lane_;

  std::mutex mutex_;
  wire::ClientArea::Requests::Writer requests_;
  wire::ClientArea::Outcomes::Reader outcomes_;
  std::deque<cotenant_job> jobs_;  // by token
  std::vector<cotenant_job*> unused_;
  std::uint32_t with_daemon_ = 0;
  bool outcomes_come_quickly_ = false;
  std::deque<std::uint64_t> ended_tags_;

  std::vector<cotenant_job*> lane_jobs_;  // beside the lane's calls; null for a withdrawn one
  std::uint32_t lane_written_ = 0;
  std::uint32_t lane_collected_ = 0;
  bool lane_has_slow_calls_ = false;

  Nanos next_daemon_check_{};
  Nanos next_idle_check_{};
  bool daemon_gone_ = false;
  std::atomic<std::uint32_t> generation_ = 0;
};

}  // namespace ct::client
