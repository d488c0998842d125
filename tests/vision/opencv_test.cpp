// The CPU variants give what OpenCV does, to the bit, with every instruction set. The conformance
// suite holds the other variants to the same references as these.
#include <gtest/gtest.h>

#include <opencv2/features2d.hpp>

#include "kernels/simd/routines.hpp"
#include "tests/vision/pictures.hpp"

namespace ct::test {
namespace {

using Corners = std::array<std::uint32_t, kTileCorners>;

int differences(const cv::Mat& one, const cv::Mat& other) { return cv::countNonZero(one != other); }

void expect_same_filters(const simd::Routines& ours, const cv::Mat& image) {
  const FrameShape shape{image.rows, image.cols};
  cv::Mat result(image.size(), CV_8U);
  cv::Mat expected;
  ours.blur(image.data, shape, result.data);
  cv::GaussianBlur(image, expected, {3, 3}, 0, 0, cv::BORDER_REPLICATE);
  EXPECT_EQ(differences(result, expected), 0);

  ours.gradient(image.data, shape, result.data);
  cv::Mat across;
  cv::Mat down;
  cv::Sobel(image, across, CV_16S, 1, 0, 3, 1, 0, cv::BORDER_REPLICATE);
  cv::Sobel(image, down, CV_16S, 0, 1, 3, 1, 0, cv::BORDER_REPLICATE);
  cv::Mat(cv::abs(across) + cv::abs(down)).convertTo(expected, CV_8U);
  EXPECT_EQ(differences(result, expected), 0);

  for (const auto& [low, high] : {std::pair{50, 150}, {0, 600}}) {
    cv::Mat marks(image.size(), CV_8U);
    ours.ridges(image.data, shape, low, high, marks.data);
    ours.hysteresis(marks.data, shape, result.data);
    cv::Canny(image, expected, low, high);
    EXPECT_EQ(differences(result, expected), 0) << low;
  }
}

Corners strongest_in_cells(const cv::Mat& tile, int threshold) {
  std::vector<cv::KeyPoint> points;
  cv::FAST(tile, points, threshold, true);
  Corners corners{};
  for (const cv::KeyPoint& point : points) {
    const cv::Point place = point.pt;
    if (!is_in_core(place.x) || !is_in_core(place.y)) continue;
    std::uint32_t* cell = &corners[2 * ((place.y / 16 - 1) * 4 + place.x / 16 - 1)];
    cell[1] = std::max(cell[1], corner_word(cvRound(point.response), place.x, place.y));
    if (cell[1] > cell[0]) std::swap(cell[0], cell[1]);
  }
  return corners;
}

// Debian's OpenCV has no BRIEF, so its box filter is compared at our points.
cv::Mat described(const cv::Mat& tile, const Corners& corners) {
  cv::Mat boxes;
  cv::boxFilter(tile, boxes, CV_16U, {5, 5}, {-1, -1}, false);
  cv::Mat descriptors = cv::Mat::zeros(kTileCorners, 32, CV_8U);
  for (int i = 0; i < kTileCorners * kDescriptorBits; ++i) {
    const std::uint32_t corner = corners[i / kDescriptorBits];
    const std::uint16_t* centre = boxes.ptr<std::uint16_t>(corner_y(corner), corner_x(corner));
    const int test = i % kDescriptorBits;
    if (corner != 0 && centre[brief_offset(2 * test)] < centre[brief_offset(2 * test + 1)])
      descriptors.data[i / 8] |= 1U << i % 8;
  }
  return descriptors;
}

void expect_same_matches(const simd::Routines& ours, const cv::Mat& map, const cv::Mat& queries) {
  std::vector<std::vector<cv::DMatch>> expected;
  cv::BFMatcher(cv::NORM_HAMMING).knnMatch(queries, map, expected, 2);
  std::vector<std::array<std::uint32_t, 3>> nearest(queries.rows);
  ours.hamming(map.ptr<std::uint32_t>(), map.rows, queries.ptr<std::uint32_t>(), queries.rows,
               nearest[0].data());
  for (int i = 0; i < queries.rows; ++i) {
    EXPECT_EQ(nearest[i][0], expected[i][0].trainIdx);
    EXPECT_EQ(nearest[i][1], expected[i][0].distance);
    EXPECT_EQ(nearest[i][2], expected[i][1].distance);
  }
}

void expect_same_features(const simd::Routines& ours, const cv::Mat& image) {
  cv::Mat map;
  int found = 0;
  for (int i = 0; i < 30; ++i) {
    const cv::Mat tile =
        image(cv::Rect(i * 131 % (image.cols - 96), i * 197 % (image.rows - 96), 96, 96)).clone();
    const int threshold = i % 2 == 0 ? 40 : 1 + i;
    Corners corners;
    ours.fast(tile.data, threshold, corners.data());
    ASSERT_EQ(corners, strongest_in_cells(tile, threshold)) << i;
    found += kTileCorners - std::ranges::count(corners, 0);
    cv::Mat descriptors(kTileCorners, 32, CV_8U);
    ours.brief(tile.data, corners.data(), descriptors.ptr<std::uint32_t>());
    EXPECT_EQ(differences(descriptors, described(tile, corners)), 0) << i;
    if (i > 0) expect_same_matches(ours, map, descriptors.rowRange(0, 32 - i));
    map.push_back(descriptors);
  }
  EXPECT_GT(found, 200);
}

void expect_same_on(const cv::Mat& image) {
  for (const simd::Routines* routines : simd::supported_routines()) {
    SCOPED_TRACE(routines->instruction_set);
    expect_same_filters(*routines, image);
    if (std::min(image.rows, image.cols) > kTileSide) expect_same_features(*routines, image);
  }
}

TEST(AsOpenCv, OnTheLandsatScene) {
  CT_SKIP_WITHOUT_PICTURE(landsat_path());
  expect_same_on(grey(landsat_path()));
}

TEST(AsOpenCv, OnTheGrafPair) {
  CT_SKIP_WITHOUT_PICTURE(opencv_sample("graf1.png"));
  for (const char* name : {"graf1.png", "graf3.png"}) expect_same_on(grey(opencv_sample(name)));
}

TEST(AsOpenCv, AtEverySmallSizeAndOnStarkNoise) {
  for (const int height : {1, 2, 15, 16, 17, 33}) {
    for (const int width : {1, 2, 3, 9, 17, 18, 32, 33, 34, 35, 67}) {
      SCOPED_TRACE(testing::Message() << width << "×" << height);
      expect_same_on(terrain(width, height, width + height));
    }
  }
  cv::Mat noise(200, 300, CV_8U);
  cv::RNG(1).fill(noise, cv::RNG::UNIFORM, 0, 256);
  expect_same_on(noise);
  expect_same_filters(simd::routines(), noise > 128);
}

}  // namespace
}  // namespace ct::test
