// bench_gpu_mixes: how kernels slow each other on cotenant's own slots, as an observation file.
#include <cmath>

#include "bench/gpu/energy.hpp"
#include "bench/gpu/mix_runner.hpp"
#include "bench/options.hpp"
#include "bench/support.hpp"
#include "core/rng.hpp"
#include "device/cpu/cpu.hpp"
#include "device/cuda/cuda.hpp"
#include "formats/encoding.hpp"
#include "formats/observation_writer.hpp"
#include "os/clock.hpp"
#include "os/file.hpp"

namespace ct::bench {
namespace {

constexpr std::string_view kUsage = R"(usage: bench_gpu_mixes OUT.csv [OPTION...]

Measures each kernel alone on 1, 2, 4... and all slots, then random mixes; or the mixes of a list.
A mix settles for one step of the GPU's energy counter, about 0.1 s, and is then measured.

options:
  --random 200        how many random mixes; most of them fill the device
  --seed 1            for those, and for which slots a kernel gets
  --list FILE         these mixes instead, one to a line: triad=2,chase=6
  --kernels probes    or machsuite, or built-in kernels: triad,chase
  --steps 1           of the counter, over which power is measured
  --on gpu0           or cpu, where power is unknown
  --slots N           by default, as many as the daemon would make

examples:
  bench_gpu_mixes h100-runtime.csv --random 600
  bench_gpu_mixes best.csv --list mixes.txt --steps 5
)";

using namespace std::chrono_literals;

constexpr Nanos kStepWithoutCounter = 100ms;
constexpr int kStepsToFindPeriod = 10;
constexpr Nanos kRampUp = 20ms;  // until chunks have their size, and caches their contents
constexpr double kFullShare = 0.85;
constexpr std::size_t kMixesBetweenSaves = 50;
constexpr std::size_t kMaxListBytes = std::size_t{16} << 20U;

using Mix = std::vector<std::uint32_t>;  // slots by kernel

struct Options {
  std::string out;
  std::uint32_t random = 200;
  std::uint64_t seed = 1;
  std::string list;
  std::string kernels = "probes";
  std::uint32_t steps = 1;
  std::string device = "gpu0";
  std::uint32_t slots = 0;
};

Result<Options> parse_options(std::span<char*> words) {
  Options options;
  CT_ASSIGN(const auto plain,
            parse_words(words, {{"--random", number(options.random, 0, 100'000)},
                                {"--seed", number(options.seed, 0, UINT64_MAX)},
                                {"--list", text(options.list)},
                                {"--kernels", text(options.kernels)},
                                {"--steps", number(options.steps, 1, 1000)},
                                {"--on", text(options.device)},
                                {"--slots", number(options.slots, 1, kMaxSlots)}}));
  if (plain.size() != 1) return fail(COTENANT_INVALID, "name one file to write; see --help");
  if (options.device != "cpu" && options.device != "gpu0") {
    return fail(COTENANT_INVALID, "--on takes gpu0 or cpu; CUDA_VISIBLE_DEVICES chooses the GPU");
  }
  options.out = plain[0];
  return options;
}

std::vector<std::string> kernel_names(std::string_view list) {
  std::vector<std::string> names;
  const auto add = [&](std::string_view name) {
    if (std::ranges::count(names, name) == 0) names.emplace_back(name);
  };
  while (!list.empty()) {
    const std::string_view name = trim(take_until(list, ','));
    if (name == "probes") {
      std::ranges::for_each(samples::probe_kernels(), add);
    } else if (name == "machsuite") {
      std::ranges::for_each(samples::machsuite_kernels(), add);
    } else {
      add(name);
    }
  }
  return names;
}

Result<std::unique_ptr<Device>> open_device(const Options& options) {
  if (options.device != "cpu") return cuda::open_device(0, options.slots);
  CT_ASSIGN(const cpu::Topology topology, cpu::discover());
  return cpu::open_device(topology.place(options.slots));
}

Result<Mix> parse_mix(std::string_view line, std::span<const std::string> kernels,
                      std::uint32_t slots) {
  Mix mix(kernels.size());
  while (!line.empty()) {
    std::string_view count = take_until(line, ',');
    const std::string name = to_lower(trim(take_until(count, '=')));
    const auto kernel = std::ranges::find(kernels, name);
    std::uint32_t held = 0;
    if (kernel == kernels.end()) {
      return fail(COTENANT_NOT_FOUND, "'{}' is not among --kernels", printable(name));
    }
    if (!number(held, 1, slots)(trim(count))) {
      return fail(COTENANT_INVALID, "write {}=N, with N from 1 to the slots that are left", name);
    }
    mix[kernel - kernels.begin()] += held;
    slots -= held;
  }
  return mix;
}

Result<std::vector<Mix>> listed_mixes(const std::string& path, std::span<const std::string> kernels,
                                      std::uint32_t slots) {
  CT_ASSIGN(const std::string bytes, os::read_file(path, kMaxListBytes));
  std::string lines;
  for (formats::TextDecoder decoder(formats::source_of(bytes)); !decoder.done();) {
    CT_TRY(decoder.append_to(lines));
  }
  std::vector<Mix> mixes;
  std::string_view rest = lines;
  for (std::size_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = formats::trim_spaces(take_until(rest, '\n'));
    if (line.empty() || line.starts_with('#')) continue;
    auto mix = parse_mix(line, kernels, slots);
    if (!mix) return fail(mix.error().status, "{}: line {}: {}", path, number, mix.error().message);
    mixes.push_back(std::move(*mix));
  }
  if (mixes.empty()) return fail(COTENANT_INVALID, "{} lists no mix", path);
  return mixes;
}

std::vector<Mix> generated_mixes(std::size_t kernels, std::uint32_t slots, std::uint32_t random,
                                 Rng& rng) {
  std::vector<Mix> mixes;
  for (std::size_t kernel = 0; kernel < kernels; ++kernel) {
    for (std::uint32_t held = 1; held < 2 * slots; held *= 2) {
      mixes.emplace_back(kernels)[kernel] = std::min(held, slots);
    }
  }
  for (std::uint32_t i = 0; i < random; ++i) {
    Mix& mix = mixes.emplace_back(kernels);
    std::uint64_t room = slots < 3 || rng.uniform() < kFullShare ? slots : 2 + rng.below(slots - 2);
    while (room > 0) {
      const std::uint32_t held = 1U << rng.below(3);
      if (held > room) continue;
      mix[rng.below(kernels)] += held;
      room -= held;
    }
  }
  return mixes;
}

// Shuffled, since slots differ in what they share with one another.
Seating seat(const Mix& mix, std::uint32_t slots, Rng& rng) {
  Seating seating;
  for (std::size_t kernel = 0; kernel < mix.size(); ++kernel) {
    seating.insert(seating.end(), mix[kernel], kernel);
  }
  seating.resize(slots);
  for (std::size_t i = slots; i > 1; --i) std::swap(seating[i - 1], seating[rng.below(i)]);
  return seating;
}

// Follows the counter's steps, or without one the clock.
class Metronome {
 public:
  explicit Metronome(std::optional<EnergyCounter> counter) : counter_(std::move(counter)) {}

  Result<void> find_period() {
    if (!counter_) return {};
    CT_ASSIGN(const Step first, counter_->step_after(os::now()));
    for (int i = 0; i < kStepsToFindPeriod; ++i) {
      CT_ASSIGN(last_, counter_->step_after(os::now()));
    }
    period_ = (last_.time - first.time) / kStepsToFindPeriod;
    return {};
  }

  // Waits for `steps` more, and returns the power over them; NaN without a counter.
  Result<double> wait(std::uint32_t steps) {
    if (!counter_) {
      std::this_thread::sleep_for(steps * period_);
      return NAN;
    }
    const Step before = last_;
    CT_ASSIGN(last_, counter_->step_after(before.time + steps * period_ - period_ / 5));
    // A step is noticed up to a read late, so the number of periods tells the time better.
    const double periods = std::round(to_seconds(last_.time - before.time) / to_seconds(period_));
    return (last_.joules - before.joules) / (periods * to_seconds(period_));
  }

 private:
  std::optional<EnergyCounter> counter_;
  Nanos period_ = kStepWithoutCounter;
  Step last_;
};

// To more digits than a repeat would agree in.
double rounded(double value) { return std::stod(fmt::format("{:.5g}", value)); }

Result<void> measure_all(std::span<char*> words) {
  CT_ASSIGN(const Options options, parse_options(words));
  CT_TRY(check_output(options.out, options.list));
  formats::ObservationNames names{.kernels = kernel_names(options.kernels)};
  if (names.kernels.empty()) return fail(COTENANT_INVALID, "--kernels names no kernel");
  CT_ASSIGN(const auto device, open_device(options));
  const std::uint32_t slots = device->info().slots;
  Rng rng(options.seed);
  CT_ASSIGN(const std::vector<Mix> mixes,
            options.list.empty() ? generated_mixes(names.kernels.size(), slots, options.random, rng)
                                 : listed_mixes(options.list, names.kernels, slots));
  CT_ASSIGN(const auto runner, MixRunner::open(*device, names.kernels));
  auto counter = options.device == "cpu" ? std::nullopt : open_counter_or_warn();
  if (counter) names.rails = {""};
  Metronome metronome(std::move(counter));
  CT_TRY(metronome.find_period());

  std::vector<formats::ObservationRecord> records;
  for (std::size_t done = 0; done < mixes.size();) {
    const Mix& mix = mixes[done];
    const Seating seating = seat(mix, slots, rng);
    const Nanos start = os::now();
    runner->start(seating);
    CT_TRY(metronome.wait(1));
    CT_ASSIGN(const double watts, metronome.wait(options.steps));
    CT_ASSIGN(const std::vector<double> rates, runner->stop(start + kRampUp));
    for (std::size_t kernel = 0; kernel < mix.size(); ++kernel) {
      double rate = 0;
      for (std::size_t i = 0; i < slots; ++i) rate += seating[i] == kernel ? rates[i] : 0;
      if (mix[kernel] == 0) continue;
      records.push_back({.mix = done,
                         .kernel = kernel,
                         .slots = mix,
                         .watts = {rounded(watts)},
                         .group_ms = rounded(1e3 * mix[kernel] / rate)});
    }
    if (++done % kMixesBetweenSaves != 0 && done != mixes.size()) continue;
    CT_TRY(os::write_file(options.out, {formats::write_observations(names, records)}));
    fmt::print(stderr, "{} of {} mixes on {} slots\n", done, mixes.size(), slots);
  }
  return {};
}

}  // namespace
}  // namespace ct::bench

int main(int argc, char** argv) {
  using namespace ct::bench;
  return run_main("bench_gpu_mixes", kUsage, {argv + 1, argv + argc}, measure_all);
}
