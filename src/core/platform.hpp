// What a device is, as far as anything outside its worker needs to know.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ct {

enum class DeviceKind : std::uint8_t { cpu, cuda, fpga, opencl };
inline constexpr std::array kDeviceKinds = {DeviceKind::cpu, DeviceKind::cuda, DeviceKind::fpga,
                                            DeviceKind::opencl};

constexpr std::string_view name_of(DeviceKind kind) {
  constexpr std::string_view names[] = {"cpu", "cuda", "fpga", "opencl"};
  return names[static_cast<std::size_t>(kind)];
}

constexpr std::optional<DeviceKind> device_kind_named(std::string_view name) {
  for (const DeviceKind kind : kDeviceKinds) {
    if (name_of(kind) == name) return kind;
  }
  return std::nullopt;
}

inline constexpr std::uint32_t kMaxSlots = 1024;

// How many slots may run the same groups, to compare or vote on the results.
inline constexpr std::uint32_t kMaxRedundancy = 3;

struct DeviceInfo {
  DeviceKind kind = DeviceKind::cpu;
  std::uint32_t slots = 0;
  std::string model;               // such as "NVIDIA H100 80GB HBM3"
  std::string slot_description;    // such as "16 SMs in a green context"
  std::uint64_t memory_bytes = 0;  // of its own; 0 if it works on host memory
  int compute_capability = 0;      // CUDA: 10 × major + minor
  std::string uuid;                // CUDA: as NVML knows the card
  bool simulated = false;          // FPGA: RTL in a simulator, and no hardware
};

}  // namespace ct
