#include "sensors/nvml_reader.hpp"

#include <sys/stat.h>

#include <cstdio>
#include <cstdlib>
#include <thread>

#include "os/clock.hpp"
#include "os/turns.hpp"
#include "sensors/nvml.hpp"
#include "sensors/nvml_report.hpp"
#include "sensors/phase_lock.hpp"
#include "sensors/sensor.hpp"

namespace ct::sensors {
namespace {

using namespace std::chrono_literals;

// On an H100, a count covers the work up to this long before it appears.
constexpr Nanos kCounterLag = 6ms;

// Searches read without pause, and the driver may serve one card at a time.
constexpr Nanos kBetweenSearches = 600ms;

void send_report(NvmlNews news, std::uint32_t card, Nanos at, double value,
                 std::string_view reason = {}) {
  NvmlReport report{news, card, at, value};
  reason.copy(report.reason.data(), report.reason.size() - 1);
  while (::write(kNvmlReportFd, &report, sizeof report) < 0) {
    if (errno != EINTR) std::_Exit(0);  // the daemon has gone
  }
}

void pause_until(Nanos time) { std::this_thread::sleep_for(time - os::now()); }

class CardReader {
 public:
  CardReader(const Nvml& nvml, Nvml::Card card, std::uint32_t index)
      : nvml_(nvml), card_(card), index_(index) {}

  // Returns if the card measures nothing.
  void run() {
    os::ask_for_turns_of(500us);
    const double limit = nvml_.limit_watts(card_).value_or(0);
    const auto joules = nvml_.joules(card_);
    if (joules || joules.error().status != COTENANT_NOT_FOUND) {
      send_report(NvmlNews::counts_energy, index_, os::now(), limit);
      follow_counter();
    }
    if (const auto watts = nvml_.watts(card_); !watts) {
      return send_report(NvmlNews::unreadable, index_, os::now(), 0, watts.error().message);
    }
    send_report(NvmlNews::samples_power, index_, os::now(), limit);
    sum_power();
  }

 private:
  [[noreturn]] void follow_counter() {
    PhaseLock lock(os::now() + index_ * kBetweenSearches);
    double last = 0;
    Nanos moved_at = os::now();
    while (true) {
      pause_until(lock.next_read());
      const Nanos began = os::now();
      const auto joules = nvml_.joules(card_);
      if (!joules) {
        report_failure(joules.error().message);
        continue;
      }
      const bool changed = std::exchange(last, *joules) != *joules;
      if (changed) moved_at = began;
      if (const auto end = lock.observe(began, os::now(), changed)) {
        send_report(NvmlNews::joules, index_, *end - kCounterLag, *joules);
      }
      if (began - moved_at > 2s) report_failure("its energy counter stands still");
      report_temperature();
    }
  }

  [[noreturn]] void sum_power() {
    constexpr int kSamples = 5;
    double joules = 0;
    Nanos last = os::now();
    for (int sample = 0;; sample = (sample + 1) % kSamples) {
      const auto watts = nvml_.watts(card_);
      const Nanos now = os::now();
      const Nanos span = now - std::exchange(last, now);
      if (!watts || span > 2s) {
        report_failure(watts ? "its power went unread for seconds" : watts.error().message);
        continue;
      }
      joules += *watts * to_seconds(span);
      if (sample == 0) send_report(NvmlNews::joules, index_, now, joules);
      report_temperature();
      pause_until(now + kStepLength / kSamples);
    }
  }

  void report_failure(std::string_view reason) const {
    send_report(NvmlNews::failure, index_, os::now() - kCounterLag, 0, reason);
    std::this_thread::sleep_for(kStepLength);
  }

  void report_temperature() {
    const Nanos now = os::now();
    if (now < temperature_due_) return;
    temperature_due_ = now + 950ms;
    if (const auto celsius = nvml_.celsius(card_)) {
      send_report(NvmlNews::celsius, index_, now, *celsius);
    }
  }

  const Nvml& nvml_;
  Nvml::Card card_;
  std::uint32_t index_;
  Nanos temperature_due_{};
};

}  // namespace

int run_nvml_reader(const std::vector<std::string_view>& arguments) {
  struct stat status {};
  if (arguments.empty() || ::fstat(kNvmlReportFd, &status) != 0 || !S_ISFIFO(status.st_mode)) {
    fmt::print(stderr, "{} is for the daemon's own use; try `cotenant sensors`\n", kNvmlCommand);
    return 2;
  }
  const Result<Nvml> nvml = Nvml::open();
  std::vector<std::thread> threads;
  for (std::uint32_t index = 0; index < arguments.size(); ++index) {
    const auto card = nvml ? nvml->find(std::string(arguments[index])) : fail(nvml.error());
    if (card) {
      threads.emplace_back(
          [&nvml, handle = *card, index] { CardReader(*nvml, handle, index).run(); });
    } else {
      send_report(NvmlNews::unreadable, index, os::now(), 0, card.error().message);
    }
  }
  for (std::thread& thread : threads) thread.join();
  // The library may have threads of its own, so it is not unloaded.
  std::_Exit(1);
}

}  // namespace ct::sensors
