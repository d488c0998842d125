// What a daemon offers, and what it has learned.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/platform.hpp"
#include "core/result.hpp"

namespace ct::replay {

struct DeviceEntry {
  std::string name;
  DeviceKind kind = DeviceKind::cpu;
  std::string model;
  std::uint32_t slots = 0;
  std::string slot;  // a description
};

struct KernelEntry {
  std::string name;
  std::string signature;
  std::vector<std::string> variants;  // kinds of device
  bool builtin = false;
};

struct Catalog {
  std::vector<DeviceEntry> devices;  // best first
  std::vector<KernelEntry> kernels;
  std::string policy;
  std::optional<std::uint64_t> seed;
};

struct Neighbour {
  std::string kernel;
  double slowdown = 1;
};

struct ModelEntry {
  std::string device;
  std::string kernel;
  std::uint64_t observations = 0;
  std::optional<double> group_ms;       // alone on one slot
  std::optional<double> full_slowdown;  // with itself on every slot
  std::vector<Neighbour> beside;        // with that kernel on all other slots; worst first
};

// Each connects for its own duration, so the caller stays free to fork. An empty `socket` is the
// usual one.
Result<Catalog> fetch_catalog(const std::string& socket);
Result<std::vector<ModelEntry>> fetch_model(const std::string& socket);

// The devices that a name or a kind stands for, best first; all of them if `wanted` is empty.
Result<std::vector<DeviceEntry>> find_devices(const Catalog& catalog, const std::string& wanted);

// Case matters only where it tells two kernels apart.
Result<KernelEntry> find_kernel(const Catalog& catalog, const std::string& name);

}  // namespace ct::replay
