/* A task farm: one kernel's work, shared among all the devices that can run it.
 *
 * Push batches, then wait for each in turn. A batch gives what one job with its arguments would.
 * The farm has no thread, and deals work out only during its calls. One thread at a time may use
 * it.
 */
#ifndef COTENANT_FARM_H
#define COTENANT_FARM_H

#include <cotenant/cotenant.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cotenant_farm cotenant_farm;

typedef struct cotenant_farm_options {
  uint32_t size;
  int32_t priority;
  /* Names or kinds, with commas between. NULL: all that the kernel has a variant for, without
   * simulated ones unless there is no other. */
  const char* devices;
  uint32_t redundancy; /* as for a job */
  uint32_t reserved;   /* 0 */
} cotenant_farm_options;

/* `options` may be NULL. Destroy the farm before its client. */
COTENANT_API cotenant_status cotenant_farm_create(cotenant_kernel* kernel,
                                                  const cotenant_farm_options* options,
                                                  cotenant_farm** farm);

/* Cancels what is left, without waiting. Only arguments within buffers may still be written. */
COTENANT_API void cotenant_farm_destroy(cotenant_farm* farm);

/* Any memory. What lies within a buffer is used in place, and the rest copied piece by piece. */
typedef struct cotenant_memory {
  void* data;
  size_t bytes;
} cotenant_memory;

/* Adds a batch, whose memory must be left alone until cotenant_farm_wait has taken it. With
 * `groups` 0, it has as many as the arguments hold. */
COTENANT_API cotenant_status cotenant_farm_push(cotenant_farm* farm, const cotenant_memory* args,
                                                size_t count, uint64_t groups);

/* Whether a stream should push before it waits: 0 once enough is queued to keep the devices busy.
 */
COTENANT_API int cotenant_farm_has_room(const cotenant_farm* farm);

/* Takes the oldest batch and returns its outcome, or else COTENANT_TIMEOUT. A batch that failed
 * may have written part of its outputs; the others go on. */
COTENANT_API cotenant_status cotenant_farm_wait(cotenant_farm* farm, int64_t timeout_ns);

/* What one device has done so far. Its pointers last until the farm's next push or wait. */
typedef struct cotenant_farm_share {
  uint32_t size;
  uint32_t reserved;
  const char* device;
  uint64_t groups;
  double groups_per_s; /* as learned; 0 if it is not known */
  const char* refusal; /* why the device was left out of the latest batches, or NULL */
} cotenant_farm_share;

COTENANT_API size_t cotenant_farm_device_count(const cotenant_farm* farm);
COTENANT_API cotenant_status cotenant_farm_device(const cotenant_farm* farm, size_t index,
                                                  cotenant_farm_share* share);

#ifdef __cplusplus
}
#endif
#endif
