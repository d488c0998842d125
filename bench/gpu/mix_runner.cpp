#include "bench/gpu/mix_runner.hpp"

#include <algorithm>

#include "os/clock.hpp"
#include "worker/chunk_sizer.hpp"

namespace ct::bench {
namespace {

// A slot goes round and round a job of this size, which holds a full chunk of any kernel.
constexpr std::uint64_t kJobBytes = std::uint64_t{64} << 20U;
constexpr std::uint64_t kMaxJobGroups = 32768;
constexpr std::uint64_t kAlignment = 4096;
constexpr std::size_t kSamples = 2;

// Long enough for chunks to reach their full size.
constexpr Nanos kWarmUp = std::chrono::milliseconds(20);

Result<replay::Material> make_material(const Declaration& kernel, DeviceKind kind) {
  std::vector<samples::Sample> made;
  while (made.size() < kSamples) {
    const std::uint64_t seed = made.size() + 1;
    CT_ASSIGN(made.emplace_back(), samples::generate(kernel.name, kind, seed));
  }
  return replay::Material(kernel.name, "", kernel.signature, std::move(made));
}

}  // namespace

Result<std::unique_ptr<MixRunner>> MixRunner::open(Device& device,
                                                   std::span<const std::string> kernels) {
  auto runner = std::make_unique<MixRunner>();
  runner->seats_.resize(device.info().slots);
  for (std::size_t kernel = 0; kernel < kernels.size(); ++kernel) {
    CT_ASSIGN(auto loaded, device.load({kernels[kernel], ""}));
    CT_ASSIGN(auto material, make_material(loaded->declaration(), device.info().kind));
    runner->kernels_.push_back(std::move(loaded));
    runner->materials_.push_back(std::move(material));
    for (Seat& seat : runner->seats_) {
      CT_ASSIGN(seat.jobs.emplace_back(), runner->make_job(device, kernel));
    }
  }
  for (SlotIndex index = 0; index < runner->seats_.size(); ++index) {
    runner->seats_[index].thread =
        std::jthread([&device, self = runner.get(), index] { self->serve(device, index); });
  }
  for (std::size_t kernel = 0; kernel < kernels.size(); ++kernel) {
    runner->start(Seating(runner->seats_.size(), kernel));
    std::this_thread::sleep_for(kWarmUp);
    CT_TRY(runner->halt());
  }
  return runner;
}

MixRunner::~MixRunner() {
  running_ = false;
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
}

Result<MixRunner::Job> MixRunner::make_job(Device& device, std::size_t kernel) const {
  const replay::Material& material = materials_[kernel];
  const std::uint64_t groups =
      std::min(kJobBytes / (material.read_bytes(1) + material.written_bytes(1)), kMaxJobGroups);
  Job job{.work = {kernels_[kernel].get()}};
  std::vector<std::uint64_t> sizes;
  std::uint64_t end = 0;
  for (std::size_t i = 0; i < material.parameters().size(); ++i) {
    job.work.args.at(i).offset = end;
    sizes.push_back(material.bytes(i, groups));
    end += (sizes[i] + kAlignment - 1) / kAlignment * kAlignment;
  }
  CT_ASSIGN(job.host, os::Mapping::anonymous(end));
  CT_ASSIGN(job.memory, device.attach(job.host.bytes(), Residence::host));
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    job.work.args[i].memory = job.memory.get();
    material.fill(i, 0, job.host.bytes().subspan(job.work.args[i].offset, sizes[i]));
  }
  CT_TRY(lay_out(kernels_[kernel]->declaration().signature, sizes, groups, job.work.layout));
  return job;
}

void MixRunner::serve(Device& device, SlotIndex index) {
  Seat& seat = seats_[index];
  const auto slot = device.open(index);
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return closing_ || seat.wanted; });
    if (closing_) return;
    const std::size_t kernel = *seat.wanted;
    lock.unlock();
    seat.outcome = slot ? keep_busy(**slot, seat, kernel) : fail(slot.error());
    lock.lock();
    seat.wanted.reset();
    changed_.notify_all();
  }
}

Result<void> MixRunner::keep_busy(Slot& slot, Seat& seat, std::size_t kernel) const {
  const replay::Material& material = materials_[kernel];
  const Job& job = seat.jobs[kernel];
  // Only the first group is checked, since the card idles meanwhile.
  const auto first_group = [&](std::size_t i) {
    const bool output = is_written(material.parameters()[i].access);
    return job.host.bytes().subspan(job.work.args[i].offset, output ? material.bytes(i, 1) : 0);
  };
  for (std::size_t i = 0; i < material.parameters().size(); ++i)
    material.fill(i, 0, first_group(i));

  CT_ASSIGN(const ChunkLimits limits, slot.bind(job.work));
  worker::ChunkSizer sizer(limits);
  const std::uint64_t groups = job.work.layout.groups;
  GroupRange last{};
  for (std::uint32_t outstanding = 0; running_ || outstanding > 0 || last.count == 0;) {
    if ((running_ || last.count == 0) && sizer.may_start(outstanding, groups, 1)) {
      const std::uint64_t count = std::min(sizer.size(groups, 1), groups);
      last = {last.end() + count > groups ? 0 : last.end(), count};
      CT_TRY(slot.start(last));
      ++outstanding;
      continue;
    }
    CT_ASSIGN(const Completion chunk, slot.reap());
    --outstanding;
    sizer.record(chunk);
    seat.chunks.push_back(chunk);
  }

  for (std::size_t i = 0; i < material.parameters().size(); ++i) {
    if (const auto wrong = material.check(i, 0, first_group(i))) {
      return fail(COTENANT_KERNEL_FAILED, "{}: {}", material.kernel(), *wrong);
    }
  }
  return {};
}

void MixRunner::start(const Seating& seating) {
  const std::lock_guard lock(mutex_);
  running_ = true;
  for (std::size_t i = 0; i < seats_.size(); ++i) {
    seats_[i].chunks.clear();
    seats_[i].wanted = seating.at(i);
  }
  changed_.notify_all();
}

Result<void> MixRunner::halt() {
  running_ = false;
  std::unique_lock lock(mutex_);
  for (const Seat& seat : seats_) changed_.wait(lock, [&] { return !seat.wanted; });
  for (const Seat& seat : seats_) CT_TRY(seat.outcome);
  return {};
}

Result<std::vector<double>> MixRunner::stop(Nanos from) {
  // Chunks that end later have lost some of their neighbours.
  const Nanos until = os::now();
  CT_TRY(halt());
  std::vector<double> rates(seats_.size());
  for (std::size_t i = 0; i < seats_.size(); ++i) {
    std::vector<Completion>& chunks = seats_[i].chunks;
    if (chunks.empty()) continue;
    std::erase_if(chunks, [&](const Completion& c) { return c.end < from || c.end > until; });
    if (chunks.size() < 2) {
      return fail(COTENANT_TIMEOUT, "slot {} finished too few chunks to be timed; raise --steps",
                  i);
    }
    std::uint64_t groups = 0;
    for (const Completion& chunk : std::span(chunks).subspan(1)) groups += chunk.groups.count;
    rates[i] = static_cast<double>(groups) / to_seconds(chunks.back().end - chunks.front().end);
  }
  return rates;
}

}  // namespace ct::bench
