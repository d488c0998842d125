#include <cstdio>

#include "artico3.h"

int main() {
  artico3_init();
  artico3_kernel_create("numbers", 16384, 2, 4);
  artico3_load("numbers", 0, 0, 0, 0);
  *static_cast<int*>(artico3_alloc(4, "numbers", "in", A3_P_I)) = 0x1C6;
  const int* out = static_cast<int*>(artico3_alloc(48, "numbers", "out", A3_P_O));
  artico3_kernel_execute("numbers", 1, 1);
  artico3_kernel_wait("numbers");
  for (int i = 0; i < 12; ++i) std::printf("%d ", out[i]);
  return artico3_exit();
}
