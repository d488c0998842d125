#include <nlohmann/json.hpp>

#include "bench/lab.hpp"
#include "bench/support.hpp"
#include "bench/variants/arguments.hpp"
#include "bench/variants/parts.hpp"

namespace ct {
std::string_view peak_kernels();
}

namespace ct::bench {
namespace {

// What a group needs, and not what a variant happens to do. spmv is bound by memory instead.
constexpr std::array kGroupOperations{2.0 * 256 * 256 * 256, 128 * 3.0 * (128 * 129) / 2,
                                      11.0 * 32 * 32 * 64, 0.0};
constexpr double kPeakGroupOperations = 2.0 * (3 << 23);
constexpr std::uint64_t kReadingGroupBytes = 65536;

struct Pace {
  std::vector<double> groups_per_s;
  std::vector<double> watts;  // empty without a meter
};

class DeviceBench {
 public:
  DeviceBench(const cotenant::Client& client, std::string device, const VariantSettings& settings)
      : client_(client), device_(std::move(device)), settings_(settings) {}

  Result<void> print_rows() const {
    const std::uint64_t bytes = std::uint64_t{settings_.megabytes} << 20U;
    const double peak_operations =
        kPeakGroupOperations * peak_of("peak_arithmetic", bytes >> 17U, 4, 1024);
    const double peak_bytes =
        kReadingGroupBytes *
        peak_of("peak_reading", bytes / kReadingGroupBytes, kReadingGroupBytes, 8);
    fmt::print("| {} | peaks | {:.0f} GFLOP/s, {:.0f} GB/s | | | |\n", device_,
               peak_operations / 1e9, peak_bytes / 1e9);
    for (std::size_t i = 0; i < kComparedKernels.size(); ++i) {
      // Of the options, a few megabytes are as much work as all of the others' data.
      const bool is_dense = std::string_view(kComparedKernels[i]) == "binomial";
      const SampledArguments arguments(client_, kComparedKernels[i], is_dense ? bytes / 8 : bytes,
                                       device_);
      const Pace pace = measure(arguments.groups(),
                                [&] { return arguments.submit(arguments.groups(), device_); });
      CT_TRY(arguments.check_result());
      const bool computes = kGroupOperations[i] != 0;
      const double per_group =
          computes ? kGroupOperations[i] : static_cast<double>(arguments.group_bytes());
      std::vector<double> rates, percents, per_joule;
      for (const double groups : pace.groups_per_s) {
        rates.push_back(groups * per_group / 1e9);
        percents.push_back(100 * groups * per_group / (computes ? peak_operations : peak_bytes));
      }
      for (const double watts : pace.watts) per_joule.push_back(rates[per_joule.size()] / watts);
      fmt::print("| {} | {} | {} {}/s | {} | {} | {} |\n", device_, kComparedKernels[i],
                 spread_cell(rates, 1), computes ? "GFLOP" : "GB", spread_cell(percents, 0),
                 spread_cell(pace.watts, 0), spread_cell(per_joule, 1));
    }
    return {};
  }

 private:
  std::optional<double> joules() const {
    const auto power = nlohmann::json::parse(client_.query("power"));
    for (const auto& meter : power["meters"]) {
      if (meter["device"] == device_) return meter["meter_j"].get<double>();
    }
    return std::nullopt;
  }

  // With two jobs queued, so that the device never waits for the client.
  Pace measure(std::uint64_t groups, const std::function<cotenant::Future()>& submit) const {
    submit().get();
    Pace pace;
    for (std::uint32_t round = 0; round <= settings_.rounds; ++round) {
      const std::optional<double> before = joules();
      const Nanos start = os::now();
      std::uint64_t done = groups;
      cotenant::Future running = submit();
      for (; os::now() - start < std::chrono::seconds(1); done += groups)
        std::exchange(running, submit()).get();
      running.get();
      const double seconds = to_seconds(os::now() - start);
      if (round == 0) continue;  // the meter lags, and the clocks settle
      pace.groups_per_s.push_back(static_cast<double>(done) / seconds);
      if (before) pace.watts.push_back((joules().value_or(0) - *before) / seconds);
    }
    return pace;
  }

  double peak_of(const std::string& kernel, std::uint64_t groups, std::size_t in_bytes,
                 std::size_t out_bytes) const {
    const auto in = client_.buffer_on<std::uint8_t>(device_, groups * in_bytes);
    const auto out = client_.buffer_on<std::uint8_t>(device_, groups * out_bytes);
    std::ranges::fill(in, 0x3f);
    in.upload();
    const cotenant::Kernel found = client_.kernel(kernel);
    return std::ranges::max(measure(groups, [&] { return found(in, out); }).groups_per_s);
  }

  const cotenant::Client& client_;
  std::string device_;
  const VariantSettings& settings_;
};

}  // namespace

Result<void> compare_with_peaks(const VariantSettings& settings) {
  CT_ASSIGN(const auto lab, Lab::open({}, true, fmt::format("opencl: {}\n", settings.opencl != 0)));
  const cotenant::Client client({.socket = lab->path("socket")});
  const std::string source = lab->path("peak.c");
  CT_TRY(os::write_file(source, {peak_kernels()}));
  fmt::print(
      "| Device | Kernel | Rate | Share of peak, % | Watts | GFLOP or GB a joule "
      "|\n|---|---|---|---|---|---|\n");
  for (const auto& device : nlohmann::json::parse(client.query("devices"))) {
    CT_TRY(device["kind"] == "cpu"
               ? lab->cotenant({"kernel", "add", source, "--flag=-ffp-contract=fast"})
               : lab->cotenant({"kernel", "add", source, "--lang", device["kind"]}));
    CT_TRY(DeviceBench(client, device["name"], settings).print_rows());
  }
  return {};
}

}  // namespace ct::bench
