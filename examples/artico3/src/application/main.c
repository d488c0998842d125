/* cotenant artico3 run examples/artico3 -- [SLOTS] */
#include <stdio.h>

#include "artico3.h"

enum { BANK_WORDS = 1024, ROUNDS = 100, WORDS = ROUNDS * BANK_WORDS, MAX_SLOTS = 16 };

int main(int argc, char** argv) {
  const int slots = argc > 1 ? atoi(argv[1]) : 4;
  a3data_t factors[MAX_SLOTS];
  if (artico3_init() != 0 || artico3_kernel_create("saxpy", 8192, 2, 1) != 0) return 1;
  for (int slot = 0; slot < slots; ++slot) {
    if (artico3_load("saxpy", slot, 0, 0, 0) != 0) return 1;
    factors[slot] = ftoa3(2);
  }

  float* x = artico3_alloc(WORDS * sizeof *x, "saxpy", "x", A3_P_I);
  float* y = artico3_alloc(WORDS * sizeof *y, "saxpy", "y", A3_P_IO);
  if (x == NULL || y == NULL) return 1;
  for (int i = 0; i < WORDS; ++i) {
    x[i] = i;
    y[i] = 1;
  }

  artico3_kernel_wcfg("saxpy", 0, factors);
  artico3_kernel_execute("saxpy", WORDS, BANK_WORDS);
  artico3_kernel_wait("saxpy");

  int wrong = 0;
  for (int i = 0; i < WORDS; ++i) wrong += y[i] != 2.0f * i + 1;
  printf("%d rounds on %d slots: %d wrong words\n", ROUNDS, slots, wrong);

  artico3_free("saxpy", "x");
  artico3_free("saxpy", "y");
  artico3_kernel_release("saxpy");
  artico3_exit();
  return wrong != 0;
}
