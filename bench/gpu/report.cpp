#include "bench/gpu/report.hpp"

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>
#include <numeric>

#include "core/statistics.hpp"

namespace ct::bench {
namespace {

Spread spread_of(const Contender& contender, const std::function<double(const Round&)>& measure) {
  std::vector<double> values(contender.rounds.size());
  std::ranges::transform(contender.rounds, values.begin(), measure);
  return ct::spread_of(std::move(values));
}

double sum_of_speeds(const Round& round) {
  return std::accumulate(round.speeds.begin(), round.speeds.end(), 0.0);
}
double slowest_speed(const Round& round) { return std::ranges::min(round.speeds); }
Spread throughput_of(const Contender& contender) {
  return spread_of(contender, &Round::throughput);
}

struct Ratio {
  std::string ours;
  std::string against;
  std::string peer;  // the best of those
  double value;
};

std::string label_of(const Contender& contender) {
  if (contender.streams == 1) return contender.name;
  return fmt::format("{}, {} streams", contender.name, contender.streams);
}

std::vector<Ratio> ratios_of(const Results& results) {
  struct Field {
    const char* name;
    Family family;
    std::uint32_t max_streams;
  };
  constexpr std::array kFields{Field{"processes with one stream", Family::processes, 1},
                               Field{"processes at their best", Family::processes, kMaxStreams},
                               Field{"the best MPS with one stream", Family::mps, 1},
                               Field{"MPS at its best", Family::mps, kMaxStreams}};
  std::vector<Ratio> ratios;
  for (const Contender& ours : results.contenders) {
    if (ours.family != Family::cotenant) continue;
    for (const Field& field : kFields) {
      const Contender* best = nullptr;
      for (const Contender& peer : results.contenders) {
        if (peer.family != field.family || peer.streams > field.max_streams) continue;
        if (best == nullptr || throughput_of(peer).median > throughput_of(*best).median)
          best = &peer;
      }
      if (best == nullptr) continue;
      ratios.push_back({ours.name, field.name, label_of(*best),
                        throughput_of(ours).median / throughput_of(*best).median});
    }
  }
  return ratios;
}

std::string to_text(const Spread& spread, int decimals = 2) {
  return fmt::format("{0:.{3}f} ({1:.{3}f}-{2:.{3}f})", spread.median, spread.lowest,
                     spread.highest, decimals);
}

}  // namespace

std::string to_table(const Results& results) {
  std::string text = "ms per group alone:";
  for (std::size_t i = 0; i < kKernels.size(); ++i) {
    text += fmt::format(" {} {:.4f}", kKernels[i], results.alone_group_s[i] * 1e3);
  }
  constexpr std::string_view kRow = "{:<24}{:<19}{:<19}{}\n";
  text += "\n\n" + fmt::format(kRow, "median (range)", "throughput", "steady: sum", "slowest");
  for (const Contender& contender : results.contenders) {
    text += fmt::format(kRow, label_of(contender), to_text(throughput_of(contender)),
                        to_text(spread_of(contender, sum_of_speeds)),
                        to_text(spread_of(contender, slowest_speed), 3));
  }
  text += '\n';
  for (const Ratio& ratio : ratios_of(results)) {
    text += fmt::format("{} has {:.2f}x the throughput of {} ({})\n", ratio.ours, ratio.value,
                        ratio.against, ratio.peer);
  }
  for (const std::string& failure : results.failures) text += "not measured: " + failure + '\n';
  return text;
}

std::string to_json(const Results& results) {
  using Json = nlohmann::ordered_json;
  const auto json_of = [](const Spread& spread) {
    return Json{{"median", spread.median}, {"min", spread.lowest}, {"max", spread.highest}};
  };
  Json json{{"kernels", kKernels},
            {"alone_group_s", results.alone_group_s},
            {"contenders", Json::array()},
            {"ratios", Json::array()},
            {"failures", results.failures}};
  for (const Contender& contender : results.contenders) {
    Json rounds = Json::array();
    for (const Round& round : contender.rounds) {
      rounds.push_back({{"throughput", round.throughput},
                        {"finish_s", round.finish_s},
                        {"steady_speeds", round.speeds}});
    }
    json["contenders"].push_back({{"name", contender.name},
                                  {"streams", contender.streams},
                                  {"throughput", json_of(throughput_of(contender))},
                                  {"steady_sum", json_of(spread_of(contender, sum_of_speeds))},
                                  {"steady_slowest", json_of(spread_of(contender, slowest_speed))},
                                  {"rounds", rounds}});
  }
  for (const Ratio& ratio : ratios_of(results)) {
    json["ratios"].push_back(
        {{"of", ratio.ours}, {"to", ratio.against}, {"peer", ratio.peer}, {"ratio", ratio.value}});
  }
  return json.dump(2) + '\n';
}

}  // namespace ct::bench
