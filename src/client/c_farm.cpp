// The functions of farm.h.
#include <cotenant/farm.h>

#include "client/c_boundary.hpp"
#include "client/farm.hpp"

using namespace ct::client;
using ct::Result;

cotenant_status cotenant_farm_create(cotenant_kernel* kernel, const cotenant_farm_options* options,
                                     cotenant_farm** farm) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_farm_create", kernel, farm));
    CT_ASSIGN(const auto chosen, read_sized(options));
    CT_ASSIGN(auto made, cotenant_farm::create(*kernel, chosen));
    *farm = made.release();
    return {};
  });
}

void cotenant_farm_destroy(cotenant_farm* farm) { delete farm; }

cotenant_status cotenant_farm_push(cotenant_farm* farm, const cotenant_memory* args, size_t count,
                                   uint64_t groups) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_farm_push", farm));
    if (count != 0) CT_TRY(require("cotenant_farm_push", args));
    return farm->push({args, count}, groups);
  });
}

int cotenant_farm_has_room(const cotenant_farm* farm) {
  return farm != nullptr && farm->has_room() ? 1 : 0;
}

cotenant_status cotenant_farm_wait(cotenant_farm* farm, int64_t timeout_ns) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_farm_wait", farm));
    return farm->wait(timeout_of(timeout_ns));
  });
}

size_t cotenant_farm_device_count(const cotenant_farm* farm) {
  return farm == nullptr ? 0 : farm->device_count();
}

cotenant_status cotenant_farm_device(const cotenant_farm* farm, size_t index,
                                     cotenant_farm_share* share) {
  return guarded([&]() -> Result<void> {
    CT_TRY(require("cotenant_farm_device", farm, share));
    if (index >= farm->device_count())
      return ct::fail(COTENANT_INVALID, "the farm has only {} devices", farm->device_count());
    write_sized(farm->share(index), *share);
    return {};
  });
}
