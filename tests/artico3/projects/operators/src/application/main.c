#include <stdio.h>

#include "artico3.h"

static int expected(int operation, int x) {
  const int results[] = {
      x >> 2, x / 3, x % 5, (x % 5 + 5) % 5, (x % 5 - 5) % 5, abs(x), x > -7 ? x : -7, 7, 0, 1};
  return operation < 10 ? results[operation] : x;
}

int main(void) {
  enum { WORDS = 128 };
  artico3_init();
  artico3_kernel_create("operators", 1024, 2, 0);
  artico3_load("operators", 0, 0, 0, 0);
  int* in = artico3_alloc(4 * WORDS, "operators", "in", A3_P_I);
  int* out = artico3_alloc(4 * WORDS, "operators", "out", A3_P_O);
  for (int i = 0; i < WORDS; ++i) in[i] = i - 70;
  artico3_kernel_execute("operators", 1, 1);
  artico3_kernel_wait("operators");
  int wrong = 0;
  for (int i = 0; i < WORDS; ++i) wrong += out[i] != expected(i % 16, in[i]);
  printf("%d wrong\n", wrong);
  artico3_exit();
}
