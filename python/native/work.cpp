#include "work.hpp"

#include <cstring>

namespace ct::python {

Job::Job(const Kernel& kernel, const py::list& arrays)
    : connection_(kernel.connection()), views_(kernel.view(arrays)) {
  info_.size = sizeof info_;
}

std::unique_ptr<Job> Job::submit(const Kernel& kernel, const py::list& arrays, std::uint64_t groups,
                                 const Options& options) {
  auto job = std::make_unique<Job>(kernel, arrays);
  check(unlocked([&] { return job->start(kernel, groups, options); }));
  return job;
}

void Job::run(const Kernel& kernel, const py::list& arrays, std::uint64_t groups,
              const Options& options) {
  Job job(kernel, arrays);
  try {
    // A small call gives up the lock only once.
    wait_interruptibly([&] {
      const cotenant_status started =
          job.handle_ ? COTENANT_OK : job.start(kernel, groups, options);
      return started == COTENANT_OK ? job.collect(kSignalGapNs) : started;
    });
  } catch (const py::error_already_set&) {
    job.cancel();
    throw;
  }
}

cotenant_status Job::start(const Kernel& kernel, std::uint64_t groups, const Options& options) {
  std::vector<cotenant_arg> args;
  args.reserve(views_.size());
  for (std::size_t i = 0; i < views_.size(); ++i) {
    const View& view = views_[i];
    if (const auto in_place = connection_->find(view)) {
      args.push_back(*in_place);
      continue;
    }
    const cotenant_parameter& parameter = kernel.parameters()[i];
    copies_.push_back(
        {create_buffer(connection_, view.bytes()), is_written(parameter) ? view.data() : nullptr});
    cotenant_buffer* const buffer = copies_.back().buffer.get();
    if (parameter.access != COTENANT_OUT)
      std::memcpy(cotenant_buffer_data(buffer), view.data(), view.bytes());
    args.push_back({buffer, 0, view.bytes()});
  }
  const cotenant_job_options plain = options.for_job(groups);
  cotenant_job* job = nullptr;
  const cotenant_status status =
      cotenant_submit(kernel.get(), args.data(), args.size(), &plain, &job);
  handle_ = {job, {connection_}};
  return status;
}

cotenant_status Job::collect(std::int64_t timeout_ns) {
  const cotenant_status status = cotenant_wait(handle_.get(), timeout_ns, &info_);
  if (status != COTENANT_OK) return status;
  for (const Copy& copy : copies_) {
    const cotenant_buffer* const buffer = copy.buffer.get();
    if (copy.target != nullptr)
      std::memcpy(copy.target, cotenant_buffer_data(buffer), cotenant_buffer_size(buffer));
  }
  return COTENANT_OK;
}

void Job::watch(std::uint64_t tag) const { check(cotenant_watch(handle_.get(), tag)); }

void Job::cancel() const {
  if (connection_->is_inherited()) return;
  unlocked([&] {
    cotenant_cancel(handle_.get());
    return true;
  });
}

void Job::finish(bool fills_outputs) {
  if (!fills_outputs) copies_.clear();
  check(unlocked([&] { return collect(0); }));
}

Farm::Farm(const Kernel& kernel, const Options& options) : kernel_(kernel) {
  const cotenant_farm_options plain{.size = sizeof plain,
                                    .priority = options.priority,
                                    .devices = or_null(options.device),
                                    .redundancy = options.redundancy};
  cotenant_farm* farm = nullptr;
  check(cotenant_farm_create(kernel.get(), &plain, &farm));
  handle_ = {farm, {kernel.connection()}};
}

cotenant_farm* Farm::get() const {
  kernel_.connection()->get();  // refuses a forked child
  return handle_.get();
}

void Farm::push(const py::list& arrays, std::uint64_t groups) {
  std::vector<View> views = kernel_.view(arrays);
  std::vector<cotenant_memory> args;
  args.reserve(views.size());
  for (const View& view : views) args.push_back({view.data(), view.bytes()});
  check(unlocked([&] { return cotenant_farm_push(get(), args.data(), args.size(), groups); }));
  batches_.push_back(std::move(views));
}

bool Farm::take(bool blocks) {
  const auto wait = [&] { return cotenant_farm_wait(get(), blocks ? kSignalGapNs : 0); };
  if (blocks) {
    wait_interruptibly(wait);
  } else {
    const cotenant_status status = unlocked(wait);
    if (status == COTENANT_TIMEOUT) return false;
    check(status);
  }
  batches_.pop_front();
  return true;
}

py::list Farm::shares() const {
  py::list all;
  for (std::size_t i = 0; i < cotenant_farm_device_count(handle_.get()); ++i) {
    cotenant_farm_share share{.size = sizeof share};
    check(cotenant_farm_device(handle_.get(), i, &share));
    all.append(py::make_tuple(share.device, share.groups, share.groups_per_s, share.refusal));
  }
  return all;
}

void Farm::close() {
  handle_.reset();
  batches_.clear();
}

}  // namespace ct::python
