// Kernels and arenas: what the daemon keeps so that it can give them to any worker that needs them.
// Clients and jobs share ownership; when the last lets go, the workers are told to as well.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/signature.hpp"
#include "daemon/charge.hpp"
#include "os/fd.hpp"
#include "wire/messages.hpp"

namespace ct::daemon {

struct DeviceEntry;
class WorkerProcess;

// The workers that have been sent something.
using Holders = std::vector<std::weak_ptr<WorkerProcess>>;

struct Code {
  std::string bytes;  // empty for a built-in kernel
  std::string hash;   // SHA-256, in hexadecimal

  // Of an FPGA image.
  bool has_simulation = false;
  bool has_bitstreams = false;
  bool takes_frames = false;  // and no jobs
};

struct Variant {
  DeviceKind kind = DeviceKind::cpu;
  std::string label;  // tells it from others of its kind; may be empty
  std::shared_ptr<const Code> code;
};

// Never changes: adding a variant makes a new one.
struct Kernel {
  ~Kernel();

  const Code* code_for(DeviceKind kind) const { return variants.at(raw(kind)).get(); }
  std::vector<Variant> all_variants() const;  // those of `others` too
  std::size_t code_bytes() const;

  // Whether it has code for the device; and if that is so, whether the code is for jobs.
  Result<void> check_loads_on(const DeviceEntry& device) const;
  Result<void> check_runs_on(const DeviceEntry& device) const;

  KernelId id{};
  std::string name;
  std::string summary;
  bool builtin = false;
  bool is_probe = false;  // its variants do different work, so they cannot stand in for each other
  // Not 0: one client's own, which has no entry in the catalog. It is the lowest number that the
  // client's other instances of this code left free.
  std::uint32_t instance = 0;
  Signature signature;
  // By DeviceKind; null where it has none.
  std::array<std::shared_ptr<const Code>, kDeviceKinds.size()> variants;
  std::array<std::string, kDeviceKinds.size()> labels;  // of those
  // Each further variant for a kind, as a kernel of its own, since a worker has one code for an id.
  std::vector<std::shared_ptr<const Kernel>> others;
  mutable Holders holders;
};

using KernelsById = std::unordered_map<KernelId, std::shared_ptr<const Kernel>>;

struct Arena {
  ~Arena();

  // Whether the newest contents of a buffer that stays on a device could be restored from the host.
  enum class Copy : std::uint8_t { same_as_host, newer_on_device, lost };

  ArenaId id{};
  os::Fd fd;
  std::uint64_t bytes = 0;
  DeviceIndex resident_on = wire::kNoDevice;
  bool on_card = false;  // resident on a device with memory of its own
  Copy copy = Copy::same_as_host;
  Holders holders;
  std::array<Charge, 3> charges;  // its tenant's count, memory, and memory on the card
};

Error lost_contents_error();

}  // namespace ct::daemon
