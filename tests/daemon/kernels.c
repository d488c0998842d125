/* Kernels that let a test watch and steer what a worker does. */
#define _GNU_SOURCE /* NOLINT: the C library's own switch */
#include <cotenant/kernel.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/daemon/kernels.h"

/* Running a group twice, or not at all, shows. */
COTENANT_KERNEL(add, "const u32 amount, inout u32 values[n<=8]") {
  uint32_t* values = COTENANT_ARG(uint32_t, 1);
  COTENANT_FOR_EACH(i, COTENANT_COUNT(1)) {
    values[i] += *COTENANT_ARG(const uint32_t, 0);
  }
}

COTENANT_KERNEL(slow_count, "const u32 micros, inout u32 count") {
  usleep(*COTENANT_ARG(const uint32_t, 0));
  ++*COTENANT_ARG(uint32_t, 1);
}

COTENANT_KERNEL(count_calls, "out u32 calls") {
  static uint32_t calls;
  *COTENANT_ARG(uint32_t, 0) = ++calls;
}

/* Its output is then whatever the slot had there before. */
COTENANT_KERNEL(writes_nothing, "out i32 values[n<=8]") { (void)group; }

COTENANT_KERNEL(whereabouts, "out i32 facts[4]") {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  int32_t* facts = COTENANT_ARG(int32_t, 0);
  facts[kCpu] = sched_getcpu();
  facts[kCpusAllowed] = CPU_COUNT(&allowed);
  facts[kPid] = getpid();
  facts[kUid] = (int32_t)getuid();
}

/* Says which process has entered, and stays while `gate[0]` is not 0. The client's writes show at
 * once, since a CPU kernel works on its memory in place. */
static void wait_at(const cotenant_group* group) {
  __atomic_store_n(COTENANT_ARG(int32_t, 1), getpid(), __ATOMIC_SEQ_CST);
  while (__atomic_load_n(COTENANT_ARG(int32_t, 0), __ATOMIC_SEQ_CST) != 0) usleep(200);
}

COTENANT_KERNEL(gated, "const i32 gate, out i32 entered") { wait_at(group); }
/* Stands for a C++ kernel's statics, which an exit() elsewhere must not destroy under it. */
static volatile int torn_down;
static void tear_down(void) { torn_down = 1; }

COTENANT_KERNEL(gated_in_place, "const i32 gate, inout i32 entered") {
  if (*COTENANT_ARG(const int32_t, 0) != 0) atexit(tear_down);
  wait_at(group);
  if (torn_down) COTENANT_FAIL(1);
}

/* Goes on, a short group at a time, until the gate is 0. */
COTENANT_KERNEL(busy, "const i32 gate") {
  if (__atomic_load_n(COTENANT_ARG(int32_t, 0), __ATOMIC_SEQ_CST) != 0) usleep(300);
}

static uint64_t descend(uint64_t depth) { /* NOLINT(misc-no-recursion) */
  volatile char frame[512] = {1};
  return depth == 0 ? 0 : descend(depth - 1) + (uint64_t)frame[0];
}

static void* trap(void* unused) {
  (void)unused;
  __builtin_trap();
}

/* On the fake GPU, kRefuse with the code -700 is a fault of the card. */
COTENANT_KERNEL(misbehave, "in i32 how, const i32 code, out i32 done") {
  pthread_t thread;
  switch (*COTENANT_ARG(const int32_t, 0)) {
    case kWildWrite:
      *(volatile int32_t*)(uintptr_t)(4096 + group->index * 4) = 1;
      break;
    case kAbort:
      abort();
    case kExit:
      exit(0);
    case kQuickExit:
      _exit(7);
    case kOverflowStack:
      descend(UINT64_MAX - group->index);
      break;
    case kCrashInOwnThread:
      pthread_create(&thread, NULL, trap, NULL);
      pthread_join(thread, NULL);
      break;
    case kRefuse:
      COTENANT_FAIL(*COTENANT_ARG(const int32_t, 1));
    default:
      break;
  }
  *COTENANT_ARG(int32_t, 2) = 1;
}

/* Each slot's thread has a number, by the order in which they first ask. */
static uint32_t number_of_slot(void) {
  static uint32_t asked;
  static __thread uint32_t number;
  if (number == 0) number = __atomic_add_fetch(&asked, 1, __ATOMIC_SEQ_CST);
  return number;
}

/* Adds `x` to `sum`, and copies its even elements. The first `faulty` slots to run it misbehave,
 * each in a way of its own, in every third group from the third on. */
COTENANT_KERNEL(
    flaky, "const i32 how, const u32 faulty, in u32 x[n<=7], inout u32 sum[n], out u32 even[n]") {
  const uint32_t* x = COTENANT_ARG(const uint32_t, 2);
  uint32_t* sum = COTENANT_ARG(uint32_t, 3);
  COTENANT_FOR_EACH(i, COTENANT_COUNT(2)) {
    sum[i] += x[i];
    if (x[i] % 2 == 0) COTENANT_ARG(uint32_t, 4)[i] = x[i];
  }
  if (number_of_slot() > *COTENANT_ARG(const uint32_t, 1) || group->index % 3 != 2) return;
  switch (*COTENANT_ARG(const int32_t, 0)) {
    case kMiscount:
      sum[0] += number_of_slot() << 24U;
      break;
    case kAbort:
      abort();
    case kRefuse:
      COTENANT_FAIL(5);
    case kStall:
      while (1) pause();
    default:
      break;
  }
}

COTENANT_KERNEL(mark_last, "out i32 values[]") {
  COTENANT_ARG(int32_t, 0)[COTENANT_COUNT(0) - 1] = 1;
}
