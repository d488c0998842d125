#include "worker/replica.hpp"

#include <algorithm>
#include <cstring>

namespace ct::worker {
namespace {

// What a chunk may write, unless a single group writes more.
constexpr std::uint64_t kChunkOutputBytes = std::uint64_t{4} << 20U;
constexpr std::uint64_t kCopyAlignment = 256;
constexpr std::uint64_t kUsualWindowBytes = kChunkOutputBytes + kMaxArgs * kCopyAlignment;

}  // namespace

std::span<std::byte> Replica::Output::slices(GroupRange groups) const {
  const std::span<std::byte> rest = original.subspan(groups.first * stride);
  return rest.first(std::min<std::uint64_t>(groups.count * stride, rest.size()));
}

Result<ChunkLimits> Replica::bind(Device& device, Slot& slot, const Work& work,
                                  std::span<std::byte* const> hosts) {
  slot_ = &slot;
  work_ = work;
  work_.is_replica = true;
  outputs_.clear();
  const std::vector<Parameter>& parameters = work.kernel->declaration().signature.parameters;
  std::uint64_t group_bytes = 0;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const ArgLayout& layout = work.layout.args[i];
    if (!is_written(parameters[i].access) || layout.bytes == 0) continue;
    outputs_.push_back({i, {hosts[i], static_cast<std::size_t>(layout.bytes)}, layout.stride});
    group_bytes += outputs_.back().slices({0, 1}).size();
  }
  if (group_bytes == 0) return slot.bind(work_);

  const std::uint64_t groups =
      std::clamp<std::uint64_t>(kChunkOutputBytes / group_bytes, 1, work.layout.groups);
  std::uint64_t bytes = 0;
  for (Output& output : outputs_) {
    output.window_offset = bytes;
    bytes += (output.slices({0, groups}).size() / kCopyAlignment + 1) * kCopyAlignment;
  }
  CT_TRY(make_room(device, bytes));
  for (const Output& output : outputs_) {
    work_.args[output.position] = {memory_.get(), output.window_offset};
  }
  CT_ASSIGN(ChunkLimits limits, slot.bind(work_));
  limits.max_groups = std::min(limits.max_groups, groups);
  return limits;
}

Result<void> Replica::make_room(Device& device, std::uint64_t bytes) {
  if (memory_ && bytes <= window_.bytes().size()) return {};
  memory_.reset();
  CT_ASSIGN(window_, os::Mapping::anonymous(std::max(bytes, kUsualWindowBytes)));
  CT_ASSIGN(memory_, device.attach(window_.bytes(), Residence::host));
  return {};
}

Result<Completion> Replica::run(GroupRange groups) {
  for (const Output& output : outputs_) {
    // An `out` argument too, so that the replicas agree on what the kernel leaves unwritten.
    const std::span<const std::byte> start = output.slices(groups);
    std::memcpy(window_.bytes().data() + output.window_offset, start.data(), start.size());
    work_.args[output.position].offset = output.window_offset - groups.first * output.stride;
  }
  CT_TRY(slot_->start(groups));
  return slot_->reap();
}

void Replica::trim() {
  if (window_.bytes().size() <= kUsualWindowBytes) return;
  memory_.reset();
  window_ = {};
}

}  // namespace ct::worker
