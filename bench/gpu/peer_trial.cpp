#include <fcntl.h>

#include <algorithm>

#include "bench/gpu/queue.hpp"
#include "bench/gpu/trial.hpp"
#include "core/text.hpp"
#include "samples/samples.hpp"

namespace ct::bench {

std::string PeerSetup::name() const {
  if (percentage == 0) return fmt::format("streams:{}", servers);
  return fmt::format("mps:{}@{}", servers, percentage);
}

Result<void> check_peers_can_run(Jobs jobs) {
  for (const formats::JobRow& job : jobs) {
    if (std::ranges::count(samples::probe_kernels(), to_lower(job.kernel)) != 0) continue;
    return fail(COTENANT_INVALID, "streams and mps run only the probes, and line {} has '{}'",
                job.line, printable(job.kernel));
  }
  return {};
}

Result<std::unique_ptr<Peers>> Peers::start(const PeerSetup& setup, std::size_t max_jobs) {
  CT_ASSIGN(auto folder, os::TempFolder::create());
  auto peers = std::make_unique<Peers>(std::move(folder));
  const std::string path = peers->folder_.path() + "/queue";
  const std::size_t bytes = sizeof(QueueHead) + max_jobs * sizeof(QueuedJob);
  CT_TRY(os::write_file(path, {std::string(bytes, '\0')}));
  CT_ASSIGN(const os::Fd file, os::own(::open(path.c_str(), O_RDWR | O_CLOEXEC), "open " + path));
  CT_ASSIGN(peers->queue_, os::Mapping::shared(file.get(), bytes));

  // By default, more than 8 streams would share hardware queues.
  std::vector<std::string> environment{without_mps(peers->folder_),
                                       "CUDA_DEVICE_MAX_CONNECTIONS=32"};
  if (setup.percentage != 0) {
    CT_ASSIGN(peers->mps_, MpsServer::start());
    environment = peers->mps_->environment();
    environment.push_back(fmt::format("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE={}", setup.percentage));
  }
  const std::vector<std::string> queues(peers->mps_ ? setup.servers : 1, path);
  CT_ASSIGN(peers->crew_, Crew::start("bench_gpu_queue_peer", environment, queues));
  if (!peers->mps_) return peers;
  // With the queue still empty, this only waits until every client has started.
  CT_TRY(peers->crew_->run(peers->assign(setup.servers)));
  CT_TRY(peers->mps_->check_clients(setup.servers));
  return peers;
}

std::vector<Assignment> Peers::assign(std::uint32_t servers) const {
  if (!mps_) return {{0, {.streams = servers}}};
  std::vector<Assignment> assignments(servers);
  for (std::size_t i = 0; i < servers; ++i) assignments[i].tenant = i;
  return assignments;
}

Result<Trial> Peers::run(Jobs jobs, std::uint32_t servers, const EnergyCounter* counter) const {
  auto& queue = queue_.as<QueueHead>();
  CT_ASSERT(sizeof queue + jobs.size() * sizeof(QueuedJob) <= queue_.bytes().size());
  queue.count = jobs.size();
  queue.next = 0;
  const std::span<QueuedJob> queued(queue.jobs(), jobs.size());
  std::uint64_t groups_left = 0;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    queued[i] = {{}, jobs[i].groups, static_cast<std::int64_t>(jobs[i].arrival_s * 1e9), 0};
    to_lower(jobs[i].kernel).copy(queued[i].kernel.data(), queued[i].kernel.size() - 1);
    groups_left += jobs[i].groups;
  }

  const std::vector<Assignment> assignments = assign(servers);
  CT_TRY(crew_->prepare(assignments));
  CT_ASSIGN(const EnergyWindow window, EnergyWindow::open(counter));
  CT_ASSIGN(const auto progress, crew_->run_from(window.start(), assignments));
  for (const Progress& each : progress) groups_left -= each.groups;
  if (groups_left != 0) return fail(COTENANT_SYSTEM, "the peers did not run each group once");

  Trial trial;
  Nanos end = window.start();
  for (const QueuedJob& job : queued) {
    end = std::max(end, Nanos(job.finished_ns));
    const Nanos response = Nanos(job.finished_ns - job.arrival_ns) - window.start();
    trial.mean_response_s += to_seconds(response) / static_cast<double>(jobs.size());
  }
  trial.makespan_s = to_seconds(end - window.start());
  CT_ASSIGN(trial.energy_j, window.close(end));
  return trial;
}

}  // namespace ct::bench
