#include "device/cuda/staging.hpp"

#include <algorithm>

#include "device/cuda/memory.hpp"
#include "os/clock.hpp"

namespace ct::cuda {
namespace {

constexpr std::uint64_t kUsualBounceBytes = std::uint64_t{8} << 20U;
constexpr std::uint64_t kPaddingBytes = kMaxArgs * kAlignment;

// Jobs take turns on a slot every few milliseconds, so room that was enlarged for one of them is
// kept for a while.
constexpr Nanos kKeepOversize = std::chrono::seconds(5);

const std::vector<Parameter>& parameters_of(const Work& work) {
  return work.kernel->declaration().signature.parameters;
}

// Replicas must agree on what their kernel leaves unwritten, too.
Access access_of(const Work& work, std::size_t position) {
  const Access access = parameters_of(work)[position].access;
  return work.is_replica && access == Access::out ? Access::inout : access;
}

GpuMemory& memory_of(const Binding& binding) { return *static_cast<GpuMemory*>(binding.memory); }

}  // namespace

Result<Staging> Staging::create(const Card& card, std::uint64_t usual_bytes) {
  Staging staging;
  staging.card_ = &card;
  staging.usual_bytes_ = usual_bytes;
  CT_TRY(staging.make_room({}));
  for (Shipment& chunk : staging.chunks_) {
    CT_ASSIGN(chunk, Shipment::create(card));
  }
  CT_ASSIGN(staging.constants_, Shipment::create(card));
  return staging;
}

Staging::Needs Staging::survey(const Work& work) {
  Needs needs;
  constants_.clear();
  const auto& parameters = parameters_of(work);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const ArgLayout& layout = work.layout.args[i];
    if (layout.bytes == 0 || memory_of(work.args[i]).copy() != 0) continue;
    GpuMemory& memory = memory_of(work.args[i]);
    const bool large = layout.bytes > Shipment::kMaxSmallBytes;
    const Access access = access_of(work, i);
    if (access == Access::constant) {
      if (large) memory.pin();
      constants_.add(i, access, memory.host() + work.args[i].offset, layout.bytes);
      needs.constant_bytes += aligned(layout.bytes);
      continue;
    }
    // A job smaller than one group's capacity needs only its own size.
    const std::uint64_t slice_bytes = std::min(layout.stride, layout.bytes);
    needs.group_bytes += slice_bytes;
    if (access == Access::inout && large) needs.group_inout_bytes += slice_bytes;
  }
  return needs;
}

Result<void> Staging::make_room(const Needs& needs) {
  const std::uint64_t least = needs.constant_bytes + needs.group_bytes + kPaddingBytes;
  if (least > usual_bytes_ || needs.group_inout_bytes > kUsualBounceBytes) {
    oversize_needed_at_ = os::now();
  } else if (os::now() - oversize_needed_at_ > kKeepOversize) {
    if (room_.bytes() > usual_bytes_) room_ = {};
    for (Shipment& chunk : chunks_) {
      if (chunk.bounce_bytes() > kUsualBounceBytes) chunk.release_bounce();
    }
  }
  if (room_.bytes() < least) {
    // The old room goes first, in case the card cannot hold both. The new one has the usual size
    // to spare, so that large constants do not force chunks of one group.
    room_ = {};
    const std::uint64_t bytes = least > usual_bytes_ ? least + usual_bytes_ : usual_bytes_;
    CT_ASSIGN(room_, Allocation::on_card(*card_, bytes, "a slot's arguments"));
  }
  if (needs.group_inout_bytes == 0) return {};
  for (Shipment& chunk : chunks_) {
    CT_TRY(chunk.reserve_bounce(std::max(needs.group_inout_bytes, kUsualBounceBytes)));
  }
  return {};
}

Result<std::uint64_t> Staging::bind(const Work& work) {
  const Needs needs = survey(work);
  CT_TRY(make_room(needs));
  work_ = &work;
  constant_bytes_ = needs.constant_bytes;
  constants_sent_ = false;

  std::uint64_t groups = kMaxGroups;
  if (needs.group_bytes != 0) {
    groups = (room_.bytes() - needs.constant_bytes - kPaddingBytes) / needs.group_bytes;
  }
  for (const Shipment& chunk : chunks_) {
    if (needs.group_inout_bytes == 0) break;
    groups = std::min(groups, chunk.bounce_bytes() / needs.group_inout_bytes);
  }
  return groups;
}

void Staging::pack(std::size_t lane, GroupRange groups, cotenant_run& run) {
  Shipment& chunk = chunks_[lane];
  chunk.clear();
  const auto& parameters = parameters_of(*work_);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const ArgLayout& layout = work_->layout.args[i];
    if (layout.bytes == 0) continue;
    GpuMemory& memory = memory_of(work_->args[i]);
    const std::uint64_t skipped = groups.first * layout.stride;
    const std::uint64_t offset = work_->args[i].offset + skipped;
    if (memory.copy() != 0) {
      run.args[i].address = memory.copy() + offset;
    } else if (is_sliced(parameters[i].access)) {
      const std::uint64_t bytes = std::min(groups.count * layout.stride, layout.bytes - skipped);
      if (bytes > Shipment::kMaxSmallBytes) memory.pin();
      chunk.add(i, access_of(*work_, i), memory.host() + offset, bytes);
    }
  }
}

Result<void> Staging::send(const Route& route, std::size_t lane, cotenant_run& run) {
  // With the first chunk and not in `bind`: a job that never gets a chunk may go away at once.
  if (!constants_sent_) CT_TRY(constants_.send(route, room_.address(), run));
  constants_sent_ = true;
  return chunks_[lane].send(route, room_.address() + constant_bytes_, run);
}

}  // namespace ct::cuda
