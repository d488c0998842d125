// Prices European calls on Cox, Ross and Rubinstein's tree of 128 steps. An option is its spot,
// strike, years, rate and volatility.
#include <cotenant/kernel.h>

#if !defined(__CUDACC__) && !defined(__OPENCL_VERSION__)
#include <cmath>

#include "../simd/routines.hpp"
using std::exp;
using std::expm1;
using std::sqrt;
#endif

// Gives the strike, the lowest leaf, the growth from leaf to leaf, and the discounted chances of a
// step down and up. The factors are all near 1, so it works with their differences from that.
COTENANT_FUNCTION void binomial_prepare(COTENANT_GLOBAL const float* option, float* tree) {
  const float step = option[4] * sqrt(option[2] / 128);
  const float interest = expm1(option[3] * option[2] / 128);
  const float up = (interest - expm1(-step)) / (expm1(step) - expm1(-step));
  tree[0] = option[1];
  tree[1] = option[0] * exp(-128 * step);
  tree[2] = expm1(2 * step);
  tree[3] = (1 - up) / (1 + interest);
  tree[4] = up / (1 + interest);
}

// A fixed width keeps the nodes in registers, at the price of some that are no longer needed.
#define BINOMIAL_STEPS(width)                                      \
  _Pragma("unroll 1") for (uint32_t step = 0; step < 16; ++step) { \
    _Pragma("unroll") for (uint32_t j = 0; j < (width); ++j) {     \
      nodes[j] = tree[3] * nodes[j] + tree[4] * nodes[j + 1];      \
    }                                                              \
  }

COTENANT_KERNEL_GRID(binomial, 1, 128, "in f32 options[n<=128][5], out f32 prices[n]") {
  COTENANT_GLOBAL const float* options = COTENANT_ARG(const float, 0);
  COTENANT_GLOBAL float* prices = COTENANT_ARG(float, 1);
#if defined(__CUDACC__) || defined(__OPENCL_VERSION__)
  if (COTENANT_THREAD >= COTENANT_COUNT(1)) return;
  float tree[5];
  binomial_prepare(options + 5 * COTENANT_THREAD, tree);
  float nodes[129];
#pragma unroll
  for (uint32_t j = 0; j <= 128; ++j) {
    nodes[j] = tree[1] > tree[0] ? tree[1] - tree[0] : 0;
    tree[1] += tree[1] * tree[2];
  }
  BINOMIAL_STEPS(128)
  BINOMIAL_STEPS(112)
  BINOMIAL_STEPS(96)
  BINOMIAL_STEPS(80)
  BINOMIAL_STEPS(64)
  BINOMIAL_STEPS(48)
  BINOMIAL_STEPS(32)
  BINOMIAL_STEPS(16)
  prices[COTENANT_THREAD] = nodes[0];
#else
  ct::simd::Trees trees{};
  COTENANT_FOR_EACH(i, COTENANT_COUNT(1)) {
    float tree[5];
    binomial_prepare(options + 5 * i, tree);
    for (uint32_t k = 0; k < 5; ++k) trees.terms[k][i] = tree[k];
  }
  ct::simd::routines().binomial(trees, COTENANT_COUNT(1));
  __builtin_memcpy(prices, trees.prices, COTENANT_COUNT(1) * sizeof(float));
#endif
}
