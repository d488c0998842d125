#include "artico3.h"

// y += a * x, over both banks' worth of `values`.
A3_KERNEL(a3reg_t a, a3in_t x, a3inout_t y) {
  a3reg_init(a);
  for (a3data_t i = 0; i < values / 2; ++i) {
#pragma HLS PIPELINE
    y[i] = ftoa3(a3tof(*a) * a3tof(x[i]) + a3tof(y[i]));
  }
}
