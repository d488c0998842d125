// Stands in for the HLS tools' integers, up to 64 bits. Expressions are worked out in 64 bits, and
// cut to a variable's width when they are stored.
#ifndef COTENANT_ARTICO3_AP_INT_H
#define COTENANT_ARTICO3_AP_INT_H

namespace cotenant_hls {

typedef unsigned long long Bits;

constexpr Bits low_bits(int count) { return count >= 64 ? ~Bits(0) : (Bits(1) << count) - 1; }

// The smallest type that has so many bits, so that pointer casts find the size that they expect.
template <int Width, bool Fits8 = (Width <= 8), bool Fits16 = (Width <= 16),
          bool Fits32 = (Width <= 32)>
struct Storage {
  typedef Bits Type;
};
template <int Width>
struct Storage<Width, false, false, true> {
  typedef unsigned Type;
};
template <int Width>
struct Storage<Width, false, true, true> {
  typedef unsigned short Type;
};
template <int Width>
struct Storage<Width, true, true, true> {
  typedef unsigned char Type;
};

// Bits `high` to `low` of a variable; in reverse if `high` is the lower.
template <typename Word>
class Range {
 public:
  Range(Word& word, int high, int low) : word_(word), high_(high), low_(low) {}

  operator Bits() const { return ordered(word_.bits() >> first() & low_bits(length())); }
  Range& operator=(const Range& other) { return *this = Bits(other); }
  Range& operator=(Bits value) {
    const Bits mask = low_bits(length()) << first();
    word_.set_bits((word_.bits() & ~mask) | (ordered(value) << first() & mask));
    return *this;
  }

  int length() const { return high_ + low_ - 2 * first() + 1; }
  int to_int() const { return Bits(*this); }
  unsigned to_uint() const { return Bits(*this); }
  Bits to_uint64() const { return *this; }

  // The real one joins bits, which C++'s own would silently not.
  template <typename Other>
  void operator,(const Other&) const = delete;

 private:
  int first() const { return high_ < low_ ? high_ : low_; }
  Bits ordered(Bits value) const {
    if (high_ >= low_) return value;
    Bits reversed = 0;
    for (int i = 0; i < length(); ++i) reversed = reversed << 1 | (value >> i & 1);
    return reversed;
  }

  Word& word_;
  int high_;
  int low_;
};

// What integers and fixed-point numbers share.
template <int Width, bool Signed>
class Word {
  static_assert(Width >= 1 && Width <= 64,
                "cotenant's stand-ins for ap_int.h and ap_fixed.h have up to 64 bits; put the real "
                "headers in a folder of $CPLUS_INCLUDE_PATH");

 public:
  static const int width = Width;

  Bits bits() const { return V & low_bits(Width); }
  void set_bits(Bits value) { V = extended(value); }

  Range<Word> range(int high = Width - 1, int low = 0) { return {*this, high, low}; }
  Range<const Word> range(int high = Width - 1, int low = 0) const { return {*this, high, low}; }
  Range<Word> operator()(int high, int low) { return range(high, low); }
  Range<const Word> operator()(int high, int low) const { return range(high, low); }
  Range<Word> operator[](int index) { return range(index, index); }
  Range<const Word> operator[](int index) const { return range(index, index); }
  Range<Word> bit(int index) { return range(index, index); }
  bool test(int index) const { return range(index, index); }
  bool get_bit(int index) const { return test(index); }
  void set(int index, bool value = true) { range(index, index) = value; }
  void set_bit(int index, bool value) { set(index, value); }
  void clear(int index) { set(index, false); }
  int length() const { return Width; }

  typename Storage<Width>::Type V;

 protected:
  static Bits extended(Bits value) {
    const bool is_negative = Signed && (value >> (Width - 1) & 1) != 0;
    return is_negative ? value | ~low_bits(Width) : value & low_bits(Width);
  }
};

template <bool NeedsEveryBit>
struct Arithmetic {
  typedef long long Type;
};
template <>
struct Arithmetic<true> {
  typedef Bits Type;
};

#define COTENANT_HLS_ASSIGNMENT(sign)          \
  template <typename Other>                    \
  auto& operator sign##=(const Other& other) { \
    return *this = *this sign other;           \
  }

template <int Width, bool Signed>
class Integer : public Word<Width, Signed> {
  typedef typename Arithmetic<Width == 64 && !Signed>::Type Value;

 public:
  Integer() = default;
  template <typename Other, typename = decltype(Value(*static_cast<const Other*>(nullptr) * 1))>
  Integer(const Other& other) {
    this->set_bits(Value(other));
  }

  operator Value() const { return Value(this->extended(this->V)); }
  int to_int() const { return Value(*this); }
  unsigned to_uint() const { return Value(*this); }
  long long to_int64() const { return Value(*this); }
  Bits to_uint64() const { return Value(*this); }
  double to_double() const { return Value(*this); }
  bool to_bool() const { return this->bits() != 0; }

  bool and_reduce() const { return this->bits() == low_bits(Width); }
  bool or_reduce() const { return to_bool(); }
  bool xor_reduce() const { return __builtin_parityll(this->bits()); }

  // These three keep the width.
  Integer operator~() const { return ~this->bits(); }
  template <typename Count>
  Integer operator<<(const Count& count) const {
    return shifted(static_cast<long long>(count));
  }
  template <typename Count>
  Integer operator>>(const Count& count) const {
    return shifted(-static_cast<long long>(count));
  }

  Integer& operator++() { return *this += 1; }
  Integer& operator--() { return *this -= 1; }
  Integer operator++(int) { return ++*this - 1; }
  Integer operator--(int) { return --*this + 1; }
  COTENANT_HLS_ASSIGNMENT(+)
  COTENANT_HLS_ASSIGNMENT(-)
  COTENANT_HLS_ASSIGNMENT(*)
  COTENANT_HLS_ASSIGNMENT(/)
  COTENANT_HLS_ASSIGNMENT(%)
  COTENANT_HLS_ASSIGNMENT(&)
  COTENANT_HLS_ASSIGNMENT(|)
  COTENANT_HLS_ASSIGNMENT(^)
  COTENANT_HLS_ASSIGNMENT(<<)
  COTENANT_HLS_ASSIGNMENT(>>)

  template <int OtherWidth, bool OtherSigned>
  Integer<Width + OtherWidth, false> concat(const Integer<OtherWidth, OtherSigned>& low) const {
    return this->bits() << OtherWidth | low.bits();
  }

 private:
  Integer shifted(long long left) const {
    if (left >= 0) return left >= 64 ? 0 : this->bits() << left;
    return left > -64 ? Value(*this) >> -left : Value(*this) >> 63 >> 1;
  }
};

// Made only when it is used, so that `for (i = a, j = b; ...)` may have any widths.
template <int HighWidth, bool HighSigned, int LowWidth, bool LowSigned>
struct Joined {
  const Integer<HighWidth, HighSigned> high;
  const Integer<LowWidth, LowSigned> low;

  operator Bits() const { return high.concat(low).bits(); }
  template <int Width, bool Signed>
  auto operator,(const Integer<Width, Signed>& next) const {
    return Joined<HighWidth + LowWidth, false, Width, Signed>{high.concat(low), next};
  }
};

template <int HighWidth, bool HighSigned, int LowWidth, bool LowSigned>
Joined<HighWidth, HighSigned, LowWidth, LowSigned> operator,(
    const Integer<HighWidth, HighSigned>& high, const Integer<LowWidth, LowSigned>& low) {
  return {high, low};
}

template <int Width, bool Signed, typename Whole>
void operator,(const Integer<Width, Signed>&, const Range<Whole>&) = delete;

}  // namespace cotenant_hls

template <int Width>
using ap_int = cotenant_hls::Integer<Width, true>;
template <int Width>
using ap_uint = cotenant_hls::Integer<Width, false>;

#endif
