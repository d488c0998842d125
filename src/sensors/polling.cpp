#include "sensors/polling.hpp"

#include <algorithm>

#include "os/clock.hpp"
#include "sensors/load.hpp"
#include "sensors/suspension.hpp"
#include "sensors/tally.hpp"
#include "sensors/unit_check.hpp"

namespace ct::sensors {
namespace {

constexpr Nanos kSlowRound = std::chrono::seconds(1);
constexpr std::int64_t kMostSamplesInStep = 4;

std::vector<Rail> rails_of(const WiredMeter& wired) {
  std::vector<Rail> rails;
  rails.reserve(wired.sensors.size());
  for (const PowerSensor& sensor : wired.sensors) rails.push_back(sensor.rail);
  return rails;
}

class MeterPoller {
 public:
  MeterPoller(std::size_t index, const WiredMeter& wired)
      : sensors_(wired.sensors),
        tally_(index, rails_of(wired)),
        values_(sensors_.size()),
        read_at_(sensors_.size()),
        checks_(sensors_.size()) {
    for (const PowerSensor& sensor : sensors_) {
      step_ = std::max(step_, sensor.step);
      if (!sensor.rail.counts_energy) interval_ = std::min(interval_, sensor.interval);
    }
    if (wired.meter.device == kCpuMeter) load_.emplace();
  }

  void run(Station& station) {
    Nanos begin = os::now();
    sample();
    while (true) {
      const std::int64_t samples = samples_in_step();
      for (std::int64_t i = 1; i <= samples; ++i) {
        if (!station.sleep_until(begin + step_ * i / samples)) return;
        sample();
        if (os::now() >= begin + step_) break;
      }
      publish(station.outbox);
      // After a delay, the steps that were missed are not made up for with short ones.
      begin += step_;
      if (const Nanos now = os::now(); now > begin + step_ / 2) begin = now;
    }
  }

 private:
  // As many as bring new values, but a slow bus is left free most of the time.
  std::int64_t samples_in_step() const {
    const Nanos gap = std::max(interval_, 4 * round_takes_);
    return std::clamp<std::int64_t>((step_ + gap / 4) / gap, 1, kMostSamplesInStep);
  }

  void sample() {
    const Nanos began = os::now();
    for (std::size_t i = 0; i < sensors_.size(); ++i) {
      const PowerSensor& sensor = sensors_[i];
      const bool still_holds = !sensor.rail.counts_energy && values_[i] &&
                               sensor.interval > step_ && began - read_at_[i] < sensor.interval;
      if (still_holds) continue;
      values_[i] = sensor.read();
      read_at_[i] = began;
    }
    const Nanos ended = os::now();
    round_takes_ += (ended - began - round_takes_) / 4;
    if (suspension_.happened()) tally_.interrupt(kSuspended);
    tally_.add(ended, values_);
  }

  void publish(Outbox& outbox) {
    const std::optional<Step> step = tally_.close();
    if (!step) return;
    outbox.post(*step, load_ ? load_->take(step->begin, step->end) : std::nullopt);
    for (std::size_t i = 0; i < step->rail_watts.size(); ++i) {
      if (auto warning = checks_[i].judge(sensors_[i], step->rail_watts[i])) outbox.warn(*warning);
    }
  }

  const std::vector<PowerSensor>& sensors_;
  Tally tally_;
  std::vector<Result<double>> values_;
  std::vector<Nanos> read_at_;
  std::vector<UnitCheck> checks_;
  Nanos step_ = kStepLength;
  Nanos interval_ = kSlowRound;
  Nanos round_takes_{};
  Suspension suspension_;
  std::optional<LoadCounter> load_;
};

}  // namespace

void poll_meter(Station& station, std::size_t index, const WiredMeter& wired) {
  MeterPoller(index, wired).run(station);
}

void poll_thermometers(Station& station, const std::vector<Thermometer>& thermometers) {
  do {
    for (const Thermometer& thermometer : thermometers) {
      const auto celsius = thermometer.celsius();
      if (!celsius) continue;
      station.outbox.post(Temperature{thermometer.name, os::now(), *celsius * thermometer.scale});
    }
  } while (station.sleep_until(os::now() + kSlowRound));
}

void patrol_meters(Station& station) {
  while (station.sleep_until(os::now() + kSlowRound)) station.outbox.patrol(os::now());
}

}  // namespace ct::sensors
