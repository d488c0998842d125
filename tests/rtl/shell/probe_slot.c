#include "probe_slot.h"

#include <string.h>

#include "fpga/slot_abi.h"

#define WORDS 16384

/* Global on purpose: each slot must get a copy of its own. */
static struct {
  uint32_t registers[PROBE_REGISTERS];
  uint32_t memory[WORDS];
  uint32_t cycles_left;
} probe;

void* cotenant_slot_create(uint32_t abi, uint32_t seed, const char* waveform) {
  (void)waveform;
  for (uint32_t word = 0; word < WORDS; ++word) probe.memory[word] = seed + word * 2654435761U;
  probe.registers[PROBE_STARTS] = 99; /* until it is reset */
  return abi == COTENANT_SLOT_ABI ? &probe : NULL;
}

void cotenant_slot_destroy(void* slot) { (void)slot; }

void cotenant_slot_flip(void* slot, uint32_t word, uint32_t bits) {
  (void)slot;
  probe.memory[word % WORDS] ^= bits;
}

static void serve_access(cotenant_slot_pins* pins) {
  uint32_t nothing = 0;
  uint32_t* word = &nothing;
  if (pins->mode) {
    word = &probe.memory[pins->addr % WORDS];
  } else if (pins->addr < PROBE_REGISTERS) {
    word = &probe.registers[pins->addr];
  }
  pins->rdata = *word;
  if (pins->we) *word = pins->wdata;
  probe.registers[PROBE_WRITES] += pins->we && pins->mode;
}

static void echo_frames(cotenant_slot_pins* pins) {
  if (pins->out_ready) pins->out.valid = 0;
  if (pins->in.valid && pins->in_ready) pins->out = pins->in;
  pins->in_ready = !pins->out.valid;
}

void cotenant_slot_tick(void* slot, cotenant_slot_pins* pins) {
  (void)slot;
  if (!pins->aresetn) {
    memset(probe.registers, 0, sizeof probe.registers);
    probe.cycles_left = 0;
    pins->ready = pins->in_ready = pins->out.valid = 0;
    return;
  }
  ++probe.registers[PROBE_TICKS];
  probe.registers[PROBE_OVERHEARD] += !pins->en && pins->wdata != 0;
  probe.registers[PROBE_STARTS] += pins->start;
  pins->rdata = 0xBAD0BAD0; /* a word lasts for one cycle */
  if (pins->en) serve_access(pins);
  echo_frames(pins);

  if (pins->start && probe.registers[PROBE_RUN_CYCLES] != 0) {
    probe.cycles_left = probe.registers[PROBE_RUN_CYCLES];
    pins->ready = 0;
  } else if (probe.cycles_left != 0 && --probe.cycles_left == 0) {
    for (uint32_t word = 0; word < probe.registers[PROBE_WORDS]; ++word)
      probe.memory[word] += probe.registers[PROBE_ADDEND];
    pins->ready = 1;
  }
}
