// One run of a jobs file, under cotenant or under a peer.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bench/gpu/crew.hpp"
#include "bench/gpu/energy.hpp"
#include "bench/gpu/servers.hpp"
#include "formats/jobs.hpp"
#include "os/memory.hpp"

namespace ct::bench {

// In order of arrival, from 0 on.
using Jobs = std::span<const formats::JobRow>;

struct Trial {
  double makespan_s = 0;
  double mean_response_s = 0;
  std::optional<double> energy_j;
};

struct DaemonSetup {
  std::vector<std::string> arguments;  // for `cotenant serve`
  std::string device;
  std::string observations_path;  // not empty: where to save what the daemon measured
};

// On a new daemon. A job that fails, or an output that is not the right one, is an error.
Result<Trial> run_on_daemon(Jobs jobs, const DaemonSetup& setup, const EnergyCounter* counter);

struct PeerSetup {
  std::uint32_t servers = 0;     // streams of one process, or MPS clients
  std::uint32_t percentage = 0;  // of the SMs, for each MPS client; 0 for streams

  // "streams:8" or "mps:16@25".
  std::string name() const;
};

// Refuses jobs of kernels that the peers have no copy of.
Result<void> check_peers_can_run(Jobs jobs);

// Plain CUDA processes that take jobs from one queue, in order of arrival.
class Peers {
 public:
  static Result<std::unique_ptr<Peers>> start(const PeerSetup& setup, std::size_t max_jobs);

  explicit Peers(os::TempFolder folder) : folder_(std::move(folder)) {}

  // On the first `servers` of them.
  Result<Trial> run(Jobs jobs, std::uint32_t servers, const EnergyCounter* counter) const;

 private:
  std::vector<Assignment> assign(std::uint32_t servers) const;

  os::TempFolder folder_;
  os::Mapping queue_;
  std::unique_ptr<MpsServer> mps_;  // null for streams
  std::unique_ptr<Crew> crew_;      // last, so that it ends before the server
};

}  // namespace ct::bench
