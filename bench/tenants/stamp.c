/* Says when it really began on its slot. */
#include <cotenant/kernel.h>
#include <time.h>

COTENANT_KERNEL(stamp, "out i64 began_ns") {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  *COTENANT_ARG(int64_t, 0) = (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}
