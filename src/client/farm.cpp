#include "client/farm.hpp"

#include <algorithm>

using namespace ct;

namespace {

// Small enough that copying one piece overlaps the work on another, and large enough to be worth
// giving each slot a job.
std::uint64_t most_copied_bytes(std::uint64_t slots) {
  return std::clamp<std::uint64_t>(2 * slots, 8, 32) << 20U;
}

// What a stream queues ahead, though always two batches.
constexpr std::uint64_t kMaxQueuedBytes = std::uint64_t{64} << 20U;
constexpr std::size_t kMaxQueuedBatches = 256;

constexpr Nanos kStallCheckGap = std::chrono::milliseconds(5);

Result<wire::DeviceMask> usual_devices(const cotenant_kernel& kernel) {
  const auto& devices = kernel.client->control().devices();
  wire::DeviceMask real = 0;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    if (!devices[i].simulated) real |= kernel.devices & wire::DeviceMask{1} << i;
  }
  if (kernel.devices != 0) return real != 0 ? real : kernel.devices;
  return fail(COTENANT_NOT_FOUND,
              "kernel '{}' has no variant for any device here; see `cotenant kernel list`",
              kernel.name);
}

Result<wire::DeviceMask> named_devices(const cotenant_kernel& kernel, std::string_view names) {
  wire::DeviceMask chosen = 0;
  do {
    const std::string name(trim(take_until(names, ',')));
    CT_ASSIGN(const wire::DeviceMask named, kernel.client->control().select(name.c_str()));
    if ((named & kernel.devices) == 0) {
      return fail(COTENANT_NOT_FOUND,
                  "kernel '{}' has no variant for {}; add one, or leave that device out",
                  kernel.name, name);
    }
    chosen |= named & kernel.devices;
  } while (!names.empty());
  return chosen;
}

// Another device may do better. That is not so if the kernel failed, or the daemon went.
bool is_the_devices_fault(cotenant_status status) {
  return status == COTENANT_DENIED || status == COTENANT_NOT_FOUND || status == COTENANT_LIMIT ||
         status == COTENANT_INVALID || status == COTENANT_DEVICE_LOST;
}

}  // namespace

Result<std::unique_ptr<cotenant_farm>> cotenant_farm::create(cotenant_kernel& kernel,
                                                             const cotenant_farm_options& options) {
  CT_TRY(wire::check_redundancy(options.redundancy));
  CT_ASSIGN(const wire::DeviceMask devices, options.devices == nullptr
                                                ? usual_devices(kernel)
                                                : named_devices(kernel, options.devices));
  return std::make_unique<cotenant_farm>(kernel, options, devices);
}

cotenant_farm::cotenant_farm(cotenant_kernel& kernel, const cotenant_farm_options& options,
                             wire::DeviceMask devices)
    : kernel_(kernel),
      jobs_(kernel.client->jobs()),
      job_options_{.priority = options.priority, .redundancy = options.redundancy} {
  const auto& all = kernel.client->control().devices();
  for (std::size_t i = 0; i < all.size(); ++i) {
    if ((devices >> i & 1U) == 0) continue;
    devices_.push_back({static_cast<DeviceIndex>(i), all[i].name, all[i].slots});
    dealer_.add_device(all[i].slots, kernel.speeds[i]);
  }
}

cotenant_farm::~cotenant_farm() {
  for (const Piece& piece : pieces_) {
    jobs_.cancel(*piece.job);
    jobs_.release(*piece.job);
  }
}

Result<void> cotenant_farm::push(std::span<const cotenant_memory> args, std::uint64_t groups) {
  CT_ASSIGN(auto arguments,
            client::FarmBatch::create(kernel_, args, groups, devices_.size() > 1, copier_));
  if (batches_.empty()) {
    dealer_.include_all();
    for (Device& device : devices_) device.refusal.clear();
  }
  Batch& batch = batches_.emplace_back(Batch{std::move(arguments)});
  if (batch.arguments.groups() != 0) batch.undealt.push_back({0, batch.arguments.groups()});
  undealt_groups_ += batch.arguments.groups();
  queued_bytes_ += batch.arguments.bytes();
  deal();
  return {};
}

bool cotenant_farm::has_room() const {
  return batches_.size() < 2 ||
         (batches_.size() < kMaxQueuedBatches && queued_bytes_ < kMaxQueuedBytes);
}

Result<void> cotenant_farm::wait(Nanos timeout) {
  if (batches_.empty())
    return fail(COTENANT_INVALID, "the farm has no batch to wait for; push one first");
  const Nanos start = os::now();
  for (bool is_first_look = true; !batches_.front().has_ended(); is_first_look = false) {
    const Nanos left = std::max(timeout - (os::now() - start), Nanos{});
    if (left == Nanos{} && !is_first_look) return fail({COTENANT_TIMEOUT, "not ended yet"});
    if (!collect(devices_.size() > 1 ? std::min(left, kStallCheckGap) : left)) {
      const auto stalled = dealer_.find_stalled(os::now());
      for (Piece& piece : pieces_) {
        if (piece.device == stalled) recall(piece);
      }
    }
    deal();
  }
  const std::optional<Error> error = std::move(batches_.front().error);
  queued_bytes_ -= batches_.front().arguments.bytes();
  batches_.pop_front();
  if (error) return fail(*error);
  return {};
}

cotenant_farm_share cotenant_farm::share(std::size_t device) const {
  const Device& own = devices_[device];
  return {.device = own.name.c_str(),
          .groups = own.groups_done,
          .groups_per_s = dealer_.speed(device),
          .refusal = own.refusal.empty() ? nullptr : own.refusal.c_str()};
}

// In turns, so that no device waits for all the copying of another's pieces.
void cotenant_farm::deal() {
  for (bool dealt = true; dealt;) {
    dealt = false;
    for (std::size_t device = 0; device < devices_.size(); ++device) dealt |= deal_to(device);
  }
}

bool cotenant_farm::deal_to(std::size_t device) {
  const std::uint64_t offered = dealer_.offer(device, undealt_groups_, os::now());
  if (offered == 0) return false;
  Batch& batch =
      *std::ranges::find_if(batches_, [](const Batch& one) { return !one.undealt.empty(); });
  GroupRange& rest = batch.undealt.front();
  GroupRange groups{rest.first, std::min(rest.count, offered)};
  if (const std::uint64_t copied = batch.arguments.copied_bytes(); copied != 0) {
    const std::uint64_t slots = devices_[device].slots;
    groups.count = std::min(groups.count, std::max(most_copied_bytes(slots) / copied, slots));
  }
  rest = {groups.end(), rest.count - groups.count};
  if (rest.count == 0) batch.undealt.pop_front();
  undealt_groups_ -= groups.count;
  if (const auto submitted = submit(batch, device, groups); !submitted)
    set_back(batch, device, groups, submitted.error());
  return true;
}

Result<void> cotenant_farm::submit(Batch& batch, std::size_t device, GroupRange groups) {
  CT_ASSIGN(auto arguments, batch.arguments.cut(groups));
  cotenant_job_options options = job_options_;
  options.groups = groups.count;
  options.device = devices_[device].name.c_str();
  const GroupsAround around{groups.first, batch.arguments.groups() - groups.end()};
  CT_ASSIGN(cotenant_job* const job,
            kernel_.client->submit(kernel_, arguments.args, options, around));
  pieces_.push_back({&batch, device, std::move(arguments), job});
  ++batch.pieces;
  dealer_.dealt(device, groups.count, os::now());
  return {};
}

bool cotenant_farm::collect(Nanos timeout) {
  std::vector<cotenant_job*> jobs;
  jobs.reserve(pieces_.size());
  for (const Piece& piece : pieces_) jobs.push_back(piece.job);
  cotenant_job* const ended = jobs_.wait_any(jobs, timeout);
  if (ended == nullptr) return false;
  std::list<Piece> one;
  one.splice(one.end(), pieces_, std::ranges::find(pieces_, ended, &Piece::job));
  conclude(one.front());
  jobs_.release(*ended);
  return true;
}

void cotenant_farm::conclude(const Piece& piece) {
  const cotenant_job& job = *piece.job;
  const GroupRange groups = piece.arguments.groups;
  Batch& batch = *piece.batch;
  --batch.pieces;
  if (job.status == COTENANT_OK) {
    dealer_.done(piece.device, groups.count, Nanos(job.info.busy_ns), os::now());
    Device& device = devices_[piece.device];
    device.groups_done += groups.count;
    kernel_.speeds[device.index] = dealer_.speed(piece.device);
    batch.arguments.copy_out(piece.arguments);
    return;
  }
  dealer_.undone(piece.device, groups.count);
  if (batch.error) return;
  if (piece.recalled && job.status == COTENANT_CANCELLED) {
    batch.undealt.push_front(groups);
    undealt_groups_ += groups.count;
  } else {
    set_back(batch, piece.device, groups, {job.status, job.message});
  }
}

// Leaves the groups to the other devices, or else fails the batch.
void cotenant_farm::set_back(Batch& batch, std::size_t device, GroupRange groups,
                             const Error& error) {
  if (is_the_devices_fault(error.status) && dealer_.exclude(device)) {
    devices_[device].refusal = error.message;
    batch.undealt.push_front(groups);
    undealt_groups_ += groups.count;
    return;
  }
  batch.error =
      Error{error.status, fmt::format("{} (in groups {} to {}, on {})", error.message, groups.first,
                                      groups.end() - 1, devices_[device].name)};
  for (const GroupRange& rest : batch.undealt) undealt_groups_ -= rest.count;
  batch.undealt.clear();
  for (Piece& piece : pieces_) {
    if (piece.batch == &batch) recall(piece);
  }
}

void cotenant_farm::recall(Piece& piece) {
  if (!std::exchange(piece.recalled, true)) jobs_.cancel(*piece.job);
}
