#include "daemon/provided.hpp"

#include "daemon/worker_process.hpp"

namespace ct::daemon {

Kernel::~Kernel() {
  for (const auto& holder : holders) {
    if (const auto worker = holder.lock()) worker->drop(id);
  }
}

std::vector<Variant> Kernel::all_variants() const {
  std::vector<Variant> all;
  for (const DeviceKind kind : kDeviceKinds) {
    if (code_for(kind) != nullptr) all.push_back({kind, labels[raw(kind)], variants[raw(kind)]});
  }
  for (const auto& other : others) all.push_back(other->all_variants().front());
  return all;
}

std::size_t Kernel::code_bytes() const {
  std::size_t bytes = 0;
  for (const auto& other : others) bytes += other->code_bytes();
  for (const auto& code : variants) bytes += code ? code->bytes.size() : 0;
  return bytes;
}

Result<void> Kernel::check_loads_on(const DeviceEntry& device) const {
  const Code* code = code_for(device.info.kind);
  if (code == nullptr) {
    return fail(COTENANT_NOT_FOUND,
                "it has no variant for {}; add one with `cotenant kernel add`, and see `cotenant "
                "kernel list`",
                device.name);
  }
  if (device.info.kind != DeviceKind::fpga) return {};
  if (device.info.simulated && !code->has_simulation) {
    return fail(COTENANT_NOT_FOUND, "it has only bitstreams, and {} is simulated; add its Verilog",
                device.name);
  }
  if (!device.info.simulated && !code->has_bitstreams) {
    return fail(COTENANT_NOT_FOUND,
                "it has no bitstream, which {} needs; add them with `cotenant kernel add "
                "--bitstream`",
                device.name);
  }
  return {};
}

Result<void> Kernel::check_runs_on(const DeviceEntry& device) const {
  CT_TRY(check_loads_on(device));
  if (!code_for(device.info.kind)->takes_frames) return {};
  return fail(COTENANT_INVALID, "it takes frames, and no jobs; use it with `cotenant stream`");
}

Arena::~Arena() {
  for (const auto& holder : holders) {
    if (const auto worker = holder.lock()) worker->drop(id);
  }
}

Error lost_contents_error() {
  return {COTENANT_DEVICE_LOST,
          "the GPU worker restarted, and what jobs had written to a buffer on the card is lost; "
          "upload the buffer, and run those jobs again"};
}

}  // namespace ct::daemon
