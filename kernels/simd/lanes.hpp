// What several routines need. Like its neighbours, routines.cpp includes it for each instruction
// set.

// Calls `visit` with the number of each lane that is set.
template <typename D, typename Visit>
HWY_INLINE void for_each_lane(D d, hn::Mask<D> mask, const Visit& visit) {
  std::array<uint8_t, 8> bytes{};
  static_assert(hn::MaxLanes(D()) <= 8 * bytes.size());
  hn::StoreMaskBits(d, mask, bytes.data());
  for (auto bits = std::bit_cast<uint64_t>(bytes); bits != 0; bits &= bits - 1)
    visit(std::countr_zero(bits));
}

// Widths are fixed when the code is built, and none is over 64 bytes.
template <typename T>
using Widest = hn::CappedTag<T, 64 / sizeof(T)>;
template <typename T>
constexpr int32_t kLanes = static_cast<int32_t>(hn::MaxLanes(Widest<T>()));
