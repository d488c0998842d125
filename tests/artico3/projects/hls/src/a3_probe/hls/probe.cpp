#include "artico3.h"

// Its constants are not in alphabetical order, and it cannot take zeros.
A3_KERNEL(a3const_t second, a3const_t first, a3in_t divisor, a3out_t out) {
  volatile a3data_t large[4 << 20];  // twice a thread's usual stack
  large[divisor[0]] = second[0];
  out[0] = large[divisor[0]];
  out[1] = first[0];
  out[2] = 1000 / divisor[0];
  out[3] = second[divisor[0] - 1];
  out[20000] = second[-20000];
}
