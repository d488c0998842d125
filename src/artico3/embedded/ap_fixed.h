// Stands in for the HLS tools' fixed-point numbers, up to 64 bits. Expressions are worked out as
// `long double`, and rounded and cut to a variable's format when they are stored.
#ifndef COTENANT_ARTICO3_AP_FIXED_H
#define COTENANT_ARTICO3_AP_FIXED_H

#include "ap_int.h"

enum ap_q_mode {
  AP_RND,
  AP_RND_ZERO,
  AP_RND_MIN_INF,
  AP_RND_INF,
  AP_RND_CONV,
  AP_TRN,
  AP_TRN_ZERO
};
enum ap_o_mode { AP_SAT, AP_SAT_ZERO, AP_SAT_SYM, AP_WRAP };

namespace cotenant_hls {

inline long double rounded(long double value, ap_q_mode mode) {
  const long double below = __builtin_floorl(value);
  if (mode == AP_TRN) return below;
  if (mode == AP_TRN_ZERO) return __builtin_truncl(value);
  if (value - below != 0.5L) return __builtin_roundl(value);
  const bool rises = mode == AP_RND || (mode == AP_RND_ZERO && value < 0) ||
                     (mode == AP_RND_INF && value > 0) ||
                     (mode == AP_RND_CONV && __builtin_fmodl(below, 2) != 0);
  return below + rises;
}

template <int Width, int Whole, bool Signed, ap_q_mode Rounding, ap_o_mode Overflow>
class Fixed : public Word<Width, Signed> {
  static_assert(Width > 64 || Width <= __LDBL_MANT_DIG__,
                "on 32-bit ARM, ap_fixed has at most 53 bits; use a narrower type or ap_int");

 public:
  Fixed() = default;
  template <typename Other, typename = decltype(1.0L * *static_cast<const Other*>(nullptr))>
  Fixed(const Other& other) {
    const long double steps = limited(rounded(__builtin_ldexpl(other, Width - Whole), Rounding));
    const Bits size = Bits(__builtin_fmodl(__builtin_fabsl(steps), __builtin_ldexpl(1, 64)));
    this->set_bits(steps < 0 ? -size : size);
  }

  operator long double() const {
    const Bits steps = this->extended(this->V);
    return __builtin_ldexpl(Signed ? 1.0L * static_cast<long long>(steps) : steps, Whole - Width);
  }
  double to_double() const { return *this; }
  float to_float() const { return *this; }
  int to_int() const { return static_cast<long long>(*this); }
  unsigned to_uint() const { return to_int(); }

  // These keep the format, and drop what falls out of it.
  template <typename Count>
  Fixed operator<<(const Count& count) const {
    Fixed shifted;
    shifted.set_bits((Integer<Width, Signed>(this->bits()) << count).bits());
    return shifted;
  }
  template <typename Count>
  Fixed operator>>(const Count& count) const {
    return *this << -static_cast<long long>(count);
  }

  Fixed& operator++() { return *this += 1; }
  Fixed& operator--() { return *this -= 1; }
  COTENANT_HLS_ASSIGNMENT(+)
  COTENANT_HLS_ASSIGNMENT(-)
  COTENANT_HLS_ASSIGNMENT(*)
  COTENANT_HLS_ASSIGNMENT(/)
  COTENANT_HLS_ASSIGNMENT(<<)
  COTENANT_HLS_ASSIGNMENT(>>)

 private:
  static long double limited(long double steps) {
    const long double most = low_bits(Width - Signed);
    const long double least = !Signed ? 0 : Overflow == AP_SAT_SYM ? -most : -most - 1;
    if (Overflow == AP_WRAP || (steps >= least && steps <= most)) return steps;
    return Overflow == AP_SAT_ZERO ? 0 : steps < least ? least : most;
  }
};

}  // namespace cotenant_hls

template <int Width, int Whole, ap_q_mode Rounding = AP_TRN, ap_o_mode Overflow = AP_WRAP>
using ap_fixed = cotenant_hls::Fixed<Width, Whole, true, Rounding, Overflow>;
template <int Width, int Whole, ap_q_mode Rounding = AP_TRN, ap_o_mode Overflow = AP_WRAP>
using ap_ufixed = cotenant_hls::Fixed<Width, Whole, false, Rounding, Overflow>;

#endif
