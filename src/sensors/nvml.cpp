#include "sensors/nvml.hpp"

#include "os/file.hpp"

namespace ct::sensors {

template <typename... Arguments>
Result<void> Nvml::call(const char* symbol, Arguments... arguments) const {
  const auto function = library_.find<int (*)(Arguments...)>(symbol);
  if (!function) return fail(COTENANT_NOT_FOUND, "this NVML lacks {}", symbol);
  const int code = function(arguments...);
  if (code == 0) return {};
  const auto describe = library_.find<const char* (*)(int)>("nvmlErrorString");
  const char* text = describe ? describe(code) : nullptr;
  return fail(code == kNvmlNotSupported ? COTENANT_NOT_FOUND : COTENANT_SYSTEM,
              "{} failed with {} ({}); see what `nvidia-smi` says", symbol, code,
              text ? text : "unknown");
}

Result<Nvml> Nvml::open() {
  const std::string chosen = os::environment(kNvmlVariable);
  auto library = os::Library::open(chosen.empty() ? "libnvidia-ml.so.1" : chosen);
  if (!library) {
    return fail(COTENANT_NOT_FOUND, "install NVML, which comes with nvidia-smi ({})",
                library.error().message);
  }
  Nvml nvml(std::move(*library));
  CT_TRY(nvml.call("nvmlInit_v2"));
  return nvml;
}

Result<Nvml::Card> Nvml::find(const std::string& uuid) const {
  Card card = nullptr;
  CT_TRY(call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &card));
  return card;
}

Result<double> Nvml::joules(Card card) const {
  unsigned long long millijoules = 0;
  CT_TRY(call("nvmlDeviceGetTotalEnergyConsumption", card, &millijoules));
  return static_cast<double>(millijoules) * 1e-3;
}

Result<double> Nvml::watts(Card card) const {
  NvmlField field{.id = kNvmlInstantPowerField};
  if (call("nvmlDeviceGetFieldValues", card, 1, &field) && field.status == 0 &&
      field.type == kNvmlUnsignedInt) {
    return field.value.unsigned_int * 1e-3;
  }
  // On newer cards this is the average of a second.
  unsigned milliwatts = 0;
  CT_TRY(call("nvmlDeviceGetPowerUsage", card, &milliwatts));
  return milliwatts * 1e-3;
}

Result<double> Nvml::limit_watts(Card card) const {
  unsigned milliwatts = 0;
  CT_TRY(call("nvmlDeviceGetEnforcedPowerLimit", card, &milliwatts));
  return milliwatts / 1e3;
}

Result<double> Nvml::celsius(Card card) const {
  constexpr int kDie = 0;
  unsigned degrees = 0;
  CT_TRY(call("nvmlDeviceGetTemperature", card, kDie, &degrees));
  return degrees;
}

}  // namespace ct::sensors
