#include "learn/automatic/dense.hpp"

#include <gtest/gtest.h>

#include <array>

#include "core/rng.hpp"

namespace ct::automatic {
namespace {

template <std::size_t Rows, std::size_t Inner, std::size_t Columns>
void expect_exact_products() {
  Rng rng(1);
  std::array<float, Rows * Inner> left{};
  std::array<float, Inner * Columns> right{};
  for (float& value : left) value = static_cast<float>(rng.uniform() - 0.5);
  for (float& value : right) value = static_cast<float>(rng.uniform() - 0.5);
  std::array<float, Rows * Columns> expected{};
  for (std::size_t i = 0; i < expected.size(); ++i) {
    for (std::size_t k = 0; k < Inner; ++k) {
      const float term = right[k * Columns + i % Columns] * left[i / Columns * Inner + k];
      expected[i] += term;
    }
  }

  std::array<float, Rows * Columns> out{};
  run_wide([&] { multiply<Rows, Inner, Columns>(left.data(), right.data(), out.data()); });
  EXPECT_EQ(out, expected);

  std::array<float, Rows * Inner> turned{};
  transpose<Rows, Inner>(left.data(), turned.data());
  out = {};
  multiply<Rows, Inner, Columns, true>(turned.data(), right.data(), out.data());
  EXPECT_EQ(out, expected);
}

TEST(Dense, EveryShapeGivesTheBitsOfAPlainLoop) {
  expect_exact_products<1, 28, 32>();
  expect_exact_products<16, 32, 16>();
  expect_exact_products<28, 16, 32>();
  expect_exact_products<16, 32, 24>();
}

}  // namespace
}  // namespace ct::automatic
