// The pictures that the vision tests use. None of them is ours, so none is in the repository.
#pragma once

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "samples/machsuite_data.hpp"

namespace ct::test {

inline std::string landsat_path() { return samples::data_folder() / "images/landsat_768.pgm"; }

// From Debian's opencv-doc.
inline std::string opencv_sample(const std::string& name) {
  return "/usr/share/doc/opencv-doc/examples/data/" + name;
}

inline cv::Mat grey(const std::string& path) { return cv::imread(path, cv::IMREAD_GRAYSCALE); }

// Detail at many scales, as on a map.
inline cv::Mat terrain(int width, int height, std::uint64_t seed) {
  cv::RNG rng(seed);
  cv::Mat sum(height, width, CV_32F, cv::Scalar(128));
  for (const int grain : {3, 7, 19, 53}) {
    cv::Mat noise(height / grain + 2, width / grain + 2, CV_32F);
    rng.fill(noise, cv::RNG::NORMAL, 0, 22);
    cv::resize(noise, noise, sum.size(), 0, 0, cv::INTER_CUBIC);
    sum += noise;
  }
  sum.convertTo(sum, CV_8U);
  return sum;
}

}  // namespace ct::test

#define CT_SKIP_WITHOUT_PICTURE(path) \
  if (!std::filesystem::exists(path)) \
  GTEST_SKIP() << (path) << " is missing; see docs/development.md"
