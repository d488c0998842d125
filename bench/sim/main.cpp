#include "bench/options.hpp"
#include "bench/sim/parts.hpp"

namespace ct::bench {
namespace {

constexpr std::string_view kUsage = R"(usage: bench_sim [memory] [speed] [decisions] [OPTION...]

parts (by default all):
  memory       the peak of `cotenant sim` with a million jobs queued
  speed        jobs simulated in a second, against SimGrid 3.32
  decisions    how long a plan takes on the h100 preset, with 660 to a million jobs queued

options:
  --rounds 5          of speed and of decisions
  --jobs 200000       in each run of speed
  --policy planner    whose decisions are timed

examples:
  bench_sim speed --rounds 9
  bench_sim decisions --policy planner:objective=energy
)";

Result<void> run_parts(std::span<char*> words) {
  std::uint32_t rounds = 5;
  std::uint32_t jobs = 200'000;
  std::string policy = "planner";
  CT_ASSIGN(const auto parts, parse_words(words, {{"--rounds", number(rounds, 1, 1000)},
                                                  {"--jobs", number(jobs, 100, 10'000'000)},
                                                  {"--policy", text(policy)}}));
  for (const std::string& part : parts) {
    if (part == "memory" || part == "speed" || part == "decisions") continue;
    return fail(COTENANT_INVALID, "there is no part '{}'; see --help", printable(part));
  }
  const auto wants = [&](std::string_view part) {
    return parts.empty() || std::ranges::count(parts, part) != 0;
  };
  if (wants("memory")) CT_TRY(measure_memory());
  if (wants("speed")) CT_TRY(compare_speed(jobs, rounds));
  if (wants("decisions")) CT_TRY(time_decisions(policy, rounds));
  return {};
}

}  // namespace
}  // namespace ct::bench

int main(int argc, char** argv) {
  using namespace ct::bench;
  return run_main("bench_sim", kUsage, {argv + 1, argv + argc}, run_parts);
}
