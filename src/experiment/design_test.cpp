#include "experiment/design.hpp"

#include <gtest/gtest.h>

namespace ct::experiment {
namespace {

using Texts = std::vector<std::string>;

Axis axis(std::string_view text) { return parse_axis(text).value(); }

TEST(Axis, RangesReachTheirEndsExactly) {
  EXPECT_EQ(axis("slots=1:3,8").values, (Texts{"1", "2", "3", "8"}));
  EXPECT_EQ(axis("a=-0.3:0.1:0.1").values, (Texts{"-0.3", "-0.2", "-0.1", "0", "0.1"}));
  EXPECT_EQ(axis("a=8:1:-3").values, (Texts{"8", "5", "2"}));
  EXPECT_EQ(axis(" a = x , y ").values, (Texts{"x", "y"}));
}

TEST(Axis, RefusesWhatIsNoSweep) {
  for (const char* text : {"", "a", "a=", "=1", "a=1:2:0", "a=2:1", "a=1:x", "a=1:2:1:4", "a=1:inf",
                           "a=1,1", "a=1:3,2", "a=0:1e300:1e-300"}) {
    EXPECT_FALSE(parse_axis(text)) << text;
  }
}

TEST(Design, RepeatsAPolicyOnlyForItsOwnSettings) {
  const Design design = expand({.policies = {"crow:fitness=printed", "serial"},
                                .reference = 1,
                                .axes = {axis("crow.alpha=0,1"), axis("slots=2,4")},
                                .first_seed = 7,
                                .seeds = 2})
                            .value();
  ASSERT_EQ(design.runs(), 12);
  EXPECT_EQ(design.scenarios.size(), 2);
  EXPECT_EQ(design.variant_of(9).spec, "crow:fitness=printed:alpha=1");
  EXPECT_EQ(design.label(design.variant_of(9)), "crow:fitness=printed, alpha=1, slots=4");
  EXPECT_EQ(design.seed_of(9), 8);
  EXPECT_EQ(design.label(design.variants[design.variant_of(9).reference]), "serial, slots=4");
}

TEST(Design, RefusesTooManyRunsAndIdleAxes) {
  const auto expands = [](std::vector<Axis> axes, std::size_t seeds) {
    return expand({.policies = {"serial"}, .axes = std::move(axes), .seeds = seeds}).has_value();
  };
  EXPECT_TRUE(expands({axis("a=1,2")}, kMaxRuns / 2));
  EXPECT_FALSE(expands({axis("a=1,2")}, kMaxRuns / 2 + 1));
  EXPECT_FALSE(expands({axis("a=1:9999"), axis("b=1:9999"), axis("c=1:9999")}, 1));
  EXPECT_FALSE(expands({axis("crow.alpha=0,1")}, 1));
  EXPECT_FALSE(expands({axis("a=1"), axis("a=2")}, 1));
}

}  // namespace
}  // namespace ct::experiment
