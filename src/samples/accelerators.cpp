#include "samples/accelerators.hpp"

#include "samples/bytes.hpp"

namespace ct::samples {
namespace {

std::vector<std::uint32_t> any_words(std::size_t count, Rng& rng) {
  std::vector<std::uint32_t> words(count);
  for (std::uint32_t& word : words) word = static_cast<std::uint32_t>(rng.next());
  return words;
}

Sample vadd_sample(Rng& rng) {
  const std::vector<std::uint32_t> a = any_words(1024, rng);
  const std::vector<std::uint32_t> b = any_words(a.size(), rng);
  std::vector<std::uint32_t> sum(a.size());
  std::ranges::transform(a, b, sum.begin(), std::plus{});
  return {to_bytes(a), to_bytes(b), to_bytes(sum)};
}

// As a sum of outer products.
Sample matmul_sample(Rng& rng) {
  constexpr std::size_t kOrder = 32;
  const std::vector<std::uint32_t> a = any_words(kOrder * kOrder, rng);
  const std::vector<std::uint32_t> b = any_words(a.size(), rng);
  std::vector<std::uint32_t> product(a.size());
  for (std::size_t k = 0; k < kOrder; ++k) {
    for (std::size_t row = 0; row < kOrder; ++row) {
      for (std::size_t column = 0; column < kOrder; ++column)
        product[row * kOrder + column] += a[row * kOrder + k] * b[k * kOrder + column];
    }
  }
  return {to_bytes(a), to_bytes(b), to_bytes(product)};
}

}  // namespace

std::span<const std::string_view> accelerator_kernels() {
  static constexpr std::string_view kNames[] = {"vadd", "matmul", "gaussian", "sobel"};
  return kNames;
}

std::optional<Sample> accelerator_sample(std::string_view kernel, Rng& rng) {
  if (kernel == "vadd") return vadd_sample(rng);
  if (kernel == "matmul") return matmul_sample(rng);
  return std::nullopt;
}

}  // namespace ct::samples
