#include "bench/gpu/schedule_report.hpp"

#include <nlohmann/json.hpp>

#include "bench/support.hpp"

namespace ct::bench {
namespace {

using Json = nlohmann::ordered_json;

// Of the trials that have the figure.
template <typename Figure>
std::vector<double> values(const Standing& standing, Figure Trial::*figure) {
  std::vector<double> found;
  for (const auto& [seed, trial] : standing.trials) {
    if (const std::optional<double> value = trial.*figure) found.push_back(*value);
  }
  return found;
}

// Of the medians.
struct Ratio {
  std::string contender;
  std::string figure;
  std::string over;
  double value;
};

bool is_planner(const Standing& standing) { return standing.name.starts_with("planner"); }

// Each planner against fcfs-random, and against the fastest of the others.
std::vector<Ratio> ratios(const Scoreboard& board) {
  const Standing* random = nullptr;
  const Standing* fastest = nullptr;
  const auto makespan = [](const Standing& of) { return median(values(of, &Trial::makespan_s)); };
  for (const Standing& standing : board.standings) {
    if (standing.trials.empty() || is_planner(standing)) continue;
    if (standing.name == "fcfs-random") {
      random = &standing;
    } else if (fastest == nullptr || makespan(standing) < makespan(*fastest)) {
      fastest = &standing;
    }
  }
  std::vector<Ratio> found;
  for (const Standing& standing : board.standings) {
    if (standing.trials.empty() || !is_planner(standing)) continue;
    for (const Standing* other : {random, fastest}) {
      if (other == nullptr) continue;
      found.push_back(
          {standing.name, "makespan", other->name, makespan(standing) / makespan(*other)});
      const auto ours = values(standing, &Trial::energy_j);
      const auto theirs = values(*other, &Trial::energy_j);
      if (ours.empty() || theirs.empty()) continue;
      found.push_back({standing.name, "energy", other->name, median(ours) / median(theirs)});
    }
  }
  return found;
}

Json as_json(const std::vector<double>& figures) {
  if (figures.empty()) return nullptr;
  const Spread of = spread_of(figures);
  return {{"median", of.median}, {"lowest", of.lowest}, {"highest", of.highest}};
}

}  // namespace

std::string to_line(const std::string& contender, std::uint64_t seed, const Trial& trial) {
  return fmt::format("seed {}  {:28} makespan {:.3f} s, mean response {:.3f} s, energy {}\n", seed,
                     contender, trial.makespan_s, trial.mean_response_s,
                     trial.energy_j ? fmt::format("{:.0f} J", *trial.energy_j) : "unknown");
}

std::string to_table(const Scoreboard& board) {
  constexpr std::string_view kRow = "{:28} {:4}  {:24} {:24} {}\n";
  std::string text = "\nMedians, with the lowest and highest:\n";
  text += fmt::format(kRow, "contender", "runs", "makespan, s", "mean response, s", "energy, J");
  for (const Standing& standing : board.standings) {
    text += fmt::format(kRow, standing.name, standing.trials.size(),
                        spread_cell(values(standing, &Trial::makespan_s), 3),
                        spread_cell(values(standing, &Trial::mean_response_s), 3),
                        spread_cell(values(standing, &Trial::energy_j), 0));
  }
  for (const Ratio& ratio : ratios(board)) {
    text += fmt::format("{}: {} {:.3f} of that of {}\n", ratio.contender, ratio.figure, ratio.value,
                        ratio.over);
  }
  for (const std::string& failure : board.failures) text += fmt::format("failed: {}\n", failure);
  return text;
}

std::string to_json(const Scoreboard& board) {
  Json json = {{"sweep", Json::array()},
               {"contenders", Json::array()},
               {"ratios", Json::array()},
               {"failures", board.failures}};
  for (const auto& [name, makespan_s] : board.sweep) {
    json["sweep"].push_back({{"name", name}, {"makespan_s", makespan_s}});
  }
  for (const Standing& standing : board.standings) {
    Json runs = Json::array();
    for (const auto& [seed, trial] : standing.trials) {
      runs.push_back({{"seed", seed},
                      {"makespan_s", trial.makespan_s},
                      {"mean_response_s", trial.mean_response_s},
                      {"energy_j", trial.energy_j ? Json(*trial.energy_j) : Json()}});
    }
    json["contenders"].push_back(
        {{"name", standing.name},
         {"makespan_s", as_json(values(standing, &Trial::makespan_s))},
         {"mean_response_s", as_json(values(standing, &Trial::mean_response_s))},
         {"energy_j", as_json(values(standing, &Trial::energy_j))},
         {"runs", runs}});
  }
  for (const Ratio& ratio : ratios(board)) {
    json["ratios"].push_back({{"contender", ratio.contender},
                              {"figure", ratio.figure},
                              {"over", ratio.over},
                              {"value", ratio.value}});
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace ct::bench
