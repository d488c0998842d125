// What a cotenant_client handle stands for.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "client/job_queue.hpp"

struct cotenant_client {
  cotenant_client(std::unique_ptr<ct::client::Control> connected, bool use_lane)
      : control(std::move(connected)), heap(this, *control), jobs(*control, heap, use_lane) {}

  ct::Result<cotenant_kernel*> find_kernel(std::string_view name);
  ct::Result<cotenant_buffer*> create_buffer_on(const char* device, std::uint64_t bytes);
  ct::Result<void> transfer(const cotenant_buffer& buffer, ct::wire::Direction direction) const;

  // Refuses at once what the daemon would refuse later.
  ct::Result<cotenant_job*> submit(cotenant_kernel& kernel, std::span<const cotenant_arg> args,
                                   const cotenant_job_options& options);

  const std::unique_ptr<ct::client::Control> control;
  ct::client::Heap heap;
  ct::client::JobQueue jobs;

 private:
  ct::Result<void> describe(const cotenant_kernel& kernel, std::span<const cotenant_arg> args,
                            const cotenant_job_options& options, ct::wire::Request& request) const;

  std::mutex kernels_mutex_;
  std::map<ct::KernelId, cotenant_kernel> kernels_;
};
