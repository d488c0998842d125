#include "replay/tenant.hpp"

#include <algorithm>
#include <thread>

#include "os/clock.hpp"

namespace ct::replay {
namespace {

using namespace std::chrono_literals;

// The daemon times the jobs, so noticing an end late costs nothing, while waking for each one
// would take a core from the jobs.
constexpr Nanos kNap = 10ms;
constexpr Nanos kSweepInterval = 500ms;

constexpr std::uint64_t aligned(std::uint64_t bytes) { return (bytes + 63) / 64 * 64; }

std::uint64_t output_bytes(const Material& material, std::uint64_t groups) {
  std::uint64_t total = 0;
  for (std::size_t i = 0; i < material.parameters().size(); ++i) {
    if (is_written(material.parameters()[i].access)) total += aligned(material.bytes(i, groups));
  }
  return std::max<std::uint64_t>(total, 1);
}

std::span<std::byte> memory_of(const cotenant_arg& arg) {
  return {static_cast<std::byte*>(cotenant_buffer_data(arg.buffer)) + arg.offset, arg.bytes};
}

}  // namespace

Tenant::Tenant(const std::string& socket, const std::string& label,
               std::span<const Material> materials, Reports reports)
    : client_({.socket = socket, .label = label, .daemon_fed = true}),
      materials_(materials),
      reports_(std::move(reports)),
      inputs_(materials.size()) {}

void Tenant::prepare(std::span<const Job> jobs, std::uint32_t process,
                     std::uint64_t allowance_bytes) {
  std::vector<Entry> earlier = std::exchange(entries_, {});
  allowance_bytes_ = allowance_bytes;
  held_bytes_ = 0;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (jobs[i].process != process) continue;
    entries_.push_back({jobs[i], i, output_bytes(materials_[jobs[i].material], jobs[i].groups)});
  }
  // A repeated round gets the same buffers, whose pages the workers have already mapped.
  const auto same_size = [](const Entry& a, const Entry& b) {
    return a.output_bytes == b.output_bytes && b.outputs;
  };
  if (std::ranges::equal(entries_, earlier, same_size)) {
    for (std::size_t i = 0; i < entries_.size(); ++i)
      entries_[i].outputs = std::move(earlier[i].outputs);
  }
  earlier.clear();
  prepare_inputs();
  prepared_ = 0;
  while (prepare_next()) {
  }
}

void Tenant::prepare_inputs() {
  std::vector<std::uint64_t> needed(materials_.size());
  for (const Entry& entry : entries_) {
    std::uint64_t& groups = needed[entry.job.material];
    groups = std::max(groups, entry.job.groups + kStartPositions - 1);
  }
  for (std::size_t m = 0; m < materials_.size(); ++m) {
    if (needed[m] <= inputs_[m].groups) continue;
    const Material& material = materials_[m];
    inputs_[m] = {client_.kernel(material.kernel()), needed[m]};
    for (std::size_t i = 0; i < material.parameters().size(); ++i) {
      Memory& buffer = inputs_[m].buffers.emplace_back();
      if (is_written(material.parameters()[i].access)) continue;
      buffer = client_.buffer<std::byte>(material.bytes(i, needed[m]));
      material.fill(i, 0, buffer.span());
    }
  }
}

// False if there is no next job, or no room for it.
bool Tenant::prepare_next() {
  if (prepared_ == entries_.size()) return false;
  Entry& entry = entries_[prepared_];
  if (!entry.outputs) {
    if (held_bytes_ != 0 && held_bytes_ + entry.output_bytes > allowance_bytes_) return false;
    try {
      entry.outputs = client_.buffer<std::byte>(entry.output_bytes);
    } catch (const cotenant::Error& error) {
      if (error.status() != COTENANT_LIMIT || held_bytes_ == 0) throw;
      allowance_bytes_ = held_bytes_;  // the daemon allows less than the machine has
      return false;
    }
  }
  held_bytes_ += entry.output_bytes;
  const Material& material = materials_[entry.job.material];
  const std::vector<cotenant_arg> args = arguments(entry);
  for (std::size_t i = 0; i < args.size(); ++i) {
    if (!is_written(material.parameters()[i].access)) continue;
    material.fill(i, entry.index % kStartPositions, memory_of(args[i]));
  }
  ++prepared_;
  return true;
}

std::vector<cotenant_arg> Tenant::arguments(const Entry& entry) const {
  const Material& material = materials_[entry.job.material];
  std::vector<cotenant_arg> args;
  std::uint64_t output_offset = 0;
  for (std::size_t i = 0; i < material.parameters().size(); ++i) {
    const Access access = material.parameters()[i].access;
    const std::uint64_t bytes = material.bytes(i, entry.job.groups);
    if (is_written(access)) {
      CT_ASSERT(entry.outputs);
      args.push_back(entry.outputs->slice(output_offset, bytes));
      output_offset += aligned(bytes);
    } else {
      const std::uint64_t offset =
          is_sliced(access) ? material.bytes(i, entry.index % kStartPositions) : 0;
      args.push_back(inputs_[entry.job.material].buffers[i].slice(offset, bytes));
    }
  }
  return args;
}

void Tenant::run(Nanos start) {
  start_ = start;
  last_sweep_ = start;
  to_cancel_.clear();
  for (std::size_t next = 0; next < entries_.size() || !running_.empty();) {
    const Nanos next_cancel = cancel_those_due();
    const Nanos due = next < entries_.size() ? start + entries_[next].job.arrival : Nanos::max();
    if (next < prepared_ && due <= os::now()) {
      submit(entries_[next++]);
    } else if (prepare_next()) {
      continue;
    } else if (prepared_ < entries_.size() && !unchecked_.empty()) {
      check_oldest();  // a later job needs its memory
    } else if (next == prepared_ && next < entries_.size()) {
      running_.front()->future.wait_for(1ms);  // the next job has no room until one ends
      collect_ended(true);
    } else {
      idle(std::min(due, next_cancel));
    }
  }
}

void Tenant::submit(Entry& entry) {
  const Job& job = entry.job;
  // To the client, a deadline of 0 would mean none.
  const Nanos deadline = job.deadline ? std::max(*job.deadline, Nanos(1)) : Nanos{};
  const cotenant::JobOptions options{job.groups, job.replicas, job.priority,
                                     materials_[job.material].device(), deadline};
  const auto& kernel = inputs_[job.material].kernel;
  CT_ASSERT(kernel);
  if (job.cancel) entry.submitted = os::now() - start_;
  try {
    entry.future = kernel->with(options).submit(arguments(entry));
    running_.push_back(&entry);
    if (job.cancel) to_cancel_.emplace(start_ + job.arrival + *job.cancel, &entry);
  } catch (const cotenant::Error& error) {
    record_failure(entry, error);
    unchecked_.push_back(&entry);
    ++*reports_.ended;
  }
}

// Returns when the next one is.
Nanos Tenant::cancel_those_due() {
  for (auto next = to_cancel_.begin(); next != to_cancel_.end(); next = to_cancel_.erase(next)) {
    const auto [due, entry] = *next;
    if (due > os::now()) return due;
    if (!entry->future.valid()) continue;
    entry->given_up = os::now() - start_;
    entry->future.cancel();
  }
  return Nanos::max();
}

void Tenant::idle(Nanos until) {
  std::this_thread::sleep_for(
      std::min(until - os::now(), running_.empty() ? kSweepInterval : kNap));
  if (until <= os::now()) return;
  const bool sweep = os::now() - last_sweep_ >= kSweepInterval;
  if (sweep) last_sweep_ = os::now();
  // With no job to wait for, nothing else would show that the daemon has gone.
  if (sweep && running_.empty()) client_.query("daemon");
  collect_ended(sweep);
}

// Looks at all running jobs, or only up to the oldest that has not ended.
void Tenant::collect_ended(bool all) {
  while (!running_.empty() && running_.front()->future.ready()) {
    collect(*running_.front());
    running_.pop_front();
  }
  if (!all) return;
  for (Entry* entry : running_) {
    if (entry->future.ready()) collect(*entry);
  }
  std::erase_if(running_, [](const Entry* entry) { return !entry->future.valid(); });
}

void Tenant::collect(Entry& entry) {
  try {
    const cotenant_job_info info = entry.future.get();
    reports_.outcomes[entry.index] = {Verdict::unverified,
                                      Nanos(info.submitted_ns) - start_,
                                      Nanos(info.started_ns) - start_,
                                      Nanos(info.finished_ns) - start_,
                                      Nanos(info.busy_ns),
                                      info.id};
  } catch (const cotenant::Error& error) {
    record_failure(entry, error);
  }
  entry.future = {};
  unchecked_.push_back(&entry);
  ++*reports_.ended;
}

void Tenant::record_failure(const Entry& entry, const cotenant::Error& error) {
  if (error.status() == COTENANT_NO_DAEMON) throw error;
  if (error.status() == COTENANT_CANCELLED && entry.given_up) {
    reports_.outcomes[entry.index] = {
        .verdict = Verdict::cancelled, .submitted = entry.submitted, .finished = *entry.given_up};
    return;
  }
  reports_.outcomes[entry.index] = {Verdict::failed};
  report(entry, error.what());
}

void Tenant::check_oldest() {
  Entry& entry = *unchecked_.front();
  unchecked_.pop_front();
  const Material& material = materials_[entry.job.material];
  Verdict& verdict = reports_.outcomes[entry.index].verdict;
  if (is_done(verdict) && material.has_reference()) {
    const std::vector<cotenant_arg> args = arguments(entry);
    std::optional<std::string> mismatch;
    for (std::size_t i = 0; i < args.size() && !mismatch; ++i) {
      if (!is_written(material.parameters()[i].access)) continue;
      mismatch = material.check(i, entry.index % kStartPositions, memory_of(args[i]));
    }
    verdict = mismatch ? Verdict::wrong : Verdict::verified;
    if (mismatch) report(entry, *mismatch);
  }
  if (prepared_ < entries_.size()) {
    entry.outputs.reset();
    held_bytes_ -= entry.output_bytes;
  }
}

void Tenant::verify() {
  while (!unchecked_.empty()) check_oldest();
}

void Tenant::report(const Entry& entry, const std::string& problem) const {
  const std::string place = entry.job.line == 0 ? "" : fmt::format("line {}: ", entry.job.line);
  reports_.problem(
      fmt::format("{}{}: {}", place, materials_[entry.job.material].kernel(), problem));
}

}  // namespace ct::replay
