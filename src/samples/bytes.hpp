// Between typed values and the bytes of a sample.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "samples/samples.hpp"

namespace ct::samples {

template <typename T>
Bytes to_bytes(const std::vector<T>& values) {
  const std::span<const std::byte> bytes = std::as_bytes(std::span(values));
  return {bytes.begin(), bytes.end()};
}

template <typename T>
Bytes scalar_bytes(T value) {
  return to_bytes(std::vector<T>{value});
}

// `bytes` need not be aligned.
template <typename T>
std::vector<T> from_bytes(std::span<const std::byte> bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  const std::span<std::byte> target = std::as_writable_bytes(std::span(values));
  std::copy_n(bytes.begin(), target.size(), target.begin());
  return values;
}

}  // namespace ct::samples
