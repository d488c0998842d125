// The vision kernels beside OpenCV, on one core.
#include <opencv2/features2d.hpp>
#include <opencv2/imgproc.hpp>

#include "bench/options.hpp"
#include "bench/support.hpp"
#include "bench/vision/popcount_peer.hpp"
#include "kernels/builtin.hpp"
#include "kernels/simd/routines.hpp"
#include "locate/image_file.hpp"
#include "locate/tiling.hpp"
#include "os/clock.hpp"

namespace ct::bench {
namespace {

constexpr std::string_view kUsage = R"(usage: bench_opencv IMAGE [OPTION...]

options:
  --rounds 15   in each, both contenders run for about 20 ms
  --skip 0      passes over so many of the best instruction sets, as on an older processor
)";

constexpr int kCornerThreshold = 40;

using Task = std::function<void()>;

double ms_for_one(const Task& task) {
  const Nanos start = os::now();
  int runs = 0;
  for (; os::now() - start < std::chrono::milliseconds(20); ++runs) task();
  return to_millis(os::now() - start) / runs;
}

class Race {
 public:
  Race(const cv::Mat& image, std::uint32_t rounds) : image_(image), rounds_(rounds) {}

  void filters() const {
    const FrameShape shape{image_.rows, image_.cols};
    cv::Mat result(image_.size(), CV_8U), marks(image_.size(), CV_8U), across, down;
    compare(
        "Gaussian 3×3", "GaussianBlur", [&] { ours_.blur(image_.data, shape, result.data); },
        [&] {
          cv::GaussianBlur(image_, result, {3, 3}, 0, 0, cv::BORDER_REPLICATE);
        });
    // OpenCV's quickest way to both gradients, and it is spared adding them.
    compare(
        "Sobel", "spatialGradient", [&] { ours_.gradient(image_.data, shape, result.data); },
        [&] { cv::spatialGradient(image_, across, down, 3, cv::BORDER_REPLICATE); });
    compare(
        "Canny", "Canny",
        [&] {
          ours_.ridges(image_.data, shape, 50, 150, marks.data);
          ours_.hysteresis(marks.data, shape, result.data);
        },
        [&] { cv::Canny(image_, result, 50, 150); });
  }

  void features() const {
    const locate::Tiling tiling(image_.cols, image_.rows, {}, SIZE_MAX);
    const std::size_t count = tiling.views().size();
    std::vector<std::uint8_t> tiles(count * kTilePixels);
    std::vector<std::uint32_t> corners(count * kTileCorners);
    const auto find_corners = [&] {
      for (std::size_t i = 0; i < count; ++i) {
        cut(tiling.views()[i], &tiles[i * kTilePixels]);
        ours_.fast(&tiles[i * kTilePixels], kCornerThreshold, &corners[i * kTileCorners]);
      }
    };
    std::vector<cv::KeyPoint> points;
    compare("FAST, with cutting the tiles", "FAST", find_corners,
            [&] { cv::FAST(image_, points, kCornerThreshold); });

    points.clear();
    for (std::size_t i = 0; i < corners.size(); ++i) {
      if (const auto place = tiling.place(i, corners[i]))
        points.emplace_back(place->x, place->y, 31, 0);
    }
    std::vector<std::uint32_t> descriptors(corners.size() * kDescriptorWords);
    const auto orb = cv::ORB::create(points.size(), 1.2F, 1, 0);
    cv::Mat described;
    compare(
        fmt::format("BRIEF, {} corners", points.size()), "ORB, upright",
        [&] {
          for (std::size_t i = 0; i < count; ++i) {
            ours_.brief(&tiles[i * kTilePixels], &corners[i * kTileCorners],
                        &descriptors[i * kTileCorners * kDescriptorWords]);
          }
        },
        [&] { orb->compute(image_, points, described); });
  }

  Result<void> matching() const {
    cv::Mat map(20'000, 32, CV_8U), queries(2000, 32, CV_8U);
    cv::randu(map, 0, 256);
    cv::randu(queries, 0, 256);
    std::vector<std::uint32_t> nearest(std::size_t{3} * queries.rows), expected(nearest.size());
    const auto match = [&] {
      for (int first = 0; first < queries.rows; first += kTileCorners) {
        ours_.hamming(map.ptr<std::uint32_t>(), map.rows, queries.ptr<std::uint32_t>(first),
                      std::min(kTileCorners, queries.rows - first),
                      &nearest[std::size_t{3} * first]);
      }
    };
    compare("Matching 2,000 × 20,000", "a popcount loop", match, [&] {
      match_by_popcount(map.ptr<std::uint64_t>(), map.rows, queries.ptr<std::uint64_t>(),
                        queries.rows, expected.data());
    });
    if (nearest != expected) return fail(COTENANT_MISMATCH, "the matches differ");
    std::vector<std::vector<cv::DMatch>> matches;
    compare("Matching 2,000 × 20,000", "BFMatcher", match, [&] {
      matches.clear();
      cv::BFMatcher(cv::NORM_HAMMING).knnMatch(queries, map, matches, 2);
    });
    return {};
  }

 private:
  void cut(locate::Tiling::View view, std::uint8_t* tile) const {
    FrameShape shape{image_.rows, image_.cols};
    std::int32_t status = 0;
    const cotenant_group group{
        0,
        1,
        &status,
        {{&shape, 2}, {image_.data, image_.total()}, {&view, 6}, {tile, kTilePixels}}};
    tiles_(&group);
  }

  void compare(const std::string& name, const char* peer, const Task& own,
               const Task& other) const {
    std::vector<double> own_ms, other_ms, ratios;
    for (std::uint32_t round = 0; round < rounds_; ++round) {
      if (round % 2 == 0) own_ms.push_back(ms_for_one(own));
      other_ms.push_back(ms_for_one(other));
      if (round % 2 != 0) own_ms.push_back(ms_for_one(own));
      ratios.push_back(other_ms.back() / own_ms.back());
    }
    fmt::print("| {} | {} | {} | {} | {} |\n", name, spread_cell(own_ms, 3), peer,
               spread_cell(other_ms, 3), spread_cell(ratios, 1));
  }

  const simd::Routines& ours_ = simd::routines();
  cotenant_entry tiles_ = find_builtin("tiles")->entry;
  cv::Mat image_;
  std::uint32_t rounds_;
};

Result<void> race_opencv(std::span<char*> words) {
  std::uint32_t rounds = 15;
  std::uint32_t skip = 0;
  const auto sets = simd::supported_routines();
  CT_ASSIGN(const auto files,
            parse_words(words, {{"--rounds", number(rounds, 1, 1000)},
                                {"--skip", number(skip, 0, static_cast<int>(sets.size()) - 1)}}));
  if (files.size() != 1) return fail(COTENANT_INVALID, "name one image; see --help");
  CT_ASSIGN(locate::GreyImage image, locate::read_image(files[0]));
  simd::choose_routines(*sets[skip]);
  cv::setNumThreads(0);
  fmt::print(
      "{}×{} pixels; {}; OpenCV {}\n\n| Kernel | ms | Peer | ms | Times as fast "
      "|\n|---|---|---|---|---|\n",
      image.width, image.height, sets[skip]->instruction_set, CV_VERSION);
  const Race race(cv::Mat(image.height, image.width, CV_8U, image.pixels.data()), rounds);
  race.filters();
  race.features();
  return race.matching();
}

}  // namespace
}  // namespace ct::bench

int main(int argc, char** argv) {
  using namespace ct::bench;
  return run_main("bench_opencv", kUsage, {argv + 1, argv + argc}, race_opencv);
}
