// Shares and guarantees, between tenants that each have a socket.
#include <algorithm>
#include <cotenant/cotenant.hpp>
#include <deque>
#include <nlohmann/json.hpp>
#include <thread>

#include "bench/lab.hpp"
#include "bench/support.hpp"
#include "bench/tenants/parts.hpp"
#include "core/rng.hpp"
#include "os/clock.hpp"

namespace ct::bench {
namespace {

using namespace std::chrono_literals;

constexpr std::uint32_t kRoundsPerGroup = 50'000;  // of `spin`: about 100 µs

// What a tenant keeps the daemon supplied with.
struct Flood {
  const char* name;
  std::uint64_t groups = 1;
  std::uint32_t rounds = kRoundsPerGroup;
  std::size_t in_flight = 8;
  int clients = 1;
  bool daemon_fed = true;
  const char* command = nullptr;  // in place of kernels
};

const Flood kLongJobs{"jobs of 2,000 groups", 2000};
const Flood kTinyJobs{"16,000 empty jobs in flight", 1, 0, 16'000};
const Flood kSmallCalls{"small calls of 4 clients", 1, 2000, 1000, 4, false};
const Flood kCommands{.name = "commands of 50 ms",
                      .command = "timeout 0.05 sh -c 'while :; do :; done'; true"};

void keep_flooding(const std::stop_token& stop, const std::string& socket, const Flood& flood) {
  const cotenant::Client client({.socket = socket, .daemon_fed = flood.daemon_fed});
  const auto rounds = client.buffer<std::uint32_t>(flood.groups);
  const auto results = client.buffer<std::uint64_t>(flood.groups);
  std::fill(rounds.begin(), rounds.end(), flood.rounds);
  const cotenant::Kernel spin = client.kernel("spin");
  for (std::deque<cotenant::Future> jobs; !stop.stop_requested();) {
    while (jobs.size() < flood.in_flight) jobs.push_back(spin(rounds, results));
    if (!jobs.front().wait_for(50ms)) continue;
    jobs.front().get();
    jobs.pop_front();
  }
}

Result<void> start_flood(const Lab& lab, const std::string& tenant, const Flood& flood,
                         std::vector<std::jthread>& threads) {
  if (flood.command != nullptr)
    return lab.cotenant({"submit", "--array", "50000", "sh", "-c", flood.command}, tenant)
        .map([](const auto&) {});
  for (int i = 0; i < flood.clients; ++i)
    threads.emplace_back(keep_flooding, lab.path(tenant), flood);
  return {};
}

Result<std::vector<double>> slot_seconds(const Lab& lab) {
  CT_ASSIGN(const std::string text, lab.cotenant({"tenants", "--json"}));
  std::vector<double> seconds;
  for (const auto& tenant : nlohmann::json::parse(text)) seconds.push_back(tenant["slot_s"]);
  seconds.resize(3);
  return seconds;
}

Result<void> contend(const std::array<const Flood*, 3>& floods, std::uint32_t seconds) {
  constexpr std::array kWeights{1.0, 2.0, 3.0};
  CT_ASSIGN(const auto lab,
            Lab::open({{"a", "weight: 1"}, {"b", "weight: 2"}, {"c", "weight: 3"}}));
  std::vector<std::jthread> threads;
  for (std::size_t i = 0; i < floods.size(); ++i)
    CT_TRY(start_flood(*lab, std::string(1, static_cast<char>('a' + i)), *floods[i], threads));
  std::this_thread::sleep_for(500ms);
  CT_ASSIGN(const auto before, slot_seconds(*lab));
  std::this_thread::sleep_for(std::chrono::seconds(seconds));
  CT_ASSIGN(const auto after, slot_seconds(*lab));
  double total = 0;
  for (std::size_t i = 0; i < floods.size(); ++i) total += after[i] - before[i];
  for (std::size_t i = 0; i < floods.size(); ++i) {
    const double share = (after[i] - before[i]) / total;
    fmt::print("  weight {}, {:30} {:.3f} of the slot time, {:+.1f}% off\n", kWeights[i],
               floods[i]->name, share, 100 * (share / (kWeights[i] / 6) - 1));
  }
  fmt::print("  {:.2f} slots were held on average\n\n", total / seconds);
  return {};
}

// In milliseconds and in order, from before the call until the kernel runs.
Result<std::vector<double>> start_delays(const Lab& lab, bool daemon_fed, std::uint32_t seconds) {
  const cotenant::Client client({.socket = lab.path("calm"), .daemon_fed = daemon_fed});
  CT_ASSIGN(const std::string code, os::read_file(sibling_program("libbench_stamp.so"), 1U << 24U));
  client.add_kernels(code);
  const cotenant::Kernel stamp = client.kernel("stamp");
  const auto began = client.buffer<std::int64_t>(1);
  for (int warm_up = 0; warm_up < 20; ++warm_up) stamp(began).get();
  Rng rng(1);
  std::vector<double> delays;
  for (const Nanos until = os::now() + std::chrono::seconds(seconds); os::now() < until;) {
    // Long enough for the flood to have every slot again.
    std::this_thread::sleep_for(std::chrono::microseconds(2000 + rng.below(2000)));
    const Nanos asked = os::now();
    stamp(began).get();
    delays.push_back(to_millis(Nanos(began[0]) - asked));
  }
  std::ranges::sort(delays);
  return delays;
}

}  // namespace

Result<void> measure_shares(std::uint32_t seconds) {
  fmt::print("shares: over {} s\n", seconds);
  CT_TRY(contend({&kLongJobs, &kLongJobs, &kLongJobs}, seconds));
  CT_TRY(contend({&kCommands, &kCommands, &kCommands}, seconds));
  return contend({&kSmallCalls, &kCommands, &kLongJobs}, seconds);
}

Result<void> measure_guarantee(std::uint32_t seconds) {
  fmt::print("guarantee: ms until the kernel runs; median, 99th percentile and longest\n");
  for (const Flood* flood :
       {static_cast<const Flood*>(nullptr), &kLongJobs, &kTinyJobs, &kSmallCalls}) {
    CT_ASSIGN(const auto lab, Lab::open({{"calm", "guaranteed: 1"}, {"flood", "weight: 100"}}));
    std::vector<std::jthread> threads;
    if (flood != nullptr) CT_TRY(start_flood(*lab, "flood", *flood, threads));
    for (const bool daemon_fed : {false, true}) {
      CT_ASSIGN(const auto delays, start_delays(*lab, daemon_fed, seconds));
      fmt::print("  {:30} {:11} {:6.3f} {:6.3f} {:7.3f}  of {} calls\n",
                 flood != nullptr ? flood->name : "no flood", daemon_fed ? "daemon-fed" : "leased",
                 median(delays), delays[delays.size() * 99 / 100], delays.back(), delays.size());
    }
  }
  return {};
}

}  // namespace ct::bench
