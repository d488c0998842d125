/* A slot's design in simulation: a shared object that exports only these functions. */
#ifndef COTENANT_FPGA_SLOT_ABI_H
#define COTENANT_FPGA_SLOT_ABI_H

#include <stdint.h>

#define COTENANT_SLOT_ABI 1

/* One direction of an AXI-Stream, but for its `ready`. A frame's first byte is the lowest. */
typedef struct cotenant_slot_beat {
  uint32_t data;
  uint8_t keep;
  uint8_t last;
  uint8_t valid;
} cotenant_slot_beat;

typedef struct cotenant_slot_pins {
  /* Into the slot. */
  uint32_t wdata;
  uint16_t addr;
  uint8_t aresetn;
  uint8_t start;
  uint8_t en;
  uint8_t we;
  uint8_t mode; /* 0: registers; 1: memory */
  uint8_t out_ready;
  cotenant_slot_beat in;

  /* Out of it. None may depend on an input without a clock edge between them. */
  uint32_t rdata;
  uint8_t ready;
  uint8_t in_ready;
  cotenant_slot_beat out;
} cotenant_slot_pins;

/* cotenant_slot_create: null if `abi` is not its own. `seed` gives the banks their arbitrary first
 * contents. With a `waveform` path, a design that was built for tracing writes a VCD there. */
typedef void* (*cotenant_slot_create_fn)(uint32_t abi, uint32_t seed, const char* waveform);

/* cotenant_slot_destroy */
typedef void (*cotenant_slot_destroy_fn)(void* slot);

/* cotenant_slot_tick: one rising edge with these inputs. Leaves the outputs as they are after it.
 */
typedef void (*cotenant_slot_tick_fn)(void* slot, cotenant_slot_pins* pins);

/* cotenant_slot_flip: inverts bits of a word of its memory, as radiation would. */
typedef void (*cotenant_slot_flip_fn)(void* slot, uint32_t word, uint32_t bits);

#endif
