#include "device/cuda/slot.hpp"

#include <algorithm>

#include "device/cuda/kernel.hpp"
#include "device/cuda/staging.hpp"

namespace ct::cuda {
namespace {

constexpr std::uint64_t kMaxGridRows = 65535;

// The driver queues about a thousand operations for a stream, and spins in a launch beyond that.
constexpr std::uint64_t kMaxLaunchesPerChunk = 128;

// Each chunk leaves the slot idle for some 20 µs, around its transfers and its event.
constexpr Nanos kChunkDuration = std::chrono::microseconds(1500);

// Events cost the card time, so few chunks have their transfers timed, and the rest are taken to be
// like the last of those. A lease's first carries the constants, so its second is timed too.
constexpr bool has_transfers_timed(std::uint64_t copying_chunk) {
  return copying_chunk < 2 || copying_chunk % 16 == 0;
}

class GpuSlot final : public Slot {
 public:
  GpuSlot(const Card& card, const Partition& partition, const SlotOptions& options)
      : card_(card),
        current_(card.driver, partition.context),
        route_{card.driver, partition.stream.get(), options.mover, partition.sm_count},
        index_(options.index),
        timeline_(card.driver, route_.stream) {}
  ~GpuSlot() override { route_.driver.stream_wait(route_.stream); }

  Result<void> allocate(std::uint64_t staging_bytes) {
    CT_TRY(timeline_.create_events());
    CT_ASSIGN(staging_, Staging::create(card_, staging_bytes));
    for (Lane& lane : lanes_) {
      CT_ASSIGN(lane.status, Allocation::pinned(card_, sizeof(std::int32_t), "a status"));
    }
    return {};
  }

  Result<ChunkLimits> bind(const Work& work) override {
    CT_ASSERT(timeline_.closed() == timeline_.finished());
    max_groups_ = 0;
    copying_chunks_ = 0;
    auto& kernel = *static_cast<GpuKernel*>(work.kernel);
    const Declaration& declaration = kernel.declaration();
    program_ = &kernel.program();
    run_ = {.groups = work.layout.whole_groups()};
    groups_before_ = work.layout.around.before;
    for (std::size_t i = 0; i < declaration.signature.parameters.size(); ++i) {
      const ArgLayout& layout = work.layout.args[i];
      run_.args[i] = {0, layout.stride, layout.count, layout.last_count};
    }
    CT_TRY(bind_scratch(kernel));
    CT_ASSIGN(const std::uint64_t room, staging_.bind(work));

    max_groups_ = std::min(room, scratch_ != nullptr ? kMaxLaunchesPerChunk : kMaxGridRows);
    const std::uint64_t resident_blocks = std::uint64_t{program_->blocks_per_sm} * route_.sm_count;
    const std::uint64_t filling = scratch_ != nullptr ? 1 : resident_blocks / declaration.blocks;
    return ChunkLimits{std::clamp<std::uint64_t>(filling, 1, max_groups_), max_groups_, kDepth,
                       kChunkDuration};
  }

  Result<void> start(GroupRange groups) override {
    CT_ASSERT(groups.count != 0 && groups.count <= max_groups_ && groups.end() <= run_.groups);
    auto queued = queue(groups);
    // Nobody will reap what was queued before the error, so it has to end here.
    if (!queued) CT_TRY(route_.driver.check(route_.driver.stream_wait(route_.stream), "wait"));
    return queued;
  }

  Result<Completion> reap() override {
    const std::size_t lane = timeline_.finished() % kDepth;
    CT_ASSIGN(const Timeline::Interval time, timeline_.wait());
    staging_.chunk(lane).commit();
    if (time.transfers) transfers_ = *time.transfers;
    const Timeline::Shares shares = lanes_[lane].copies_much ? transfers_ : Timeline::Shares{};
    return Completion{
        lanes_[lane].groups, time.begin,     time.end, status_on_host(lanes_[lane].status),
        shares.inbound,      shares.outbound};
  }

 private:
  struct Lane {
    GroupRange groups;
    Allocation status;  // in host memory, which costs nothing until a kernel fails
    bool copies_much = false;
  };

  Result<void> bind_scratch(GpuKernel& kernel) {
    scratch_ = nullptr;
    if (kernel.declaration().scratch.empty()) return {};
    std::optional<Scratch>& scratch = kernel.scratch(index_);
    if (!scratch) {
      CT_ASSIGN(scratch, Scratch::create(card_, *program_, route_.stream, lanes_[0].status));
    }
    scratch_ = &*scratch;
    scratch_->describe(run_);
    return {};
  }

  Result<void> queue(GroupRange groups) {
    const std::size_t lane = timeline_.closed() % kDepth;
    lanes_[lane].groups = groups;
    status_on_host(lanes_[lane].status) = 0;
    run_.first = groups_before_ + groups.first;
    run_.status = status_on_card(lanes_[lane].status);
    staging_.pack(lane, groups, run_);
    lanes_[lane].copies_much = staging_.copies_much(lane);
    const bool is_timed = lanes_[lane].copies_much && has_transfers_timed(copying_chunks_++);
    CT_TRY(timeline_.open());
    CT_TRY(staging_.send(route_, lane, run_));
    if (is_timed) CT_TRY(timeline_.mark_kernel_begin());
    CT_TRY(scratch_ != nullptr ? launch_each(groups.count) : launch(run_, groups.count));
    if (is_timed) CT_TRY(timeline_.mark_kernel_end());
    CT_TRY(staging_.chunk(lane).fetch(route_));
    return timeline_.close();
  }

  Result<void> launch(const cotenant_run& run, std::uint64_t groups) const {
    const Declaration& declaration = program_->declaration;
    const Grid grid{declaration.blocks, static_cast<std::uint32_t>(groups), declaration.threads};
    return route_.driver.run(program_->entry, grid, route_.stream, run);
  }

  // The groups share the slot's scratch, so they must not overlap.
  Result<void> launch_each(std::uint64_t groups) const {
    cotenant_run run = run_;
    for (std::uint64_t i = 0; i < groups; ++i) {
      CT_TRY(scratch_->copy_up(route_.driver, route_.stream));
      CT_TRY(launch(run, 1));
      CT_TRY(scratch_->copy_down(route_.driver, route_.stream));
      ++run.first;
      for (cotenant_run_arg& arg : run.args) arg.address += arg.stride;
    }
    return {};
  }

  const Card& card_;
  Current current_;
  Route route_;
  SlotIndex index_;
  Timeline timeline_;
  Staging staging_;
  std::array<Lane, kDepth> lanes_;

  // Of the bound job.
  const Program* program_ = nullptr;
  const Scratch* scratch_ = nullptr;
  cotenant_run run_{};
  std::uint64_t groups_before_ = 0;
  std::uint64_t max_groups_ = 0;
  std::uint64_t copying_chunks_ = 0;
  Timeline::Shares transfers_;  // as last timed
};

}  // namespace

Result<std::unique_ptr<Slot>> open_slot(const Card& card, const Partition& partition,
                                        const SlotOptions& options) {
  auto slot = std::make_unique<GpuSlot>(card, partition, options);
  CT_TRY(slot->allocate(options.staging_bytes));
  return slot;
}

}  // namespace ct::cuda
