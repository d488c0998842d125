// bench_simgrid actors|callbacks SLOTS FILE: SimGrid's half of bench_sim. It starts jobs in order,
// each once it has arrived and its slots are free. A job is one execution, however wide it is.
//
//   each line of FILE:   ARRIVAL_S DURATION_S SLOTS
//   it prints:           MAKESPAN_S MEAN_RESPONSE_S PROCESSOR_S
#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <simgrid/kernel/Timer.hpp>
#include <simgrid/s4u.hpp>

#include "core/text.hpp"
#include "os/clock.hpp"

namespace ct::bench {
namespace {

namespace s4u = simgrid::s4u;

constexpr double kFlopsPerSecond = 1e9;

struct Job {
  double arrival_s = 0;
  double duration_s = 0;
  std::size_t slots = 0;
};

// SimGrid runs one actor at a time, so they can share this without a lock.
class Queue {
 public:
  Queue(std::vector<Job> jobs, std::size_t slots) : jobs_(std::move(jobs)), free_(slots) {}

  bool empty() const { return next_ == jobs_.size(); }
  bool first_fits() const { return !empty() && first().slots <= free_; }
  const Job& first() const { return jobs_[next_]; }

  const Job& take() {
    free_ -= first().slots;
    return jobs_[next_++];
  }

  void finish(const Job& job) {
    free_ += job.slots;
    makespan_s_ = s4u::Engine::get_clock();
    responses_s_ += makespan_s_ - job.arrival_s;
  }

  double makespan_s() const { return makespan_s_; }
  double mean_response_s() const { return responses_s_ / static_cast<double>(jobs_.size()); }

 private:
  std::vector<Job> jobs_;
  std::size_t next_ = 0;
  std::size_t free_;
  double makespan_s_ = 0;
  double responses_s_ = 0;
};

// One long-lived actor on each host. There is no dispatcher, and so no message.
void run_actors(const s4u::Engine& engine, Queue& queue) {
  const s4u::SemaphorePtr work = s4u::Semaphore::create(0);
  std::size_t parked = 0;
  const auto pass_on = [&] {
    if (parked == 0 || !(queue.empty() || queue.first_fits())) return;
    --parked;
    work->release();
  };
  const auto serve = [&] {
    while (!queue.empty()) {
      if (!queue.first_fits()) {
        ++parked;
        work->acquire();
        continue;
      }
      const Job& job = queue.take();
      pass_on();
      if (job.arrival_s > s4u::Engine::get_clock()) s4u::this_actor::sleep_until(job.arrival_s);
      s4u::this_actor::execute(job.duration_s * kFlopsPerSecond);
      queue.finish(job);
    }
    pass_on();
  };
  for (s4u::Host* host : engine.get_all_hosts()) s4u::Actor::create("worker", host, serve);
  engine.run();
}

// No actors, and so no context switches.
void run_callbacks(const s4u::Engine& engine, Queue& queue) {
  struct Seat {
    s4u::Host* host = nullptr;
    const Job* job = nullptr;
    s4u::ExecPtr exec;
    s4u::ExecPtr previous;  // SimGrid still uses it when the callback returns
  };
  std::vector<Seat> seats;
  for (s4u::Host* host : engine.get_all_hosts()) seats.push_back({host});
  bool timer_is_set = false;

  std::function<void(double)> dispatch = [&](double now) {
    while (queue.first_fits() && queue.first().arrival_s <= now) {
      Seat& seat = *std::ranges::find(seats, nullptr, &Seat::job);
      seat.job = &queue.take();
      seat.previous = std::exchange(seat.exec, s4u::Exec::init());
      seat.exec->set_flops_amount(seat.job->duration_s * kFlopsPerSecond);
      seat.exec->set_host(seat.host)->start();
    }
    if (!queue.first_fits() || std::exchange(timer_is_set, true)) return;
    const double due = queue.first().arrival_s;
    simgrid::kernel::timer::Timer::set(due, [&, due] {
      timer_is_set = false;
      dispatch(due);
    });
  };
  s4u::Activity::on_completion_cb([&](const s4u::Activity& ended) {
    Seat& seat = *std::ranges::find_if(seats, [&](const Seat& s) { return s.exec == &ended; });
    queue.finish(*std::exchange(seat.job, nullptr));
    dispatch(s4u::Engine::get_clock());
  });
  dispatch(0);
  engine.run();
}

}  // namespace
}  // namespace ct::bench

int main(int argc, char** argv) {
  using namespace ct::bench;
  const s4u::Engine engine(&argc, argv);  // takes SimGrid's own options away
  const std::uint64_t slots = argc == 4 ? ct::parse_unsigned(argv[2]).value_or(0) : 0;
  if (slots == 0) {
    fmt::print(stderr, "bench_simgrid is started by bench_sim\n");
    return 2;
  }
  std::vector<Job> jobs;
  std::ifstream file(argv[3]);
  for (Job job; file >> job.arrival_s >> job.duration_s >> job.slots;) jobs.push_back(job);
  Queue queue(std::move(jobs), slots);

  s4u::NetZone* zone = s4u::create_empty_zone("device");
  for (std::uint64_t slot = 0; slot < slots; ++slot) {
    zone->create_host(std::to_string(slot), kFlopsPerSecond)->seal();
  }
  zone->seal();

  const ct::Nanos start = ct::os::thread_cpu_time();
  (std::string_view(argv[1]) == "actors" ? run_actors : run_callbacks)(engine, queue);
  fmt::print("{} {} {}\n", queue.makespan_s(), queue.mean_response_s(),
             ct::to_seconds(ct::os::thread_cpu_time() - start));
  return 0;
}
