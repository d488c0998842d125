#include "thesis/experiments.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace ct::thesis {
namespace {

constexpr std::string_view kMainBoard = "zcu102";
constexpr std::array<std::string_view, 2> kCrows = {"crow:fitness=program", "crow:fitness=printed"};

// The study of parameters has some fifty runs to a seed, so each gets this part of the requests.
constexpr std::uint64_t kStudyDivisor = 5;

struct Parameter {
  std::string_view name;
  std::vector<double> values;
  double chosen;
};

std::vector<Entry> with_references(std::vector<Entry> entries) {
  entries.insert(entries.begin(), {std::string(kBaseline)});
  for (const char* policy : {"serial", "one-slot", "planner"}) entries.push_back({policy});
  return entries;
}

// One parameter at a time, with the others as chosen. The chosen value is the policy's default.
std::vector<Entry> varied(std::span<const Parameter> parameters) {
  std::vector<Entry> entries;
  for (const std::string_view crow : kCrows) {
    for (const auto& [name, values, chosen] : parameters) {
      for (const double value : values) {
        const std::string setting = value == chosen ? "" : fmt::format(":{}={}", name, value);
        entries.push_back({std::string(crow) + setting, std::string(name), value, value == chosen});
      }
    }
  }
  return with_references(std::move(entries));
}

// Figures are from its tables 4-3, 4-4, 4-6 and 4-7, and its section 4.4.5.
std::vector<Experiment> all_experiments(std::uint64_t requests) {
  const std::vector<Entry> crows =
      with_references({{std::string(kCrows[0])}, {std::string(kCrows[1])}});
  const Parameter alphas{"alpha", {0.9, 0.5, 0.1}, 0.9};
  const std::array<Parameter, 6> grid = {{{"alpha", {0.1, 0.3, 0.5, 0.7, 0.9}, 0.9},
                                          {"candidates", {1, 2, 3, 4}, 3},
                                          {"crows", {1, 2, 3, 4, 5, 6}, 3},
                                          {"iterations", {2, 4, 6, 8, 10}, 4},
                                          {"awareness", {0.2, 0.4, 0.6, 0.8}, 0.8},
                                          {"flight", {0.5, 1.5, 2.5, 3.5, 4.5, 5.5}, 5.5}}};
  const auto on_board = [&](std::string_view board, Published published) {
    return Experiment{"boards", "Makespan and energy", board, requests, 1,
                      crows,    std::move(published)};
  };
  return {
      on_board(kMainBoard, {88.59, 82.15, {{"processor", 82.78}, {"fabric", 89.64}}}),
      on_board("pynq-z1", {83.14, 78.90, {{"board", 83.32}}}),
      on_board("alveo-u250", {89.92, 89.30, {{"board", 89.92}}}),
      {"doubled", "Jobs of twice the size", kMainBoard, requests, 2, crows, {83.14}},
      {"fairness",
       "Conflict against fairness",
       kMainBoard,
       requests,
       1,
       varied({&alphas, 1}),
       {.finding = "the makespan grows as alpha falls, and exceeds the baseline's at 0.1; the mean "
                   "wait is above the baseline's at 0.9, improves at 0.5, and is worst at 0.1"}},
      {"parameters",
       "One parameter at a time",
       kMainBoard,
       std::max<std::uint64_t>(requests / kStudyDivisor, 1),
       1,
       varied(grid),
       {.finding = "the makespan falls as each parameter rises; candidates, crows and iterations "
                   "stop where the time of the search outweighs the gain"}}};
}

// Leaves the experiments whose `member` is one of `wanted`.
Result<void> keep(std::vector<Experiment>& experiments, std::string_view Experiment::*member,
                  std::vector<std::string> wanted, std::string_view what) {
  if (wanted.empty()) return {};
  std::vector<std::string> known;
  for (const Experiment& one : experiments) {
    if (std::ranges::count(known, one.*member) == 0) known.emplace_back(one.*member);
  }
  for (std::string& name : wanted) {
    name = to_lower(name);
    if (std::ranges::count(known, name) != 0) continue;
    return fail(COTENANT_NOT_FOUND, "the thesis has no experiment {} '{}'; choose from {}", what,
                printable(name), join(known, ", "));
  }
  std::erase_if(experiments, [&](const Experiment& one) {
    return std::ranges::count(wanted, one.*member) == 0;
  });
  return {};
}

}  // namespace

Result<std::vector<Experiment>> select_experiments(const Selection& selection) {
  std::vector<Experiment> experiments = all_experiments(selection.requests);
  CT_TRY(keep(experiments, &Experiment::part, selection.parts, "called"));
  CT_TRY(keep(experiments, &Experiment::board, selection.boards, "of that kind on"));
  return experiments;
}

std::span<const std::string_view> assumptions() {
  static constexpr std::array<std::string_view, 9> kAssumptions = {
      "The boards are models, not measurements. Compare ratios, not seconds.",
      "The workload is drift. The thesis states neither its gaps nor its sizes, so they are W1's: "
      "10 ms, and 128 to 2,048 groups.",
      "Nor does it state which kernels come first: they enter in alphabetical order.",
      "Jobs carry no replica counts. The baseline draws its own, from 1 to the board's slots.",
      "Every run starts with an empty model, which is cotenant's own and not the thesis's trees. "
      "Crow is first-come only until the model knows the waiting kernels.",
      "Learning takes no time from the jobs, nor do decisions beyond what a board's model charges. "
      "The nearest published figure is therefore that for execution alone.",
      "Energy is of all rails together, idle power included.",
      "The engine reserves slots for a job that has been passed over for 10 s. The thesis has no "
      "such bound.",
      "A wait ends at a job's first slot. Only the planner pauses jobs later, so its waits flatter "
      "it."};
  return kAssumptions;
}

}  // namespace ct::thesis
