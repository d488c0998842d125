// Empty tasks on StarPU, in one process. The policy and workers come from StarPU's own variables.
// Prints {"jobs_per_s": ..., "round_trip_us": ...}.
//
// As in StarPU's own overhead benchmarks, tasks are made before the clock starts, have no data, and
// are waited for together. All of that favours StarPU.
#include <starpu.h>

#include <algorithm>
#include <vector>

#include "core/result.hpp"
#include "core/statistics.hpp"
#include "os/clock.hpp"

namespace {

using ct::Nanos;
using ct::to_seconds;
using ct::os::now;

constexpr double kSeconds = 0.2;

void do_nothing(void** /*buffers*/, void* /*argument*/) {}

// dmda needs a model; a constant one costs it least.
double constant_cost(starpu_task* /*task*/, unsigned /*implementation*/) { return 1; }

void prepare(starpu_task& task, starpu_codelet& codelet) {
  starpu_task_init(&task);
  task.cl = &codelet;
}

double measure_rate(starpu_codelet& codelet, std::size_t batch) {
  std::vector<starpu_task> tasks(batch);
  for (starpu_task& task : tasks) prepare(task, codelet);
  const auto run_batch = [&] {
    for (starpu_task& task : tasks) CT_ASSERT(starpu_task_submit(&task) == 0);
    CT_ASSERT(starpu_task_wait_for_all() == 0);
  };
  run_batch();  // allocates StarPU's side of each task, which later batches reuse
  std::size_t done = 0;
  const Nanos start = now();
  for (; to_seconds(now() - start) < kSeconds; done += batch) run_batch();
  const double rate = static_cast<double>(done) / to_seconds(now() - start);
  for (starpu_task& task : tasks) starpu_task_clean(&task);
  return rate;
}

// Waiting by polling keeps the caller awake, as cotenant's client is; blocking frees its core.
double measure_round_trip_us(starpu_codelet& codelet, bool poll) {
  starpu_task task;
  prepare(task, codelet);
  task.detach = 0;
  std::vector<double> trips_us;
  const Nanos start = now();
  for (Nanos before = start; to_seconds(before - start) < kSeconds; before = now()) {
    CT_ASSERT(starpu_task_submit(&task) == 0);
    while (poll && starpu_task_finished(&task) == 0) {
    }
    CT_ASSERT(starpu_task_wait(&task) == 0);
    trips_us.push_back(to_seconds(now() - before) * 1e6);
  }
  starpu_task_clean(&task);
  return ct::spread_of(std::move(trips_us)).median;
}

}  // namespace

int main() {
  if (starpu_init(nullptr) != 0) return 1;
  starpu_perfmodel model{};
  model.type = STARPU_COMMON;
  model.cost_function = constant_cost;
  model.symbol = "empty";
  starpu_codelet codelet;
  starpu_codelet_init(&codelet);
  codelet.cpu_funcs[0] = do_nothing;
  const std::string_view policy = starpu_sched_ctx_get_sched_policy(0)->policy_name;
  if (policy == "dmda") codelet.model = &model;

  const double rate = std::max(measure_rate(codelet, 1024), measure_rate(codelet, 16384));
  const double trip_us =
      std::min(measure_round_trip_us(codelet, false), measure_round_trip_us(codelet, true));
  fmt::print("{{\"jobs_per_s\": {}, \"round_trip_us\": {}}}\n", rate, trip_us);
  starpu_shutdown();
}
