// A stand-in for libnvidia-ml, with a counter that moves every 100 ms as an H100's does. Every UUID
// that begins with "GPU-" is a card, and all draw the same.
//
// COTENANT_FAKE_NVML_WATTS names a file that is read every 2 ms. It holds the watts, which are 100
// until it does, and may go on with a word: "hang" blocks reads, "lost" fails them, "die" exits.
// COTENANT_FAKE_NVML_LACKS may hold "energy", "field" and "usage".
#include <cstdlib>
#include <mutex>
#include <thread>

#include "os/clock.hpp"
#include "os/file.hpp"
#include "sensors/nvml.hpp"

namespace {

using namespace ct;
using namespace std::chrono_literals;

constexpr Nanos kPeriod = 100ms;
constexpr Nanos kLag = 6ms;
constexpr int kNotFound = 6;
constexpr int kLost = 15;

class FakeCard {
 public:
  // As if it had drawn the same since boot, so that a second process finds the counter moved on.
  FakeCard() {
    read_orders();
    joules_ = watts_ * to_seconds(summed_to_);
    shown_ = counted_ = watts_ * to_seconds(window_end_ - kPeriod);
  }

  void advance() {
    const std::lock_guard lock(mutex_);
    const Nanos now = os::now();
    for (; window_end_ <= now; window_end_ += kPeriod) {
      shown_ = counted_;
      counted_ = joules_ + watts_ * to_seconds(window_end_ - summed_to_);
    }
    joules_ += watts_ * to_seconds(now - summed_to_);
    summed_to_ = now;
    if (now >= window_end_ - kPeriod + kLag) shown_ = counted_;
    read_orders();
  }

  int read(double& joules, double& watts) {
    advance();
    while (is_told("hang")) std::this_thread::sleep_for(10ms);
    if (is_told("die")) std::_Exit(1);
    if (is_told("lost")) return kLost;
    const std::lock_guard lock(mutex_);
    joules = shown_;
    watts = watts_;
    return 0;
  }

 private:
  void read_orders() {
    const std::string text = os::read_file(file_, 100).value_or("");
    if (text.empty()) return;
    watts_ = std::strtod(text.c_str(), nullptr);
    orders_ = text;
  }

  bool is_told(const char* word) {
    const std::lock_guard lock(mutex_);
    return orders_.find(word) != std::string::npos;
  }

  const std::string file_ = os::environment("COTENANT_FAKE_NVML_WATTS");
  std::mutex mutex_;
  std::string orders_;
  double watts_ = 100;
  Nanos summed_to_ = os::now();
  Nanos window_end_ = (summed_to_ / kPeriod + 1) * kPeriod;
  double joules_ = 0;
  double counted_ = 0;  // at the last window's end
  double shown_ = 0;
};

FakeCard& card() {
  static auto* const only = new FakeCard;
  return *only;
}

bool lacks(const char* feature) {
  return os::environment("COTENANT_FAKE_NVML_LACKS").find(feature) != std::string::npos;
}

int read_milliwatts(unsigned& milliwatts) {
  double joules = 0;
  double watts = 0;
  const int code = card().read(joules, watts);
  milliwatts = static_cast<unsigned>(watts * 1e3);
  return code;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int nvmlInit_v2() {
  std::thread([&only = card()] {
    for (;; std::this_thread::sleep_for(2ms)) only.advance();
  }).detach();
  return 0;
}

const char* nvmlErrorString(int code) {
  if (code == kLost) return "GPU is lost";
  return code == kNotFound ? "Not Found" : "Not Supported";
}

int nvmlDeviceGetHandleByUUID(const char* uuid, void** handle) {
  *handle = &card();
  return std::string_view(uuid).starts_with("GPU-") ? 0 : kNotFound;
}

int nvmlDeviceGetTotalEnergyConsumption(void* /*handle*/, unsigned long long* millijoules) {
  if (lacks("energy")) return sensors::kNvmlNotSupported;
  double joules = 0;
  double watts = 0;
  const int code = card().read(joules, watts);
  *millijoules = static_cast<unsigned long long>(joules * 1e3);
  return code;
}

int nvmlDeviceGetFieldValues(void* /*handle*/, int /*count*/, sensors::NvmlField* field) {
  field->type = sensors::kNvmlUnsignedInt;
  field->status = lacks("field") || field->id != sensors::kNvmlInstantPowerField
                      ? sensors::kNvmlNotSupported
                      : read_milliwatts(field->value.unsigned_int);
  return 0;
}

int nvmlDeviceGetPowerUsage(void* /*handle*/, unsigned* milliwatts) {
  return lacks("usage") ? sensors::kNvmlNotSupported : read_milliwatts(*milliwatts);
}

int nvmlDeviceGetEnforcedPowerLimit(void* /*handle*/, unsigned* milliwatts) {
  *milliwatts = 700'000;
  return 0;
}

int nvmlDeviceGetTemperature(void* /*handle*/, int /*sensor*/, unsigned* celsius) {
  *celsius = 45;
  return 0;
}

}  // extern "C"
#pragma GCC visibility pop
