/* A cotenant kernel. The same text builds as C or C++ for CPUs, as CUDA, and as OpenCL C.
 *
 *   cotenant kernel add THIS_FILE
 *   cotenant kernel test twice
 *   cotenant call twice --in x=x.npy --out y=y.npy
 */
#include <cotenant/kernel.h>

/* x may have any length. It is dealt out to groups of up to 4096 elements, and y likewise.
 * Other forms: `in f64 m[8][8]` (one for each group), `inout i32 v[n]`, `const f32 gain`. */
COTENANT_KERNEL(twice, "in f32 x[n<=4096], out f32 y[n]") {
  COTENANT_GLOBAL const float* x = COTENANT_ARG(const float, 0);
  COTENANT_GLOBAL float* y = COTENANT_ARG(float, 1);
  COTENANT_FOR_EACH(i, COTENANT_COUNT(0)) {
    y[i] = 2 * x[i];
  }
}
