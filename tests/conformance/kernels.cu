// The suite's kernels. They are built as a shared object, and compiled as CUDA and OpenCL C while
// it runs.
#include <cotenant/kernel.h>

COTENANT_KERNEL(twice, "in u32 x[n<=1000], out u32 y[n]") {
  COTENANT_GLOBAL const uint32_t* x = COTENANT_ARG(const uint32_t, 0);
  COTENANT_GLOBAL uint32_t* y = COTENANT_ARG(uint32_t, 1);
  COTENANT_FOR_EACH(i, COTENANT_COUNT(0)) {
    y[i] = 2 * x[i];
  }
}

// Every kind of argument that a caller passes, over several blocks to a group.
COTENANT_KERNEL_GRID(blend, 3, 64,
                     "const u32 scale, const u32 table[], in u32 x[n], inout u32 sum[n], "
                     "out u32 before[n]") {
  const uint32_t scale = *COTENANT_ARG(const uint32_t, 0);
  COTENANT_GLOBAL const uint32_t* table = COTENANT_ARG(const uint32_t, 1);
  COTENANT_GLOBAL const uint32_t* x = COTENANT_ARG(const uint32_t, 2);
  COTENANT_GLOBAL uint32_t* sum = COTENANT_ARG(uint32_t, 3);
  COTENANT_FOR_EACH(i, COTENANT_COUNT(2)) {
    COTENANT_ARG(uint32_t, 4)[i] = sum[i];
    sum[i] += scale * table[x[i] % COTENANT_COUNT(1)];
  }
}

// Slices that begin and end anywhere.
COTENANT_KERNEL(increment, "in u8 x[n<=7], out u8 y[n]") {
  COTENANT_FOR_EACH(i, COTENANT_COUNT(0)) {
    COTENANT_ARG(uint8_t, 1)[i] = COTENANT_ARG(const uint8_t, 0)[i] + 1;
  }
}

COTENANT_KERNEL_GRID(locate, 1, 1, "out u64 place[2]") {
  COTENANT_ARG(uint64_t, 0)[0] = group->index;
  COTENANT_ARG(uint64_t, 0)[1] = group->groups;
}

// Writes nothing, so whatever comes back was lying in its slice.
COTENANT_KERNEL(idle, "out u32 y[n<=1000]") {}

// Reports how many setups and groups its scratch has seen, and what else lies there.
COTENANT_SETUP(tally) { ++COTENANT_ARG(uint32_t, 1)[0]; }

COTENANT_KERNEL_GRID(tally, 1, 1, "out u32 seen[3], scratch u32 setups, scratch u32 counts[4096]") {
  COTENANT_GLOBAL uint32_t* seen = COTENANT_ARG(uint32_t, 0);
  COTENANT_GLOBAL uint32_t* counts = COTENANT_ARG(uint32_t, 2);
  seen[0] = *COTENANT_ARG(const uint32_t, 1);
  seen[1] = ++counts[0];
  seen[2] = 0;
  for (uint64_t i = 1; i < COTENANT_COUNT(2); ++i) seen[2] |= counts[i];
}

// Reads what its setup left in scratch_up, then spoils it.
COTENANT_SETUP(relay) { *COTENANT_ARG(uint32_t, 1) = 41; }

COTENANT_KERNEL_GRID(relay, 1, 1, "out u32 seen, scratch_up u32 up, scratch_down u32 down") {
  *COTENANT_ARG(uint32_t, 0) = *COTENANT_ARG(uint32_t, 2) = (*COTENANT_ARG(uint32_t, 1))++;
}

COTENANT_SETUP(unready) { COTENANT_FAIL(17); }

COTENANT_KERNEL_GRID(unready, 1, 1, "scratch u32 unused") {}

COTENANT_KERNEL(refuse, "in i32 code") {
  const int32_t code = *COTENANT_ARG(const int32_t, 0);
  if (code != 0) COTENANT_FAIL(code);
}

// Changes its arguments, then faults the GPU.
COTENANT_KERNEL_GRID(trespass, 1, 1, "inout u32 few, inout u32 many[8192]") {
  ++*COTENANT_ARG(uint32_t, 0);
  ++*COTENANT_ARG(uint32_t, 1);
#ifdef __CUDACC__
  *reinterpret_cast<volatile uint32_t*>(COTENANT_COUNT(0) * 8) = 1;
#else
  COTENANT_FAIL(-700);  // the fake driver's signal
#endif
}

#ifdef __CUDACC__
// Marks the SMs that its blocks ran on. Each lingers so that they spread over all they may use.
COTENANT_KERNEL_GRID(survey, 2048, 256, "out u8 used[1024]") {
  uint32_t sm;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  COTENANT_ARG(uint8_t, 0)[sm] = 1;
  for (const long long start = clock64(); clock64() - start < 20000;) {
  }
}
#endif
