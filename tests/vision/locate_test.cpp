// cotenant-locate, on views that OpenCV makes and saves.
#include "os/process.hpp"
#include "tests/support/command.hpp"
#include "tests/vision/pictures.hpp"

namespace ct::test {
namespace {

using testing::HasSubstr;

struct Camera {
  cv::Point2d centre;
  double turn_deg = 0;
  double scale = 1;
  cv::Size size{256, 256};

  cv::Mat view_of(const cv::Mat& map) const {
    const double cosine = scale * std::cos(turn_deg * CV_PI / 180);
    const double sine = scale * std::sin(turn_deg * CV_PI / 180);
    const cv::Point2d middle((size.width - 1) / 2.0, (size.height - 1) / 2.0);
    const cv::Matx23d to_map(cosine, -sine, centre.x - cosine * middle.x + sine * middle.y,  //
                             sine, cosine, centre.y - sine * middle.x - cosine * middle.y);
    cv::Mat view;
    cv::warpAffine(map, view, to_map, size, cv::INTER_LINEAR | cv::WARP_INVERSE_MAP);
    return view;
  }
};

double miss_of(const Json& sighting, cv::Point2d truth) {
  if (sighting["x"].is_null()) return INFINITY;
  return cv::norm(cv::Point2d(sighting["x"], sighting["y"]) - truth);
}

class Locate : public CommandTest {
 protected:
  std::string save(const std::string& name, const cv::Mat& image,
                   const std::vector<int>& options = {}) const {
    EXPECT_TRUE(cv::imwrite(path(name), image, options));
    return path(name);
  }

  Json locate(const std::string& map, Arguments rest) const {
    rest.insert(rest.begin(), {"locate", "--json", "--map", map});
    return json_of(rest);
  }

  void expect_located(const std::string& map, const std::vector<Camera>& cameras,
                      Arguments words = {}) const {
    const cv::Mat whole = grey(map);
    for (std::size_t i = 0; i < cameras.size(); ++i)
      words.push_back(save(fmt::format("{}.pgm", i), cameras[i].view_of(whole)));
    const Json found = locate(map, words);
    ASSERT_EQ(found.size(), cameras.size());
    for (std::size_t i = 0; i < cameras.size(); ++i) {
      ASSERT_LT(miss_of(found[i], cameras[i].centre), 2) << found[i];
      EXPECT_NEAR(found[i]["turn_deg"], cameras[i].turn_deg, 1);
      EXPECT_NEAR(found[i]["scale"], cameras[i].scale, 0.02);
    }
  }

  const cv::Mat ground = terrain(701, 533, 1);
  const std::string ground_path = save("ground.png", ground);
};

TEST_F(Locate, ViewsOfLandsatTurnedAndScaledAreWithinTwoPixels) {
  CT_SKIP_WITHOUT_PICTURE(landsat_path());
  cv::RNG rng(7);
  std::vector<Camera> cameras{{{383.5, 383.5}, 8, 0.95, {768, 768}}};
  for (int i = 0; i < 60; ++i) {
    cameras.push_back({{rng.uniform(200.0, 570.0), rng.uniform(200.0, 570.0)},
                       i % 3 * 8.0 - 8,
                       i % 2 == 0 ? 0.95 : 1.05,
                       {rng.uniform(160, 400), rng.uniform(160, 400)}});
  }
  expect_located(landsat_path(), cameras, {"--upright"});
}

TEST_F(Locate, TheGrafPairAgreesWithItsTrueHomography) {
  CT_SKIP_WITHOUT_PICTURE(opencv_sample("graf1.png"));
  cv::Mat truth;
  cv::FileStorage(opencv_sample("H1to3p.xml"), cv::FileStorage::READ)["H13"] >> truth;
  const auto centre_through = [](const cv::Matx33d& homography) {
    const cv::Vec3d image = homography * cv::Vec3d(399.5, 319.5, 1);
    return cv::Point2d(image[0], image[1]) / image[2];
  };
  const std::string first = opencv_sample("graf1.png");
  const std::string third = opencv_sample("graf3.png");
  EXPECT_LT(miss_of(locate(third, {first})[0], centre_through(truth)), 2);
  EXPECT_LT(miss_of(locate(first, {third})[0], centre_through(cv::Matx33d(truth).inv())), 2);
}

TEST_F(Locate, AnyHeadingIsFoundUnlessOnlyUprightOnesAreSought) {
  const std::vector<Camera> cameras{
      {{300, 250}, 93}, {{420, 260}, -171, 1.3}, {{20, 30}, -40, 0.7}};
  expect_located(ground_path, cameras);
  EXPECT_TRUE(locate(ground_path, {"--upright", path("0.pgm")})[0]["x"].is_null());
}

TEST_F(Locate, AFrameFromElsewhereIsNotOnTheMap) {
  cv::Mat mirrored;
  cv::flip(ground(cv::Rect(100, 100, 256, 256)), mirrored, 1);
  const Arguments frames{save("other.png", terrain(300, 300, 2)), save("mirrored.png", mirrored),
                         save("blank.png", cv::Mat(200, 200, CV_8U, 90)),
                         save("dot.png", cv::Mat(1, 1, CV_8U, 90))};
  const Json found = locate(ground_path, frames);
  ASSERT_EQ(found.size(), frames.size());
  for (const Json& one : found)
    EXPECT_TRUE(one["x"].is_null() && one["y"].is_null() && one["error"].is_null()) << one;
  EXPECT_THAT(succeed({"locate", "--map", ground_path, frames[0]}), HasSubstr("not on the map"));
  EXPECT_THAT(refusal({"locate", "--map", frames[2], frames[0]}), HasSubstr("only 0 corners"));
}

TEST_F(Locate, EveryFormatIsReadWhateverItsName) {
  const Camera camera{{333.25, 240.5}, 5, 1.02};
  const cv::Mat view = camera.view_of(ground);
  cv::Mat colour, clear, deep;
  cv::cvtColor(view, colour, cv::COLOR_GRAY2BGR);
  cv::cvtColor(view, clear, cv::COLOR_GRAY2BGRA);
  view.convertTo(deep, CV_16U, 257);
  save("a.jpg", view);
  const Arguments frames{
      write("jpeg\xff.PNG", read("a.jpg")),
      save("b.jpg", colour, {cv::IMWRITE_JPEG_PROGRESSIVE, 1, cv::IMWRITE_JPEG_QUALITY, 60}),
      save("c.png", colour),
      save("d.png", clear),
      save("e.png", deep),
      save("f.pgm", deep),
      save("g.pgm", view, {cv::IMWRITE_PXM_BINARY, 0})};
  const Json found = locate(save("ground.jpg", ground), frames);
  ASSERT_EQ(found.size(), frames.size());
  for (const Json& one : found) EXPECT_LT(miss_of(one, camera.centre), 0.5) << one;
}

TEST_F(Locate, ADamagedOrOversizedImageIsRefusedAndTheOthersGoOn) {
  const Camera camera{{300, 300}};
  const cv::Mat view = camera.view_of(ground);
  for (const char* name : {"a.pgm", "a.png", "a.jpg"}) save(name, view);
  std::string flipped = read("a.png");
  flipped[flipped.size() / 2] ^= 1;
  std::string huge_jpeg = read("a.jpg");
  huge_jpeg.replace(huge_jpeg.find("\xff\xc0") + 5, 4, "\xf0\x01\xf0\x01");
  const std::pair<std::string, const char*> cases[] = {
      {read("a.pgm").substr(0, 9000), "ends before"},
      {read("a.png").substr(0, 9000), "damaged PNG"},
      {flipped, "damaged PNG"},
      {read("a.jpg").substr(0, 9000), "damaged JPEG"},
      {"P5 50000 50000 255\n", "too large, at 50000×50000"},
      {read("a.png").replace(16, 8, "\x01\x01\x01\x01\x01\x01\x01\x01"), "too large"},
      {huge_jpeg, "too large, at 61441×61441"},
      {"GIF89a", "no PGM, PNG or JPEG"},
      {"", "empty"}};
  for (const auto& [bytes, words] : cases) {
    const std::string bad = write("bad", bytes);
    EXPECT_THAT(refusal({"locate", "--map", bad, path("a.pgm")}),
                testing::AllOf(HasSubstr(bad), HasSubstr(words)));
  }
  const Ran ran = cotenant(
      {"locate", "--map", ground_path, "--json", path("bad"), path("a.pgm"), path("absent")});
  EXPECT_EQ(ran.exit_code, 1);
  const Json found = Json::parse(ran.out);
  EXPECT_THAT(found[0]["error"].get<std::string>(), HasSubstr("empty"));
  EXPECT_LT(miss_of(found[1], camera.centre), 0.5);
  EXPECT_THAT(ran.err, HasSubstr("absent"));
}

TEST_F(Locate, UnderItsOwnNameItUsesTheRunningDaemonAndDrawsTheTrack) {
  start_daemon({"--no-gpu"});
  const os::Output output =
      os::run({.argv = {beside_tests("cotenant-locate"), "--map", ground_path, "--track",
                        path("track.png"), save("a.png", Camera{{200, 260}}.view_of(ground)),
                        save("b.png", Camera{{500, 260}}.view_of(ground))},
               .environment = {"COTENANT_SOCKET=" + path("socket")}})
          .value();
  EXPECT_THAT(
      output.text,
      testing::ContainsRegex("Found 2 of 2 frames.*frames per second on cpu; .*frames per joule"));
  EXPECT_THAT(succeed({"ps", "--all"}), HasSubstr("hamming"));
  const cv::Mat3b track = cv::imread(path("track.png"));
  ASSERT_EQ(track.size(), ground.size());
  EXPECT_EQ(track(260, 350), cv::Vec3b(0, 200, 255));
  EXPECT_EQ(track(20, 20), cv::Vec3b::all(ground.at<std::uint8_t>(20, 20)));
  EXPECT_THAT(refusal({"locate", "--map", ground_path, path("a.png"), "--track", ground_path}),
              HasSubstr("is an input"));
}

// The map has more corners than one slot holds.
TEST_F(Locate, TheSimulatedFpgaGivesTheCpusAnswer) {
  const std::string map = save("small.png", ground(cv::Rect(0, 0, 320, 256)));
  const std::string frame = save("a.png", Camera{{200, 170}, -6, 1, {128, 128}}.view_of(ground));
  const Ran on_fpga = cotenant({"locate", "--map", map, frame, "--on", "fpga", "--json"});
  EXPECT_THAT(on_fpga.err,
              testing::ContainsRegex("map's 6[0-9][0-9] corners.*fpga0, which is simulated"));
  EXPECT_EQ(Json::parse(on_fpga.out), locate(map, {frame, "--on", "cpu"}));
  EXPECT_LT(miss_of(Json::parse(on_fpga.out)[0], {200, 170}), 2);
}

}  // namespace
}  // namespace ct::test
