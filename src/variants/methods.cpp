#include "variants/methods.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/rng.hpp"
#include "variants/chooser.hpp"

namespace ct::variants {
namespace {

double work_ms(const Method& method, std::uint64_t groups) {
  return method.group_ms * static_cast<double>(groups);
}

class Fabric {
 public:
  bool holds(const Method& method) const { return method.load_ms == 0 || loaded_ == &method; }

  // Returns how long that took.
  double load(const Method& method) {
    if (holds(method)) return 0;
    loaded_ = &method;
    return method.load_ms;
  }

 private:
  const Method* loaded_ = nullptr;
};

class ChosenRun {
 public:
  ChosenRun(double noise, std::uint64_t seed) : noise_(noise), rng_(seed) {}

  SimulatedEnd run(const SimulatedKernel& kernel, const SimulatedJob& job) {
    const Chooser::Choice choice =
        chooser_.choose({}, options_of(kernel, job.kernel), job.groups, true);
    const Method& first = kernel.methods[choice.option];
    std::uint64_t groups = job.groups;
    if (choice.patience) {
      const double within_patience = std::ceil(to_millis(*choice.patience) / first.group_ms);
      groups = static_cast<std::uint64_t>(std::min(within_patience, static_cast<double>(groups)));
    }
    const Chooser::Ticket ticket = enter(kernel, job, choice.option, job.groups);
    const double load_ms = fabric_.load(first);
    const std::uint64_t left = job.groups - groups;
    const auto other = left == 0
                           ? std::nullopt
                           : chooser_.rethink({}, options_of(kernel, job.kernel), choice.option,
                                              left, as_seen(work_ms(first, left)));
    if (!other)
      return {static_cast<std::uint32_t>(choice.option), end(ticket, first, load_ms, job.groups)};

    const double tried_ms = end(ticket, first, load_ms, groups);
    const Method& second = kernel.methods[*other];
    const Chooser::Ticket moved = enter(kernel, job, *other, left);
    return {static_cast<std::uint32_t>(*other),
            tried_ms + end(moved, second, fabric_.load(second), left)};
  }

 private:
  std::vector<Option> options_of(const SimulatedKernel& kernel, std::uint64_t number) const {
    std::vector<Option> options;
    options.reserve(kernel.methods.size());
    for (const Method& method : kernel.methods) {
      options.push_back(
          {.work = WorkKey{number << 32U | options.size()}, .is_loaded = fabric_.holds(method)});
    }
    return options;
  }

  Chooser::Ticket enter(const SimulatedKernel& kernel, const SimulatedJob& job, std::size_t method,
                        std::uint64_t groups) {
    return chooser_.enter({}, options_of(kernel, job.kernel)[method], groups);
  }

  double end(const Chooser::Ticket& ticket, const Method& method, double load_ms,
             std::uint64_t groups) {
    const Nanos run = as_seen(work_ms(method, groups));
    chooser_.leave({}, ticket, {as_seen(load_ms), run, run, groups});
    return load_ms + work_ms(method, groups);
  }

  Nanos as_seen(double ms) {
    return Nanos(std::llround(std::min(ms * 1e6 * (1 + noise_ * (2 * rng_.uniform() - 1)), 1e18)));
  }

  double noise_;
  Rng rng_;
  Fabric fabric_;
  Chooser chooser_{std::array{Device{.loads_displace = true}}};
};

}  // namespace

std::vector<SimulatedEnd> run_chosen(std::span<const SimulatedKernel> kernels,
                                     std::span<const SimulatedJob> jobs, double noise,
                                     std::uint64_t seed) {
  ChosenRun run(noise, seed);
  std::vector<SimulatedEnd> ends;
  ends.reserve(jobs.size());
  for (const SimulatedJob& job : jobs) ends.push_back(run.run(kernels[job.kernel], job));
  return ends;
}

// Keeps the least total that leaves each design loaded. A job without a load leaves them all.
double best_in_hindsight_ms(std::span<const SimulatedKernel> kernels,
                            std::span<const SimulatedJob> jobs) {
  std::map<const Method*, double> totals;
  double least = 0;
  for (const SimulatedJob& job : jobs) {
    double resident_ms = INFINITY;
    std::vector<std::pair<const Method*, double>> loaded;
    for (const Method& method : kernels[job.kernel].methods) {
      const double ms = work_ms(method, job.groups);
      const auto kept = totals.find(&method);
      const double before =
          std::min(least + method.load_ms, kept == totals.end() ? INFINITY : kept->second);
      if (method.load_ms == 0) {
        resident_ms = std::min(resident_ms, ms);
      } else {
        loaded.emplace_back(&method, before + ms);
      }
    }
    least += resident_ms;
    for (auto& [method, total] : totals) total += resident_ms;
    for (const auto& [method, total] : loaded) {
      double& kept = totals.try_emplace(method, total).first->second;
      kept = std::min(kept, total);
      least = std::min(least, total);
    }
  }
  return least;
}

double with_one_method_ms(std::span<const SimulatedKernel> kernels,
                          std::span<const SimulatedJob> jobs, const std::string& method) {
  Fabric fabric;
  double total = 0;
  for (const SimulatedJob& job : jobs) {
    const std::vector<Method>& methods = kernels[job.kernel].methods;
    const auto named = std::ranges::find(methods, method, &Method::name);
    const Method& taken = named == methods.end() ? methods.front() : *named;
    total += fabric.load(taken) + work_ms(taken, job.groups);
  }
  return total;
}

}  // namespace ct::variants
