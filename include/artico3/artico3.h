/* The ARTICo³ API for applications, over cotenant. docs/artico3.md has the rules for banks, rounds
 * and groups. Any thread may call any function.
 *
 * An `int` result is 0 or a negative errno, and the cause of a failure goes to stderr. An unknown
 * kernel is -ENODEV. If a kernel crashes or the daemon goes away, the program exits with 1.
 */
#ifndef COTENANT_ARTICO3_H
#define COTENANT_ARTICO3_H

#include <stdint.h>
#include <stdlib.h>

#include "artico3_data.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Connects, once for each thread at most. The threads of a process share its kernels and slots,
 * which last until every artico3_init has had its artico3_exit. */
int artico3_init();
int artico3_exit();

/* `membytes` of local memory, in `membanks` equal banks. -EBUSY beyond 15 kernels. */
int artico3_kernel_create(const char* name, size_t membytes, size_t membanks, size_t regs);

/* Empties its slots. Its buffers stay valid. */
int artico3_kernel_release(const char* name);

/* Puts the kernel in one of this process's own slots, and in a TMR or DMR group unless that is 0.
 * A slot that has the kernel already keeps its banks and registers, unless `force` is set. */
int artico3_load(const char* name, uint8_t slot, uint8_t tmr, uint8_t dmr, uint8_t force);
int artico3_unload(uint8_t slot);

/* A port's zeroed buffer, of `size` bytes for all rounds together; NULL on failure. */
void* artico3_alloc(size_t size, const char* kname, const char* pname, enum a3pdir_t dir);
int artico3_free(const char* kname, const char* pname);

/* Starts gsize / lsize rounds and returns. -EBUSY until the last execution has been waited for. */
int artico3_kernel_execute(const char* name, size_t gsize, size_t lsize);
int artico3_kernel_wait(const char* name);

/* Zeroes the registers, and keeps the banks. */
int artico3_kernel_reset(const char* name);

/* Write and read the register with index `offset`. `cfg` has a word for each logical accelerator.
 */
int artico3_kernel_wcfg(const char* name, uint16_t offset, a3data_t* cfg);
int artico3_kernel_rcfg(const char* name, uint16_t offset, a3data_t* cfg);

/* The cycles of the slot's latest round. For a kernel on a CPU, its time in steps of 10 ns. */
uint32_t artico3_hw_get_pmc_cycles(uint8_t slot);

/* The words in which the slot has disagreed with its group, since this was last asked. */
uint32_t artico3_hw_get_pmc_errors(uint8_t slot);

#pragma GCC visibility pop

/* These keep the bits, and convert nothing. */
static __inline__ a3data_t ftoa3(float f) {
  a3data_t word;
  __builtin_memcpy(&word, &f, sizeof word);
  return word;
}

static __inline__ float a3tof(a3data_t u) {
  float number;
  __builtin_memcpy(&number, &u, sizeof number);
  return number;
}

#ifdef __cplusplus
}
#endif
#endif
