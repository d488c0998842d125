// Stands in for the HLS tools' mathematics, with the C library's. Last bits may differ.
#ifndef COTENANT_ARTICO3_HLS_MATH_H
#define COTENANT_ARTICO3_HLS_MATH_H

#include <math.h>
#include <stdlib.h>

#include "ap_fixed.h"

namespace hls {

#define COTENANT_HLS_MATH(name) \
  using ::name;                 \
  using ::name##f;
COTENANT_HLS_MATH(acos)
COTENANT_HLS_MATH(asin)
COTENANT_HLS_MATH(atan)
COTENANT_HLS_MATH(atan2)
COTENANT_HLS_MATH(ceil)
COTENANT_HLS_MATH(cos)
COTENANT_HLS_MATH(cosh)
COTENANT_HLS_MATH(erf)
COTENANT_HLS_MATH(exp)
COTENANT_HLS_MATH(exp2)
COTENANT_HLS_MATH(fabs)
COTENANT_HLS_MATH(floor)
COTENANT_HLS_MATH(fmax)
COTENANT_HLS_MATH(fmin)
COTENANT_HLS_MATH(fmod)
COTENANT_HLS_MATH(hypot)
COTENANT_HLS_MATH(log)
COTENANT_HLS_MATH(log10)
COTENANT_HLS_MATH(log2)
COTENANT_HLS_MATH(pow)
COTENANT_HLS_MATH(round)
COTENANT_HLS_MATH(sin)
COTENANT_HLS_MATH(sinh)
COTENANT_HLS_MATH(sqrt)
COTENANT_HLS_MATH(tan)
COTENANT_HLS_MATH(tanh)
COTENANT_HLS_MATH(trunc)

using ::abs;
using std::isinf;
using std::isnan;

inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline float rsqrt(float x) { return rsqrtf(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }

}  // namespace hls

#endif
