// The memory that a client shares with the daemon and with its own CPU worker.
#pragma once

#include <atomic>
#include <cstdint>

#include "wire/call.hpp"
#include "wire/lane.hpp"
#include "wire/ring.hpp"

namespace ct::wire {

// Jobs that a client may have submitted to the daemon without having been told of their end.
inline constexpr std::uint32_t kMaxJobsPerClient = 16384;

// Bit i stands for device i.
using DeviceMask = std::uint64_t;

enum class RequestKind : std::uint16_t {
  submit,
  cancel,
  lease_lane,  // the lane has calls
  stop_lane,   // a call that is running on the lane was cancelled
};

struct Request {
  RequestKind kind;
  std::uint16_t redundancy;
  std::uint32_t token;  // the client's name for the job; for stop_lane, the call's position
  std::uint32_t replicas;
  std::int32_t priority;
  DeviceMask devices;  // where it may run
  Nanos submitted;
  Nanos deadline;  // from submission; 0: none
  Invocation invocation;
};

struct Outcome {
  std::uint32_t token;
  std::uint32_t status;
  cotenant_job_info info;
  ShortText message;
};

struct ClientArea {
  using Requests = Ring<Request, 128>;
  using Outcomes = Ring<Outcome, 128>;

  Doorbell daemon;
  Bell client;  // rung for outcomes, and for calls that have ended

  // The daemon holds outcomes that did not fit: ring it after making room.
  alignas(kCacheLine) std::atomic<std::uint32_t> outcomes_held;
  // The client found the requests full: ring it after making room.
  std::atomic<std::uint32_t> wants_room;
  // Raised by the daemon at the start, so that it shows when the memory has been wiped.
  std::atomic<std::uint32_t> intact;

  Requests requests;
  Outcomes outcomes;
  Lane lane;
};

}  // namespace ct::wire
