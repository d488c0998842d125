// One simulated FPGA on which each kernel has several variants, as in the study by Minhas, Woods
// and Karakonstantis. Jobs run one after another, and the aim is the least sum of their times.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace ct::variants {

struct Method {
  std::string name;
  double load_ms = 0;  // a load displaces the last one; a method that needs none is always there
  double group_ms = 0;
};

struct SimulatedKernel {
  std::string name;
  std::vector<Method> methods;  // at least one
};

struct SimulatedJob {
  std::uint32_t kernel = 0;
  std::uint64_t groups = 1;
};

struct SimulatedEnd {
  std::uint32_t method = 0;  // with which the job ended
  double ms = 0;             // loads included
};

// As the Chooser decides, which starts knowing nothing. Each time that it is shown is off by up to
// the share `noise`, either way.
std::vector<SimulatedEnd> run_chosen(std::span<const SimulatedKernel> kernels,
                                     std::span<const SimulatedJob> jobs, double noise,
                                     std::uint64_t seed);

// The least total of any sequence of choices, made with all times and all later jobs known.
double best_in_hindsight_ms(std::span<const SimulatedKernel> kernels,
                            std::span<const SimulatedJob> jobs);

// The total with one method throughout. A kernel that lacks it takes its first.
double with_one_method_ms(std::span<const SimulatedKernel> kernels,
                          std::span<const SimulatedJob> jobs, const std::string& method);

}  // namespace ct::variants
