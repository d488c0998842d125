#include <hwloc.h>

#include <algorithm>
#include <cstdlib>

#include "core/text.hpp"
#include "device/cpu/cpu.hpp"
#include "os/fd.hpp"

namespace ct::cpu {
namespace {

std::string model_of(hwloc_topology_t topology) {
  for (const hwloc_obj_type_t type : {HWLOC_OBJ_PACKAGE, HWLOC_OBJ_MACHINE}) {
    hwloc_obj_t object = hwloc_get_obj_by_type(topology, type, 0);
    const char* model =
        object == nullptr ? nullptr : hwloc_obj_get_info_by_name(object, "CPUModel");
    if (model != nullptr) return std::string(trim(model));
  }
  return "CPU";
}

}  // namespace

Result<Topology> discover() {
  // hwloc's plugins would load OpenCL, PCI and XML libraries, and keep tens of megabytes.
  ::setenv("HWLOC_PLUGINS_PATH", "", 0);
  hwloc_topology_t raw_topology = nullptr;
  if (hwloc_topology_init(&raw_topology) != 0) return os::system_error("start hwloc");
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> topology(
      raw_topology, hwloc_topology_destroy);
  const std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> allowed(hwloc_bitmap_alloc(),
                                                                          hwloc_bitmap_free);
  if (hwloc_topology_load(topology.get()) != 0 ||
      hwloc_get_cpubind(topology.get(), allowed.get(), HWLOC_CPUBIND_THREAD) != 0) {
    return os::system_error("read the processors' layout");
  }

  // hwloc lists the hardware threads of a core next to each other.
  std::vector<std::pair<int, int>> ranked;  // {place among its core's allowed threads, processor}
  hwloc_obj_t previous_core = nullptr;
  for (hwloc_obj_t thread = hwloc_get_obj_by_type(topology.get(), HWLOC_OBJ_PU, 0);
       thread != nullptr; thread = thread->next_cousin) {
    if (hwloc_bitmap_isset(allowed.get(), thread->os_index) == 0) continue;
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology.get(), HWLOC_OBJ_CORE, thread);
    const bool sibling = core != nullptr && core == previous_core;
    ranked.emplace_back(sibling ? ranked.back().first + 1 : 0, thread->os_index);
    previous_core = core;
  }
  if (ranked.empty()) return fail(COTENANT_SYSTEM, "hwloc found no processor that we may use");
  std::sort(ranked.begin(), ranked.end());

  Topology found{.model = model_of(topology.get())};
  for (const auto& [rank, cpu] : ranked) {
    found.cpus.push_back(cpu);
    if (rank == 0) ++found.cores;
  }
  return found;
}

std::vector<int> Topology::place(std::uint32_t slots) const {
  std::vector<int> placed(slots == 0 ? std::min(cores, kMaxSlots) : slots);
  for (std::size_t slot = 0; slot < placed.size(); ++slot) placed[slot] = cpus[slot % cpus.size()];
  return placed;
}

DeviceInfo describe(const Topology& topology, std::uint32_t slots) {
  const char* slot = slots <= topology.cores         ? "one pinned core"
                     : slots <= topology.cpus.size() ? "one pinned hardware thread"
                                                     : "a share of a pinned core";
  return {DeviceKind::cpu, slots, topology.model, slot};
}

}  // namespace ct::cpu
