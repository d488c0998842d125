// Identifiers, each of a type of its own, and the unit of time.
#pragma once

#include <chrono>
#include <cstdint>
#include <type_traits>

namespace ct {

enum class JobId : std::uint64_t {};
enum class ClientId : std::uint64_t {};
enum class KernelId : std::uint64_t {};
enum class ArenaId : std::uint64_t {};

// Numbers the leases of an engine, from 1. A report with another epoch than its slot's is stale.
enum class Epoch : std::uint64_t {};

// What a model tells apart on one device: a hash of a variant's content and its size class.
enum class WorkKey : std::uint64_t {};

using DeviceIndex = std::uint32_t;
using SlotIndex = std::uint32_t;

template <typename Id>
constexpr auto raw(Id id) {
  return static_cast<std::underlying_type_t<Id>>(id);
}

// A duration, or an instant on the driver's monotonic clock.
using Nanos = std::chrono::nanoseconds;

constexpr double to_seconds(Nanos time) { return static_cast<double>(time.count()) * 1e-9; }
constexpr double to_millis(Nanos time) { return static_cast<double>(time.count()) * 1e-6; }

}  // namespace ct
