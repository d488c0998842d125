#include "sched/fair_share.hpp"

#include <gmock/gmock.h>

#include <vector>

namespace ct {
namespace {

void expect_shares(const std::vector<Claim>& claims, double slots, const std::vector<double>& due) {
  std::vector<double> shares(claims.size());
  fair_shares(claims, slots, shares);
  EXPECT_THAT(shares, testing::Pointwise(testing::DoubleNear(1e-6), due));
}

TEST(FairShares, FollowTheWeights) { expect_shares({{1, 0, 8}, {3, 0, 8}}, 8, {2, 6}); }

TEST(FairShares, WhatOneLeavesIsBorrowedByWeight) {
  expect_shares({{5, 4, 2}, {1, 0, 8}, {2, 0, 8}}, 8, {2, 2, 4});
  expect_shares({{1, 0, 2}, {1, 0, 3}}, 8, {2, 3});
}

TEST(FairShares, AGuaranteeIsAFloorAndNoBonus) {
  expect_shares({{1, 5, 8}, {3, 0, 8}}, 8, {5, 3});
  expect_shares({{1, 1, 8}, {1, 0, 8}}, 8, {4, 4});
}

TEST(FairShares, GuaranteesShrinkWithTheDevice) {
  expect_shares({{1, 6, 8}, {1, 2, 8}, {1, 0, 8}}, 4, {3, 1, 0});
}

}  // namespace
}  // namespace ct
