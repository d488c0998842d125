#include "bench/gpu/energy.hpp"

#include <cstdio>
#include <thread>

#include "os/clock.hpp"
#include "os/file.hpp"

namespace ct::bench {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kLongestStep = 2s;

// Time for every process to hear of the start.
constexpr Nanos kMeterNotice = 5ms;

// The sensor trails the work, so the last step must come a while after the run's end.
constexpr Nanos kSensorLag = 100ms;

Result<void> check(int code, std::string_view action) {
  if (code == 0) return {};
  return fail(COTENANT_SYSTEM, "NVML could not {}: error {}", action, code);
}

}  // namespace

Result<EnergyCounter> EnergyCounter::open() {
  CT_ASSIGN(auto library, os::Library::open("libnvidia-ml.so.1"));
  const auto init = library.find<int (*)()>("nvmlInit_v2");
  const auto count = library.find<int (*)(unsigned*)>("nvmlDeviceGetCount_v2");
  const auto by_index = library.find<int (*)(unsigned, void**)>("nvmlDeviceGetHandleByIndex_v2");
  const auto by_uuid = library.find<int (*)(const char*, void**)>("nvmlDeviceGetHandleByUUID");
  EnergyCounter counter(std::move(library));
  counter.read_ = counter.library_.find<decltype(read_)>("nvmlDeviceGetTotalEnergyConsumption");
  if (!init || !count || !by_index || !by_uuid || !counter.read_) {
    return fail(COTENANT_NOT_FOUND, "this NVML has no energy counter");
  }
  CT_TRY(check(init(), "start"));
  unsigned gpus = 0;
  CT_TRY(check(count(&gpus), "count the GPUs"));
  // NVML and CUDA may number several GPUs differently.
  const std::string visible = os::environment("CUDA_VISIBLE_DEVICES");
  if (gpus != 1 && by_uuid(visible.c_str(), &counter.device_) != 0) {
    return fail(COTENANT_INVALID,
                "there are {} GPUs; set CUDA_VISIBLE_DEVICES to a UUID from `nvidia-smi -L`", gpus);
  }
  if (gpus == 1) CT_TRY(check(by_index(0, &counter.device_), "find the GPU"));
  CT_TRY(counter.joules());
  return counter;
}

Result<double> EnergyCounter::joules() const {
  unsigned long long millijoules = 0;
  CT_TRY(check(read_(device_, &millijoules), "read the energy counter"));
  return static_cast<double>(millijoules) / 1e3;
}

Result<Step> EnergyCounter::step_after(Nanos time) const {
  std::this_thread::sleep_for(time - os::now());
  CT_ASSIGN(const double before, joules());
  for (const Nanos deadline = os::now() + kLongestStep; os::now() < deadline;) {
    CT_ASSIGN(const double after, joules());
    if (after < before) return fail(COTENANT_SYSTEM, "the GPU's energy counter went back");
    if (after > before) return Step{os::now(), after};
  }
  return fail(COTENANT_TIMEOUT, "the GPU's energy counter stands still");
}

std::optional<EnergyCounter> open_counter_or_warn() {
  auto counter = EnergyCounter::open();
  if (counter) return std::move(*counter);
  fmt::print(stderr, "power and energy stay unknown: {}\n", counter.error().message);
  return std::nullopt;
}

Result<EnergyWindow> EnergyWindow::open(const EnergyCounter* counter) {
  EnergyWindow window;
  window.counter_ = counter;
  if (counter != nullptr) {
    // So that none of the set-up's energy is still on its way.
    CT_ASSIGN(window.first_, counter->step_after(os::now() + kSensorLag));
  }
  window.start_ = os::now() + kMeterNotice;
  return window;
}

Result<std::optional<double>> EnergyWindow::close(Nanos end) const {
  if (counter_ == nullptr) return std::nullopt;
  CT_ASSIGN(const Step last, counter_->step_after(end + kSensorLag));
  CT_ASSIGN(const Step idle, counter_->step_after(last.time + kSensorLag / 2));
  const double idle_watts = (idle.joules - last.joules) / to_seconds(idle.time - last.time);
  const Nanos outside = (last.time - first_.time) - (end - start_);
  return last.joules - first_.joules - idle_watts * to_seconds(outside);
}

}  // namespace ct::bench
