// The policies that the planner is measured against. They start jobs in the order of the queue.
#pragma once

#include <memory>

#include "sched/policy.hpp"

namespace ct {

// Each job draws its replicas from 1 to the slot count, and blocks the queue until they are free.
std::unique_ptr<Policy> make_fcfs_random();

// That draw, which is the same whenever it is made for one job.
std::uint32_t drawn_replicas(const DeviceView& view, const JobView& job);

// One job at a time, on all the slots it can use.
std::unique_ptr<Policy> make_serial();

std::unique_ptr<Policy> make_one_slot();

}  // namespace ct
