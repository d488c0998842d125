// cotenant-locate itself, on a flight over made-up ground.
#include <cmath>
#include <nlohmann/json.hpp>
#include <numbers>

#include "bench/lab.hpp"
#include "bench/options.hpp"
#include "bench/support.hpp"
#include "core/rng.hpp"
#include "formats/pgm.hpp"

namespace ct::bench {
namespace {

constexpr std::string_view kUsage = R"(usage: bench_locate [DEVICE...] [OPTION...]

Locates 768² PGM files, turned by up to 8° and scaled by up to 5%, on a map of over 20,000 corners.
The default device is the best.

options:
  --rounds 5      runs of the command
  --frames 4000   in each; 50 differ
  --threads 0     as the command takes it
)";

constexpr std::uint32_t kMapSide = 1616;
constexpr std::uint32_t kFrameSide = 768;
constexpr std::size_t kDistinctFrames = 50;

struct Spot {
  double x, y;
};

// Smooth noise at several scales, at any place.
double ground_at(Spot spot) {
  double shade = 128;
  for (const double grain : {3.1, 7.3, 19.0, 53.0}) {
    const double x = spot.x / grain + 100 * grain;
    const double y = spot.y / grain + 100;
    const auto knot = [&](int right, int down) {
      const auto place =
          static_cast<std::uint64_t>(x + right) << 32U | static_cast<std::uint64_t>(y + down);
      return (static_cast<double>(scramble(place) % 91) - 45) *
             (1 - std::abs(x - std::floor(x) - right)) * (1 - std::abs(y - std::floor(y) - down));
    };
    shade += knot(0, 0) + knot(1, 0) + knot(0, 1) + knot(1, 1);
  }
  return shade;
}

// With a few levels of the sensor's noise.
std::string photograph(std::uint32_t side, Spot centre, double radians, double scale, Rng& rng) {
  formats::GreyImage image{side, side};
  const double middle = (side - 1) / 2.0;
  const Spot step{scale * std::cos(radians), scale * std::sin(radians)};
  for (std::uint32_t row = 0; row < side; ++row) {
    for (std::uint32_t column = 0; column < side; ++column) {
      const Spot own{column - middle, row - middle};
      const double shade = ground_at(
          {centre.x + step.x * own.x - step.y * own.y, centre.y + step.y * own.x + step.x * own.y});
      image.pixels.push_back(
          static_cast<char>(std::lround(std::clamp(shade + 8 * rng.uniform() - 4, 0.0, 255.0))));
    }
  }
  return formats::to_pgm(image);
}

std::optional<double> number_before(const std::string& text, const std::string& words) {
  const std::size_t end = text.rfind(words);
  if (end == std::string::npos) return std::nullopt;
  const double value = std::strtod(&text[text.rfind(' ', end - 1)], nullptr);
  return value > 0 ? std::optional(value) : std::nullopt;
}

Result<void> time_flights(const Lab& lab, const std::string& device,
                          const std::vector<std::string>& command, const std::vector<Spot>& truth,
                          std::uint32_t rounds) {
  std::vector<double> per_second, per_joule;
  double worst = 0;
  double corners = 0;
  for (std::uint32_t round = 0; round < rounds; ++round) {
    CT_ASSIGN(const std::string text, lab.cotenant(command));
    const std::size_t summary = text.rfind("Found ");
    const auto sightings = nlohmann::json::parse(text.substr(0, summary));
    for (std::size_t i = 0; i < sightings.size(); ++i) {
      if (sightings[i]["x"].is_null()) return fail(COTENANT_MISMATCH, "frame {} was not found", i);
      const Spot spot = truth[i % truth.size()];
      worst = std::max(worst, std::hypot(sightings[i]["x"].get<double>() - spot.x,
                                         sightings[i]["y"].get<double>() - spot.y));
    }
    corners = number_before(text, " corners").value_or(0);
    per_second.push_back(number_before(text, " frames per second").value_or(0));
    if (const auto rate = number_before(text, " frames per joule")) per_joule.push_back(*rate);
  }
  fmt::print("| {} | {} | {} | {} | {:.2f} |\n", device.empty() ? "the best" : device, corners,
             spread_cell(per_second, 0), spread_cell(per_joule, 1), worst);
  return {};
}

Result<void> fly_over(std::span<char*> words) {
  std::uint32_t rounds = 5, frames = 4000, threads = 0;
  CT_ASSIGN(auto devices, parse_words(words, {{"--rounds", number(rounds, 1, 1000)},
                                              {"--frames", number(frames, 1, 20'000)},
                                              {"--threads", number(threads, 0, 64)}}));
  if (devices.empty()) devices = {""};
  CT_ASSIGN(const auto lab, Lab::open({}, true));
  Rng rng(1);
  constexpr double kMiddle = (kMapSide - 1) / 2.0;
  CT_TRY(
      os::write_file(lab->path("map.pgm"), {photograph(kMapSide, {kMiddle, kMiddle}, 0, 1, rng)}));
  std::vector<Spot> truth;
  while (truth.size() < kDistinctFrames) {
    const auto within = [&](double reach) { return reach * (2 * rng.uniform() - 1); };
    const std::string path = lab->path(std::to_string(truth.size()));
    const Spot centre = truth.emplace_back(Spot{kMiddle + within(340), kMiddle + within(340)});
    const double radians = within(8 * std::numbers::pi / 180);
    CT_TRY(os::write_file(path, {photograph(kFrameSide, centre, radians, 1 + within(0.05), rng)}));
  }
  fmt::print(
      "| Device | Map's corners | Frames/s | Frames/J | Worst miss, pixels "
      "|\n|---|---|---|---|---|\n");
  for (const std::string& device : devices) {
    std::vector<std::string> command{
        "locate", "--json",      "--map", lab->path("map.pgm"), "--on",
        device,   "--threshold", "10",    "--threads",          std::to_string(threads)};
    for (std::uint32_t i = 0; i < frames; ++i)
      command.push_back(lab->path(std::to_string(i % truth.size())));
    CT_TRY(time_flights(*lab, device, command, truth, rounds));
  }
  return {};
}

}  // namespace
}  // namespace ct::bench

int main(int argc, char** argv) {
  using namespace ct::bench;
  return run_main("bench_locate", kUsage, {argv + 1, argv + argc}, fly_over);
}
