// Jobs and farms on Python's arrays. Those that lie in no buffer are copied in and out.
#pragma once

#include <cotenant/farm.h>

#include <deque>

#include "handles.hpp"

namespace ct::python {

struct Options {
  cotenant_job_options for_job(std::uint64_t groups) const {
    return {.size = sizeof(cotenant_job_options),
            .replicas = replicas,
            .groups = groups,
            .device = or_null(device),
            .priority = priority,
            .deadline_ns = deadline_ns,
            .redundancy = redundancy};
  }

  std::optional<std::string> device;  // for a farm, a list
  std::uint32_t replicas = 0;
  std::int32_t priority = 0;
  std::int64_t deadline_ns = 0;
  std::uint32_t redundancy = 0;
};

class Job {
 public:
  static std::unique_ptr<Job> submit(const Kernel& kernel, const py::list& arrays,
                                     std::uint64_t groups, const Options& options);

  // Submits and waits. An interrupt cancels the job.
  static void run(const Kernel& kernel, const py::list& arrays, std::uint64_t groups,
                  const Options& options);

  Job(const Kernel& kernel, const py::list& arrays);

  void watch(std::uint64_t tag) const;
  void cancel() const;

  // For a job that has ended: throws its failure, if any.
  void finish(bool fills_outputs);
  const cotenant_job_info& info() const { return info_; }

 private:
  struct Copy {
    OwnedBuffer buffer;
    void* target;  // null unless it is written
  };

  // These need no lock.
  cotenant_status start(const Kernel& kernel, std::uint64_t groups, const Options& options);
  cotenant_status collect(std::int64_t timeout_ns);

  SharedConnection connection_;
  std::vector<View> views_;
  std::vector<Copy> copies_;
  Owned<cotenant_job, cotenant_release> handle_;
  cotenant_job_info info_{};
};

class Farm {
 public:
  Farm(const Kernel& kernel, const Options& options);

  Farm(const Farm&) = delete;
  Farm& operator=(const Farm&) = delete;

  void push(const py::list& arrays, std::uint64_t groups);
  bool has_room() const { return cotenant_farm_has_room(get()) != 0; }
  // Whether the oldest batch has ended. Throws its failure, after which only `shares` and `close`
  // are of use.
  bool take(bool blocks);
  py::list shares() const;
  void close();

 private:
  cotenant_farm* get() const;

  Kernel kernel_;
  std::deque<std::vector<View>> batches_;
  Owned<cotenant_farm, cotenant_farm_destroy> handle_;
};

}  // namespace ct::python
