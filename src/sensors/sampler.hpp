// Finds the machine's sensors, and reads them on threads of its own.
#pragma once

#include <memory>

#include "config/sensors.hpp"
#include "core/result.hpp"
#include "sensors/readings.hpp"

namespace ct::sensors {

inline constexpr const char* kSysfs = "/sys";

struct Gpu {
  std::string device;  // such as "gpu0"
  std::string uuid;
};

class Sampler {
 public:
  // Opens all that may need root, and starts no thread. Having no sensor is no error.
  static Result<std::unique_ptr<Sampler>> open(const std::string& sysfs,
                                               const config::Sensors& settings);
  virtual ~Sampler() = default;

  // Before `start`. The only board takes the only meter of a fabric; others need `sensors.assign`.
  virtual void add_fpgas(std::vector<std::string> devices) = 0;

  // Decides on the meters, with these cards, and begins to read. It may wait 3 s for NVML, whose
  // process ends with the calling thread.
  virtual void start(const std::vector<Gpu>& gpus) = 0;

  // These two never change after `start`. A note says why something cannot be read.
  virtual const std::vector<Meter>& meters() const = 0;
  virtual const std::vector<std::string>& notes() const = 0;

  // An eventfd, which is written to when `take` has something.
  virtual int ready_fd() const = 0;
  virtual Readings take() = 0;

  // Without a meter of the CPU, its load is read only while this is on. So an idle machine that has
  // no sensor is never woken.
  virtual void watch_load(bool on) = 0;
};

}  // namespace ct::sensors
