/* A design that shows what the shell does to a slot. A run adds a register to the first words of
 * its memory. It sends every frame back as it came. */
#ifndef COTENANT_TESTS_PROBE_SLOT_H
#define COTENANT_TESTS_PROBE_SLOT_H

enum {
  PROBE_RUN_CYCLES, /* for which `ready` is low; 0 ignores a start */
  PROBE_ADDEND,
  PROBE_WORDS,  /* to add it to */
  PROBE_STARTS, /* counts pulses */
  PROBE_TICKS,
  PROBE_WRITES,    /* to memory */
  PROBE_OVERHEARD, /* cycles with a word on `wdata` that was not for it */
  PROBE_REGISTERS
};

#endif
