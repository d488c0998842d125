// Compares a kernel's output with the right one.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "samples/samples.hpp"

namespace ct::samples {
namespace {

template <typename T>
bool agree(T expected, T actual) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isinf(expected)) return expected == actual;
    const double tolerance = std::is_same_v<T, float> ? 1e-4 : 1e-6;
    const double wanted = expected;
    return std::abs(wanted - actual) <= tolerance * std::max(1.0, std::abs(wanted));
  } else {
    return expected == actual;
  }
}

template <typename T>
std::optional<std::string> compare(std::span<const std::byte> expected,
                                   std::span<const std::byte> actual) {
  for (std::size_t at = 0; at < expected.size(); at += sizeof(T)) {
    T wanted;
    T found;
    std::memcpy(&wanted, &expected[at], sizeof(T));
    std::memcpy(&found, &actual[at], sizeof(T));
    if (!agree(wanted, found)) {
      return fmt::format("element {} is {}, expected {}", at / sizeof(T), found, wanted);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> find_mismatch(ElementType type, std::span<const std::byte> expected,
                                         std::span<const std::byte> actual) {
  if (expected.size() != actual.size()) {
    return fmt::format("it has {} bytes, expected {}", actual.size(), expected.size());
  }
  if (expected.size() % size_of(type) != 0) {
    return fmt::format("its {} bytes are no whole number of {}", actual.size(), name_of(type));
  }
  // In the order of ElementType.
  constexpr decltype(&compare<float>) kComparers[] = {
      compare<std::int8_t>,  compare<std::uint8_t>,  compare<std::int16_t>, compare<std::uint16_t>,
      compare<std::int32_t>, compare<std::uint32_t>, compare<std::int64_t>, compare<std::uint64_t>,
      compare<float>,        compare<double>};
  return kComparers[static_cast<std::size_t>(type)](expected, actual);
}

}  // namespace ct::samples
