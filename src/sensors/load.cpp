#include "sensors/load.hpp"

#include <sys/eventfd.h>

#include "os/clock.hpp"
#include "sensors/sensor.hpp"

namespace ct::sensors {

std::optional<CpuLoad> LoadCounter::take(Nanos begin, Nanos end) {
  const auto before = std::exchange(last_, os::read_cpu_ticks());
  if (!before || !last_) return std::nullopt;
  // Time spent waiting for I/O can go back.
  const auto spent = [&](std::uint64_t os::CpuTicks::*field) {
    return std::max(0.0, static_cast<double>(*last_.*field) - static_cast<double>(*before.*field));
  };
  const double user = spent(&os::CpuTicks::user);
  const double kernel = spent(&os::CpuTicks::kernel);
  const double total = user + kernel + spent(&os::CpuTicks::idle);
  if (total == 0) return std::nullopt;
  return CpuLoad{begin, end, user / total, kernel / total,
                 static_cast<std::uint32_t>(::sysconf(_SC_NPROCESSORS_ONLN))};
}

void LoadWatch::want(bool on) {
  if (on_ == on) return;
  on_ = on;
  if (!on) return;
  was_on_ = true;
  if (parked_.exchange(false)) ::eventfd_write(bell_.get(), 1);
}

void LoadWatch::run(Station& station) {
  while (true) {
    parked_ = true;
    if (!is_wanted() && !station.sleep_until(std::nullopt, bell_.get())) return;
    parked_ = false;
    eventfd_t ignored = 0;
    ::eventfd_read(bell_.get(), &ignored);
    LoadCounter counter;
    Nanos begin = os::now();
    do {
      if (!station.sleep_until(begin + kStepLength)) return;
      const Nanos end = os::now();
      if (const auto load = counter.take(begin, end)) station.outbox.post(*load);
      begin = end;
    } while (is_wanted());
  }
}

}  // namespace ct::sensors
