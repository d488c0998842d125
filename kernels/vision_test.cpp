// What the vision and numeric kernels refuse, and the edges of what they take.
#include <gmock/gmock.h>

#include <set>

#include "kernels/simd/routines.hpp"
#include "tests/support/builtin_runner.hpp"

namespace ct {
namespace {

using samples::from_bytes;
using samples::to_bytes;
using Numbers = std::vector<std::uint32_t>;

TEST(InstructionSets, AllAgreeWithTheReferences) {
  for (const simd::Routines* routines : simd::supported_routines()) {
    simd::choose_routines(*routines);
    for (const std::string_view name : samples::application_kernels()) {
      for (std::uint64_t seed = 0; seed < 4; ++seed) {
        SCOPED_TRACE(fmt::format("{} with {}, seed {}", name, routines->instruction_set, seed));
        Runner(name).expect_right(sample_of(name, seed));
      }
    }
  }
  simd::choose_routines(*simd::supported_routines().front());
}

TEST(VisionKernels, RefuseWhatDoesNotFit) {
  for (const char* kernel : {"blur", "gradient", "ridges", "hysteresis", "tiles"}) {
    for (const std::uint32_t height : {0U, 52U, ~0U})
      EXPECT_EQ(status_with(kernel, 0, 0, height), kBadShape) << kernel;
  }
  EXPECT_EQ(status_with("ridges", 1, 0, 501), kBadRange);
  for (const std::uint32_t corner : {15U << 8U | 40U, 40U << 8U | 80U, 1U << 16U})
    EXPECT_EQ(status_with("brief", 1, 31, corner), kBadIndex);
  EXPECT_EQ(status_with("spmv", 2, 4095, 4000), kBadIndex);
  EXPECT_EQ(status_with("spmv", 2, 4095, 3999), 0);
  Sample few = sample_of("homography");
  few[0].resize(3 * sizeof(float[4]));
  EXPECT_EQ(Runner("homography").run(few), kBadShape);
}

TEST(Hamming, TellsTheGreatestDistanceAndMapsOfOneOrNone) {
  for (const simd::Routines* routines : simd::supported_routines()) {
    const auto nearest = [&](const Numbers& map) {
      Numbers row(3);
      routines->hamming(map.data(), map.size() / 8, Numbers(8, ~0U).data(), 1, row.data());
      return row;
    };
    Numbers map(24, 0);
    EXPECT_EQ(nearest(map), (Numbers{0, 256, 256})) << routines->instruction_set;
    map.back() = 1;
    EXPECT_EQ(nearest(map), (Numbers{2, 255, 256})) << routines->instruction_set;
    EXPECT_EQ(nearest(Numbers(8, ~0U)), (Numbers{0, 0, kNoMatch}));
    EXPECT_EQ(nearest({}), Numbers(3, kNoMatch));
  }
}

TEST(Brief, HasNoIdleOrRepeatedTest) {
  std::set<std::set<std::int32_t>> tests;
  for (std::uint32_t test = 0; test < kDescriptorBits; ++test) {
    EXPECT_NE(brief_offset(2 * test), brief_offset(2 * test + 1));
    tests.insert({brief_offset(2 * test), brief_offset(2 * test + 1)});
  }
  EXPECT_EQ(tests.size(), 256U);
}

TEST(Homography, FindsAPerspectiveAmongAsManyWrongPairs) {
  const std::array truth{0.8, -0.3, 220.0, 0.3, 1.0, -70.0, 3e-4, -1e-4, 1.0};
  Rng rng(1);
  std::vector<float> pairs;
  for (int i = 0; i < 200; ++i) {
    const double x = 800 * rng.uniform();
    const double y = 640 * rng.uniform();
    const double depth = truth[6] * x + truth[7] * y + 1;
    const double miss = i % 2 * (20 + 300 * rng.uniform());
    for (const double number : {x, y, (truth[0] * x + truth[1] * y + truth[2]) / depth + miss,
                                (truth[3] * x + truth[4] * y + truth[5]) / depth})
      pairs.push_back(static_cast<float>(number));
  }
  Sample group = sample_of("homography");
  group[0] = to_bytes(pairs);
  ASSERT_EQ(Runner("homography").run(group), 0);
  EXPECT_EQ(from_bytes<std::uint32_t>(group[4]), Numbers{100});
  for (std::size_t i = 0; i < truth.size(); ++i)
    EXPECT_NEAR(from_bytes<float>(group[3])[i] / truth[i], 1, 0.01) << i;
}

}  // namespace
}  // namespace ct
