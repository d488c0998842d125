/* How the ARTICo³ API calls a kernel, on a CPU slot or on an FPGA: as a job of one group, which
 * runs some rounds on one logical accelerator. What ARTICo³ keeps in a slot between calls lives in
 * the client's `state`, so that the slot may serve others meanwhile. */
#ifndef COTENANT_FPGA_ARTICO3_CALL_H
#define COTENANT_FPGA_ARTICO3_CALL_H

#include <stdint.h>

/* `sent` has the first round's block and then each later one's, and `received` every round's.
 * Either may have a word more, as no argument can be empty. */
#define COTENANT_A3_PARAMETERS \
  "const u32 plan[8], in u32 sent[], out u32 received[], inout u32 state[]"

enum {
  COTENANT_A3_RESET = 1 /* before the rounds, as artico3_kernel_reset */
};

/* Offsets and sizes are words of local memory. A block of no words is a start by command. */
typedef struct cotenant_a3_plan {
  uint32_t rounds;
  uint32_t first_offset;
  uint32_t first_words;
  uint32_t later_offset;
  uint32_t later_words;
  uint32_t received_words; /* from the end of the memory */
  uint32_t flags;
  uint32_t reserved;
} cotenant_a3_plan;

/* How `state` begins. The registers follow, and then the banks. */
typedef struct cotenant_a3_state {
  /* The device's own. While a slot holds the banks that it names, they need not be sent again.
   * It is 0 at first, and a client that changes the banks zeroes it. Registers are always sent. */
  uint32_t stamp[2];
  uint32_t cycles; /* of the latest round */
  uint32_t values; /* words written to the memory since it was last read or reset */
} cotenant_a3_state;

#endif
