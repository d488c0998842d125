#include <stdio.h>

#include "artico3.h"

/* More slot numbers than the board has slots. */
int main(void) {
  enum { WORDS = 9 * 64 };
  artico3_init();
  artico3_kernel_create("negate", 512, 2, 0);
  for (int slot = 0; slot < 6; ++slot) artico3_load("negate", slot, 0, 0, 0);
  int* in = artico3_alloc(4 * WORDS, "negate", "in", A3_P_I);
  int* out = artico3_alloc(4 * WORDS, "negate", "out", A3_P_O);
  for (int i = 0; i < WORDS; ++i) in[i] = i + 1;
  artico3_kernel_execute("negate", WORDS, 64);
  artico3_kernel_wait("negate");
  int right = 0;
  for (int i = 0; i < WORDS; ++i) right += out[i] == -in[i];
  printf("%d right\n", right);
  artico3_exit();
}
