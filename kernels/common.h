// What several built-in kernels need beyond the kernel ABI.
//
// The CUDA variants are compiled as one source, so every name outside a body must be unique.
#pragma once

#include <cotenant/kernel.h>

// Codes for COTENANT_FAIL.
enum BuiltinFailure : uint8_t {
  kBadIndex = 1,  // names a node, atom or column that does not exist
  kBadRange = 2,  // ends before it begins, or after its array
  kTooLong = 3,
  kBadShape = 4,  // the sizes of the arguments do not agree
};

// Names the vectorised routine that a CPU takes, and the function that a GPU does.
#ifdef __CUDACC__
#define CPU_OR_GPU(routine, function) function
#else
#define CPU_OR_GPU(routine, function) ct::simd::routines().routine
#endif

// Chris Wellons's lowbias32, a bijection.
COTENANT_FUNCTION constexpr uint32_t mix_bits(uint32_t value) {
  value = (value ^ (value >> 16U)) * 0x7feb352dU;
  value = (value ^ (value >> 15U)) * 0x846ca68bU;
  return value ^ (value >> 16U);
}

// Adds as one step among all threads, and returns the value before.
COTENANT_FUNCTION uint32_t fetch_add(uint32_t* counter, uint32_t amount) {
#ifdef __CUDACC__
  return atomicAdd(counter, amount);
#else
  const uint32_t before = *counter;
  *counter = before + amount;
  return before;
#endif
}
