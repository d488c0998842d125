// The farm beside OpenMP, and on all devices beside each alone.
#include <cmath>
#include <cotenant/farm.hpp>
#include <sstream>

#include "bench/farm/problems.hpp"
#include "bench/lab.hpp"
#include "bench/options.hpp"
#include "bench/support.hpp"
#include "os/clock.hpp"

namespace ct::bench {
namespace {

constexpr std::string_view kUsage = R"(usage: bench_farm [openmp] [devices] [OPTION...]

parts (by default openmp), on the kernels of examples/farm:
  openmp    a farm on all CPU slots, beside an OpenMP loop over the same code
  devices   a farm on the CPU and a GPU together, beside one on each alone

options:
  --rounds 9   in each, every contender runs once
  --scale 1    multiplies the work, which at 1 takes a core about half a second
  --kernel K   only sine, black_scholes or dft
  --gpu-slots 0   of the GPU's eight that `devices` uses, to make it less unlike the CPU; 0 is all
)";

constexpr std::uint32_t kGpuSlots = 8;
constexpr std::array kSchedules{"static", "dynamic", "guided"};

struct Settings {
  std::uint32_t rounds = 9;
  double scale = 1;
  std::uint32_t gpu_slots = 0;
  std::string kernel;

  std::size_t groups_of(const Problem& problem) const {
    return static_cast<std::size_t>(std::ceil(static_cast<double>(problem.groups) * scale));
  }
};

struct Timed {
  double seconds = 0;
  double checksum = 0;
};

// A problem's arguments, in buffers and in ordinary memory.
class Trial {
 public:
  Trial(const cotenant::Client& client, const Problem& problem, std::size_t groups)
      : kernel_(client.kernel(std::string(problem.kernel))),
        constant_(client.buffer<double>(problem.constant)),
        input_(client.buffer<double>(groups * problem.input)),
        output_(client.buffer<double>(groups * problem.output)) {
    fill_randomly(constant_.span());
    fill_randomly(input_.span());
  }

  Timed in_place(const std::string& devices) const {
    return run(devices, input_.span(), output_.span());
  }

  // One job on each device at once, with the CPU's part fixed beforehand.
  Timed split(std::size_t cpu_groups, std::size_t groups) const {
    std::ranges::fill(output_, 0);
    const auto submit = [&](const char* device, std::size_t first, std::size_t count) {
      const auto part = [&](const cotenant::Buffer<double>& all) {
        return all.slice(all.size() / groups * first, all.size() / groups * count);
      };
      const cotenant::Kernel there = kernel_.with({.device = device});
      return constant_.size() == 0 ? there(part(input_), part(output_))
                                   : there(constant_, part(input_), part(output_));
    };
    const Nanos start = os::now();
    const cotenant::Future on_gpu = submit("gpu0", cpu_groups, groups - cpu_groups);
    submit("cpu", 0, cpu_groups).get();
    on_gpu.get();
    return {to_seconds(os::now() - start), checksum(output_.span())};
  }

  Timed copying(const std::string& devices) const {
    const std::vector<double> input(input_.begin(), input_.end());
    std::vector<double> output(output_.size());
    return run(devices, input, output);
  }

 private:
  Timed run(const std::string& devices, std::span<const double> input,
            std::span<double> output) const {
    std::ranges::fill(output, 0);
    const Nanos start = os::now();
    cotenant::Farm farm(kernel_, {.devices = devices});
    constant_.size() == 0 ? farm.run(input, output) : farm.run(constant_, input, output);
    return {to_seconds(os::now() - start), checksum(output)};
  }

  cotenant::Kernel kernel_;
  cotenant::Buffer<double> constant_;
  cotenant::Buffer<double> input_;
  cotenant::Buffer<double> output_;
};

Result<Timed> run_openmp(const Problem& problem, std::size_t groups, const std::string& schedule) {
  CT_ASSIGN(const os::Output output,
            os::run({.argv = {sibling_program("bench_openmp"), std::string(problem.kernel),
                              "--groups", std::to_string(groups)},
                     .environment = {"OMP_SCHEDULE=" + schedule, "OMP_PROC_BIND=true",
                                     "OMP_WAIT_POLICY=active"}}));
  Timed timed;
  if (std::istringstream(output.text) >> timed.seconds >> timed.checksum) return timed;
  return fail(COTENANT_SYSTEM, "{}", printable(output.text, 500));
}

// The milliseconds of each contender, by round. They take turns to go first.
using Contender = std::function<Result<Timed>()>;
Result<std::vector<std::vector<double>>> race(const std::vector<Contender>& contenders,
                                              std::uint32_t rounds) {
  CT_ASSIGN(const Timed reference, contenders[0]());
  for (const Contender& contender : contenders) CT_TRY(contender());
  std::vector<std::vector<double>> ms(contenders.size());
  for (std::uint32_t round = 0; round < rounds; ++round) {
    for (std::size_t turn = 0; turn < contenders.size(); ++turn) {
      const std::size_t i = (round + turn) % contenders.size();
      CT_ASSIGN(const Timed timed, contenders[i]());
      if (!(std::abs(timed.checksum / reference.checksum - 1) < 1e-9))
        return fail(COTENANT_MISMATCH, "the contenders' results differ");
      ms[i].push_back(timed.seconds * 1e3);
    }
  }
  return ms;
}

std::string ratio_cell(std::vector<double> above, const std::vector<double>& below) {
  std::ranges::transform(above, below, above.begin(), std::divides());
  return spread_cell(above, 3);
}

Result<void> compare_with_openmp(const Settings& settings) {
  CT_ASSIGN(const auto lab, Lab::open());
  CT_TRY(lab->cotenant({"kernel", "add", sibling_program(kFarmKernels)}));
  const cotenant::Client client({.socket = lab->path("socket")});
  fmt::print(
      "| Kernel | OpenMP's best schedule, ms | Farm on buffers, over that | On ordinary memory |\n"
      "|---|---|---|---|\n");
  for (const Problem& problem : kProblems) {
    if (!settings.kernel.empty() && settings.kernel != problem.kernel) continue;
    const std::size_t groups = settings.groups_of(problem);
    const Trial trial(client, problem, groups);
    std::vector<Contender> contenders;
    contenders.reserve(kSchedules.size() + 2);
    for (const char* schedule : kSchedules)
      contenders.emplace_back([&, schedule] { return run_openmp(problem, groups, schedule); });
    contenders.emplace_back([&] { return trial.in_place("cpu"); });
    contenders.emplace_back([&] { return trial.copying("cpu"); });
    CT_ASSIGN(const auto ms, race(contenders, settings.rounds));
    const auto best =
        std::ranges::min_element(ms.begin(), ms.begin() + kSchedules.size(), {},
                                 [](const auto& times) { return spread_of(times).median; });
    fmt::print("| {} | {}, {} | {} | {} |\n", problem.kernel, spread_cell(*best, 1),
               kSchedules.at(best - ms.begin()), ratio_cell(ms[kSchedules.size()], *best),
               ratio_cell(ms.back(), *best));
  }
  return {};
}

Result<void> compare_devices(const Settings& settings) {
  CT_ASSIGN(const auto lab, Lab::open({}, true, fmt::format("gpu_slots: {}\n", kGpuSlots)));
  CT_TRY(lab->cotenant({"kernel", "add", sibling_program(kFarmKernels),
                        sibling_program("example_farm_kernels.cu")}));
  for (std::uint32_t slot = settings.gpu_slots; slot > 0 && slot < kGpuSlots; ++slot)
    CT_TRY(lab->cotenant({"drain", fmt::format("gpu0:{}", slot)}));
  const cotenant::Client client({.socket = lab->path("socket")});
  fmt::print(
      "| Kernel | CPU, ms | GPU, ms | Both, ms | Their speed, over the sum | One job on each, "
      "likewise |\n"
      "|---|---|---|---|---|---|\n");
  for (const Problem& problem : kProblems) {
    if (!settings.kernel.empty() && settings.kernel != problem.kernel) continue;
    const Trial trial(client, problem, settings.groups_of(problem));
    const auto on = [&](const char* devices) -> Contender {
      return [&trial, devices] { return trial.in_place(devices); };
    };
    CT_ASSIGN(const auto trials, race({on("cpu"), on("gpu0")}, 1));
    const std::size_t groups = settings.groups_of(problem);
    const auto cpu_part = static_cast<std::size_t>(static_cast<double>(groups) * trials[1][0] /
                                                   (trials[0][0] + trials[1][0]));
    const Contender fixed = [&] { return trial.split(cpu_part, groups); };
    CT_ASSIGN(const auto ms, race({on("cpu"), on("gpu0"), on("cpu,gpu0"), fixed}, settings.rounds));
    std::vector<double> ideal_ms(settings.rounds);
    std::ranges::transform(ms[0], ms[1], ideal_ms.begin(),
                           [](double cpu, double gpu) { return 1 / (1 / cpu + 1 / gpu); });
    fmt::print("| {} | {} | {} | {} | {} | {} |\n", problem.kernel, spread_cell(ms[0], 1),
               spread_cell(ms[1], 1), spread_cell(ms[2], 1), ratio_cell(ideal_ms, ms[2]),
               ratio_cell(ideal_ms, ms[3]));
  }
  return {};
}

Result<void> run_parts(std::span<char*> words) {
  Settings settings;
  CT_ASSIGN(auto parts,
            parse_words(words, {{"--rounds", number(settings.rounds, 1, 1000)},
                                {"--gpu-slots", number(settings.gpu_slots, 0, kGpuSlots)},
                                {"--kernel", text(settings.kernel)},
                                {"--scale", number(settings.scale, 0.001, 1000)}}));
  if (parts.empty()) parts = {"openmp"};
  return run_named(parts, {{"openmp", [&] { return compare_with_openmp(settings); }},
                           {"devices", [&] { return compare_devices(settings); }}});
}

}  // namespace
}  // namespace ct::bench

int main(int argc, char** argv) {
  using namespace ct::bench;
  return run_main("bench_farm", kUsage, {argv + 1, argv + argc}, run_parts);
}
