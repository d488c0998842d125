#include "kernels/simd/routines.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

// Under a sanitizer, each further set would take minutes to build.
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define HWY_WANT_AVX3_DL
#define HWY_DISABLED_TARGETS HWY_SSSE3
#else
#define HWY_COMPILE_ONLY_STATIC
#endif

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/routines.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace ct::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#include "kernels/simd/lanes.hpp"
// The rest need that.
#include "kernels/simd/corners.hpp"
#include "kernels/simd/edges.hpp"
#include "kernels/simd/matching.hpp"
#include "kernels/simd/numeric.hpp"

Routines make_routines(const char* instruction_set) {
  return {instruction_set, blur,          gradient, ridges,   hysteresis, fast, brief,
          hamming,         count_inliers, sgemm,    binomial, fdtd,       spmv};
}

}  // namespace
}  // namespace ct::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ct::simd {
namespace {

// Highway's own dispatch would have every process load its library, which has no archive.
std::vector<Routines> find_supported() {
  std::vector<Routines> found;
#if HWY_TARGETS & HWY_SSE4
#define CT_HAS(feature) (__builtin_cpu_supports(feature) != 0)
  const bool has_sse4 = CT_HAS("sse4.2") && CT_HAS("pclmul") && CT_HAS("aes");
  const bool has_avx2 = has_sse4 && CT_HAS("avx2") && CT_HAS("bmi2") && CT_HAS("fma");
  const bool has_avx512 =
      has_avx2 && CT_HAS("avx512bw") && CT_HAS("avx512dq") && CT_HAS("avx512vl");
  if (has_avx512 && CT_HAS("avx512vpopcntdq") && CT_HAS("avx512vbmi2") && CT_HAS("avx512bitalg") &&
      CT_HAS("avx512vnni") && CT_HAS("vpclmulqdq")) {
    found.push_back(N_AVX3_DL::make_routines("AVX-512 with popcount"));
  }
  if (has_avx512) found.push_back(N_AVX3::make_routines("AVX-512"));
  if (has_avx2) found.push_back(N_AVX2::make_routines("AVX2"));
  if (has_sse4) found.push_back(N_SSE4::make_routines("SSE4"));
#undef CT_HAS
#endif
  found.push_back(HWY_NAMESPACE::make_routines("baseline"));
  return found;
}

const Routines*& routines_in_use() {
  static const Routines* in_use = supported_routines().front();
  return in_use;
}

}  // namespace

std::vector<const Routines*> supported_routines() {
  static const std::vector<Routines> all = find_supported();
  std::vector<const Routines*> pointers;
  pointers.reserve(all.size());
  for (const Routines& one : all) pointers.push_back(&one);
  return pointers;
}

const Routines& routines() { return *routines_in_use(); }

void choose_routines(const Routines& chosen) { routines_in_use() = &chosen; }

}  // namespace ct::simd
#endif
