#include "artico3.h"

// Reads and writes all that a slot keeps. tests/artico3/model.cpp has the same by bank number.
A3_KERNEL(a3out_t a, a3reg_t total, a3in_t port2, a3const_t z, a3inout_t NL, a3in_t port10,
          a3reg_t bias) {
  static a3data_t runs = 0;
  for (int i = 0; i < 7; ++i) {
    const a3data_t mixed = 3 * z[i] + 5 * port10[i] + 7 * port2[i] + 11 * NL[i] + *bias + values;
    port2[i] = mixed;
    NL[i] = ~mixed;
    a[i] += mixed + runs;
    *total += mixed;
  }
  ++runs;
}
