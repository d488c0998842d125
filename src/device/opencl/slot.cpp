#include "device/opencl/slot.hpp"

#include <algorithm>
#include <cstring>

#include "device/opencl/resources.hpp"
#include "os/clock.hpp"

namespace ct::opencl {
namespace {

constexpr std::uint64_t kStagingBytes = std::uint64_t{32} << 20U;
constexpr std::uint64_t kMaxLaunchGroups = 65535;
constexpr std::uint64_t kMaxChunkLaunches = 128;

// A chunk leaves the slot idle for some 50 µs, while the host waits for it and queues the next.
constexpr Nanos kChunkDuration = std::chrono::milliseconds(2);

// Where the buffers begin among an entry point's parameters.
constexpr cl_uint kFirstBuffer = 2;

class QueueSlot final : public Slot {
 public:
  QueueSlot(const Context& context, SlotIndex index, Owned<cl_command_queue> queue,
            Owned<cl_mem> status)
      : context_(context), index_(index), queue_(std::move(queue)), status_(std::move(status)) {}
  ~QueueSlot() override { api().clFinish(queue_.get()); }

  Result<ChunkLimits> bind(const Work& work) override {
    work_ = &work;
    program_ = static_cast<Program*>(work.kernel);
    has_constants_ = false;
    std::optional<SlotKernel>& kernel = program_->by_slot[index_];
    if (!kernel) {
      CT_ASSIGN(kernel, set_up());
    }
    kernel_ = &*kernel;

    std::uint64_t carried = 0;  // by a group
    for (std::size_t i = 0; i < parameters().size(); ++i) {
      if (!memory_of(i).copy) carried += work.layout.args[i].stride;
    }
    const std::uint64_t most = kernel_->scratch.empty() ? kMaxLaunchGroups : kMaxChunkLaunches;
    const std::uint64_t room =
        std::clamp<std::uint64_t>(kStagingBytes / std::max<std::uint64_t>(carried, 1), 1, most);
    const std::uint64_t filling = context_.units_per_slot() / program_->declared.blocks;
    return ChunkLimits{std::clamp<std::uint64_t>(filling, 1, room), room, 1, kChunkDuration};
  }

  Result<void> start(GroupRange groups) override {
    completion_ = {.groups = groups, .begin = os::now()};
    Result<void> queued = queue(groups);
    // Nobody will reap what was queued before the error, so it has to end here.
    if (!queued) CT_TRY(finish());
    return queued;
  }

  Result<Completion> reap() override {
    CT_TRY(finish());
    for (std::size_t i = 0; i < parameters().size(); ++i) {
      if (parameters()[i].access != Access::inout || memory_of(i).copy) continue;
      const std::span<std::byte> host = host_part(i, completion_.groups);
      std::memcpy(host.data(), staging_[i].bounce.data(), host.size());
    }
    completion_.end = os::now();
    return completion_;
  }

 private:
  struct Staging {
    Owned<cl_mem> memory;
    std::uint64_t bytes = 0;
    std::vector<std::byte> bounce;  // an `inout` argument changes only once its chunk has ended
  };

  const std::vector<Parameter>& parameters() const {
    return program_->declared.signature.parameters;
  }
  DeviceMemory& memory_of(std::size_t position) const {
    return *static_cast<DeviceMemory*>(work_->args[position].memory);
  }
  std::uint64_t offset_of(std::size_t position, GroupRange groups) const {
    return work_->args[position].offset + groups.first * work_->layout.args[position].stride;
  }
  std::span<std::byte> host_part(std::size_t position, GroupRange groups) const {
    const ArgLayout& layout = work_->layout.args[position];
    const std::uint64_t rest = layout.bytes - groups.first * layout.stride;
    return memory_of(position).host.subspan(
        offset_of(position, groups),
        layout.stride == 0 ? rest : std::min(rest, groups.count * layout.stride));
  }

  Result<void> finish() const { return check(api().clFinish(queue_.get()), "run the kernel"); }

  Result<void> write(cl_mem to, std::span<const std::byte> from) const {
    if (from.empty()) return {};
    return check(api().clEnqueueWriteBuffer(queue_.get(), to, CL_FALSE, 0, from.size(), from.data(),
                                            0, nullptr, nullptr),
                 "copy to the device");
  }
  Result<void> read(cl_mem from, std::span<std::byte> to) const {
    if (to.empty()) return {};
    return check(api().clEnqueueReadBuffer(queue_.get(), from, CL_FALSE, 0, to.size(), to.data(), 0,
                                           nullptr, nullptr),
                 "copy from the device");
  }
  Result<void> zero(cl_mem memory, std::size_t bytes) const {
    constexpr std::array<std::uint8_t, 4> kZeros{};
    if (bytes == 0) return {};
    return check(api().clEnqueueFillBuffer(queue_.get(), memory, kZeros.data(),
                                           bytes % kZeros.size() == 0 ? kZeros.size() : 1, 0, bytes,
                                           0, nullptr, nullptr),
                 "clear memory");
  }
  Result<void> read_status() {
    return read(status_.get(), std::as_writable_bytes(std::span(&completion_.status, 1)));
  }

  Result<void> launch(cl_kernel entry, std::uint64_t groups) const {
    constexpr std::string_view action =
        "pass the kernel its arguments; define it with COTENANT_KERNEL";
    cl_mem status = status_.get();
    CT_TRY(check(api().clSetKernelArg(entry, 0, sizeof run_, &run_), action));
    CT_TRY(check(api().clSetKernelArg(entry, 1, sizeof(cl_mem), &status), action));
    for (cl_uint i = 0; i < buffers_.size(); ++i)
      CT_TRY(check(api().clSetKernelArg(entry, kFirstBuffer + i, sizeof(cl_mem), &buffers_[i]),
                   action));
    const Declaration& declared = program_->declared;
    const std::size_t block[] = {declared.threads, 1};
    const std::size_t grid[] = {std::size_t{declared.blocks} * declared.threads,
                                static_cast<std::size_t>(groups)};
    return check(api().clEnqueueNDRangeKernel(queue_.get(), entry, 2, nullptr, grid, block, 0,
                                              nullptr, nullptr),
                 "launch blocks of so many threads");
  }

  // Points every parameter somewhere, as some drivers refuse a null buffer.
  void begin_run(const SlotKernel& kernel, std::uint64_t first, std::uint64_t groups) {
    run_ = {.first = first, .groups = groups};
    buffers_.fill(status_.get());
    for (std::size_t i = 0; i < kernel.scratch.size(); ++i) {
      const std::uint64_t count = program_->declared.scratch[i].row_elements;
      run_.args[parameters().size() + i] = {0, 0, count, count};
      buffers_[parameters().size() + i] = kernel.scratch[i].memory.get();
    }
  }

  Result<SlotKernel> set_up() {
    const Declaration& declared = program_->declared;
    SlotKernel kernel;
    CT_ASSIGN(kernel.entry, create("find the kernel", api().clCreateKernel, program_->program.get(),
                                   entry_symbol(declared.name).c_str()));
    if (declared.scratch.empty()) return kernel;
    for (const Parameter& parameter : declared.scratch) {
      SlotKernel::Scratch& part = kernel.scratch.emplace_back();
      CT_ASSIGN(part.memory, context_.allocate(parameter.row_bytes(),
                                               fmt::format("scratch '{}'", parameter.name)));
      if (parameter.access != Access::scratch) part.twin.resize(parameter.row_bytes());
    }
    completion_.status = 0;
    const Result<void> queued = queue_setup(kernel);
    CT_TRY(finish());
    CT_TRY(queued);
    if (completion_.status == 0) return kernel;
    return fail(COTENANT_KERNEL_FAILED, "its setup failed with code {}", completion_.status);
  }

  Result<void> queue_setup(SlotKernel& kernel) {
    const Declaration& declared = program_->declared;
    for (std::size_t i = 0; i < kernel.scratch.size(); ++i)
      CT_TRY(zero(kernel.scratch[i].memory.get(), declared.scratch[i].row_bytes()));
    const auto setup = create("find the setup", api().clCreateKernel, program_->program.get(),
                              setup_symbol(declared.name).c_str());
    if (!setup) return {};
    begin_run(kernel, 0, 1);
    CT_TRY(zero(status_.get(), sizeof completion_.status));
    CT_TRY(launch(setup->get(), 1));
    for (SlotKernel::Scratch& part : kernel.scratch) CT_TRY(read(part.memory.get(), part.twin));
    return read_status();
  }

  Result<void> send(std::size_t position, GroupRange groups) {
    const ArgLayout& layout = work_->layout.args[position];
    run_.args[position] = {0, layout.stride, layout.count, layout.last_count};
    if (cl_mem resident = memory_of(position).copy.get()) {
      buffers_[position] = resident;
      run_.args[position].address = offset_of(position, groups);
      return {};
    }
    const std::span<std::byte> host = host_part(position, groups);
    Staging& staging = staging_[position];
    if (!staging.memory || host.size() > staging.bytes ||
        (staging.bytes > kStagingBytes && host.size() < staging.bytes / 2)) {
      staging = {};
      CT_ASSIGN(staging.memory,
                context_.allocate(host.size(), "argument '" + parameters()[position].name + "'"));
      staging.bytes = host.size();
    }
    buffers_[position] = staging.memory.get();
    const Access access = parameters()[position].access;
    if (access == Access::constant && has_constants_) return {};
    // What an earlier job left there must not come back as this one's.
    if (access == Access::out && !work_->is_replica) return zero(buffers_[position], host.size());
    return write(buffers_[position], host);
  }

  Result<void> fetch(std::size_t position, GroupRange groups) {
    const Access access = parameters()[position].access;
    if (!is_written(access) || memory_of(position).copy) return {};
    const std::span<std::byte> host = host_part(position, groups);
    if (access == Access::out) return read(buffers_[position], host);
    staging_[position].bounce.resize(host.size());
    return read(buffers_[position], staging_[position].bounce);
  }

  // The groups share the slot's scratch, so they must not overlap.
  Result<void> launch_each(std::uint64_t groups) {
    const std::vector<Parameter>& declared = program_->declared.scratch;
    for (std::uint64_t group = 0; group < groups; ++group) {
      for (std::size_t i = 0; i < declared.size(); ++i) {
        SlotKernel::Scratch& part = kernel_->scratch[i];
        if (declared[i].access == Access::scratch_up) CT_TRY(write(part.memory.get(), part.twin));
      }
      CT_TRY(launch(kernel_->entry.get(), 1));
      for (std::size_t i = 0; i < declared.size(); ++i) {
        SlotKernel::Scratch& part = kernel_->scratch[i];
        if (declared[i].access == Access::scratch_down) CT_TRY(read(part.memory.get(), part.twin));
      }
      ++run_.first;
      for (cotenant_run_arg& arg : run_.args) arg.address += arg.stride;
    }
    return {};
  }

  Result<void> queue(GroupRange groups) {
    begin_run(*kernel_, work_->layout.around.before + groups.first, work_->layout.whole_groups());
    CT_TRY(zero(status_.get(), sizeof completion_.status));
    for (std::size_t i = 0; i < parameters().size(); ++i) CT_TRY(send(i, groups));
    has_constants_ = true;
    CT_TRY(kernel_->scratch.empty() ? launch(kernel_->entry.get(), groups.count)
                                    : launch_each(groups.count));
    for (std::size_t i = 0; i < parameters().size(); ++i) CT_TRY(fetch(i, groups));
    return read_status();
  }

  const Context& context_;
  SlotIndex index_;
  Owned<cl_command_queue> queue_;
  Owned<cl_mem> status_;
  std::array<Staging, kMaxArgs> staging_;

  // Of the bound job.
  const Work* work_ = nullptr;
  Program* program_ = nullptr;
  SlotKernel* kernel_ = nullptr;
  bool has_constants_ = false;  // on the device

  // Of the chunk.
  cotenant_run run_{};
  std::array<cl_mem, kMaxArgs> buffers_{};
  Completion completion_;
};

}  // namespace

Result<std::unique_ptr<Slot>> open_slot(const Context& context, SlotIndex index) {
  CT_ASSIGN(auto queue, context.create_queue(index));
  CT_ASSIGN(auto status, context.allocate(sizeof(std::int32_t), "a status"));
  return std::make_unique<QueueSlot>(context, index, std::move(queue), std::move(status));
}

}  // namespace ct::opencl
