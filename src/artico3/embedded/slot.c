/* Linked with an HLS kernel, this makes a CPU slot keep the convention of artico3_call.h. Every
 * instance of the shared object is one ARTICo³ slot, and runs one job at a time.
 *
 * A last argument says where the kernel's parameters point: the number of registers, and then for
 * each parameter an index into the registers and the memory, taken together. */
#define _GNU_SOURCE
#include <cotenant/kernel.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>

#include "fpga/artico3_call.h"

enum {
  FENCE_BYTES = 1 << 20, /* faults when touched */
  /* In hardware an index beyond a bank does no harm, and some kernels count on that. */
  MARGIN_BYTES = 4 << 20,
  MEMORY_BYTES = 2 << 16, /* more than any, with its banks rounded up */
  STACK_BYTES = 64 << 20, /* local arrays stand for block RAM, and can be large */
  BANKS_BYTES = MARGIN_BYTES + MEMORY_BYTES + MARGIN_BYTES,
  ROOM_BYTES = FENCE_BYTES + STACK_BYTES + FENCE_BYTES + BANKS_BYTES + FENCE_BYTES,
  MAX_REGISTERS = 1024,
  NANOS_PER_CYCLE = 10 /* of the reference designs' clock */
};

void cotenant_a3_enter(uint32_t** places, uint32_t values);

static char* room;
static char* stack;
static uint32_t* memory;
static uint32_t registers[MAX_REGISTERS];
static const cotenant_group* job;

static int make_room(void) {
  char* const made =
      mmap(NULL, ROOM_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (made == MAP_FAILED) return 0;
  stack = made + FENCE_BYTES;
  char* const banks = stack + STACK_BYTES + FENCE_BYTES;
  if (mprotect(stack, STACK_BYTES, PROT_READ | PROT_WRITE) != 0 ||
      mprotect(banks, BANKS_BYTES, PROT_READ | PROT_WRITE) != 0) {
    munmap(made, ROOM_BYTES);
    return 0;
  }
  memory = (uint32_t*)(banks + MARGIN_BYTES);
  room = made;
  return 1;
}

__attribute__((destructor)) static void free_room(void) {
  if (room != NULL) munmap(room, ROOM_BYTES);
}

static uint64_t cycles_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return ((uint64_t)now.tv_sec * 1000000000 + now.tv_nsec) / NANOS_PER_CYCLE;
}

static void run_rounds(void) {
  const cotenant_group* const group = job;
  const cotenant_a3_plan* const plan = COTENANT_ARG(const cotenant_a3_plan, 0);
  const uint32_t* sent = COTENANT_ARG(const uint32_t, 1);
  uint32_t* received = COTENANT_ARG(uint32_t, 2);
  cotenant_a3_state* const state = COTENANT_ARG(cotenant_a3_state, 3);
  const uint32_t* const indices = COTENANT_ARG(const uint32_t, 4);
  const uint32_t register_count = indices[0];
  uint32_t* const kept = (uint32_t*)(state + 1);
  const size_t words = COTENANT_COUNT(3) - sizeof *state / 4 - register_count;

  uint32_t* places[COTENANT_COUNT(4)];
  for (size_t i = 1; i < COTENANT_COUNT(4); ++i) {
    places[i - 1] = indices[i] < register_count ? registers + indices[i]
                                                : memory + (indices[i] - register_count);
  }
  if ((plan->flags & COTENANT_A3_RESET) != 0) {
    memset(kept, 0, 4 * register_count);
    state->values = 0;
  }
  memcpy(registers, kept, 4 * register_count);
  memcpy(memory, kept + register_count, 4 * words);

  for (uint32_t round = 0; round < plan->rounds; ++round) {
    const uint32_t block = round == 0 ? plan->first_words : plan->later_words;
    memcpy(memory + (round == 0 ? plan->first_offset : plan->later_offset), sent, 4 * block);
    sent += block;
    state->values += block;

    const uint64_t started = cycles_now();
    cotenant_a3_enter(places, state->values);
    state->cycles = (uint32_t)(cycles_now() - started + 1);

    memcpy(received, memory + words - plan->received_words, 4 * plan->received_words);
    received += plan->received_words;
    if (plan->received_words > 0) state->values = 0;
  }

  memcpy(kept, registers, 4 * register_count);
  memcpy(kept + register_count, memory, 4 * words);
}

COTENANT_KERNEL(COTENANT_A3_NAME, COTENANT_A3_PARAMETERS ", const u32 places[]") {
  if (room == NULL && !make_room()) COTENANT_FAIL(12); /* ENOMEM */
  /* The same thread on another stack, so that the worker still knows whose crash it is. */
  ucontext_t ours;
  ucontext_t theirs;
  getcontext(&theirs);
  theirs.uc_stack.ss_sp = stack;
  theirs.uc_stack.ss_size = STACK_BYTES;
  theirs.uc_link = &ours;
  makecontext(&theirs, run_rounds, 0);
  job = group;
  swapcontext(&ours, &theirs);
}
