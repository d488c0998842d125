#include "daemon/configurator.hpp"

#include "core/text.hpp"
#include "daemon/log.hpp"
#include "external/policies.hpp"
#include "formats/yaml.hpp"
#include "os/file.hpp"
#include "os/users.hpp"

namespace ct::daemon {

Error in_file(const std::string& file, Error error) {
  if (!file.empty()) error.message = fmt::format("{}: {}", printable(file, 1000), error.message);
  return error;
}

Result<config::Config> read_config(const std::string& file) {
  CT_ASSIGN(const std::string text, os::read_file(file, formats::kMaxYamlBytes));
  auto config = config::parse(text, os::find_user);
  if (!config) return fail(in_file(file, config.error()));
  if (!config->policy.empty()) {
    if (const auto policy = external::policy_source(config->policy); !policy) {
      return fail(in_file(file, {COTENANT_INVALID, "policy: " + policy.error().message}));
    }
  }
  for (const config::Tenant& tenant : config->tenants) {
    const auto checked = config::check_runs_as_another(tenant);
    if (!checked && (::geteuid() == 0 || config->fixed.user))
      return fail(in_file(file, checked.error()));
  }
  return config;
}

Result<std::vector<std::string>> Configurator::check(const config::Config& config) const {
  std::vector<config::Device> devices;
  devices.reserve(devices_.size());
  for (const DeviceEntry& device : devices_)
    devices.push_back({device.name, device.info.kind, device.info.slots, device.has_meter});
  std::vector<std::string> warnings;
  if (const auto checked = config::check_against(config, devices, warnings); !checked) {
    return fail(in_file(options_.config_file, checked.error()));
  }
  return warnings;
}

Result<void> Configurator::start(OnChange on_change) {
  on_change_ = std::move(on_change);
  CT_ASSIGN(const auto warnings, check(config_));
  for (const std::string& warning : warnings)
    warn({"config_warning"}, "{}: {}", options_.config_file, warning);
  return {};
}

Result<std::vector<std::string>> Configurator::reload() {
  if (options_.config_file.empty()) {
    return fail(COTENANT_INVALID,
                "the daemon has no configuration file; start it with --config FILE");
  }
  CT_ASSIGN(config::Config next, read_config(options_.config_file));
  CT_ASSIGN(std::vector<std::string> warnings, check(next));
  if (std::exchange(next.fixed, config_.fixed) != config_.fixed) {
    warnings.emplace_back(
        "user, root_jobs, socket, state, cpu_slots, gpu_slots, gpus, fpgas, cgroups, "
        "gpu_sharing, mps_folder, sensors and http "
        "change only with a restart");
  }
  if (const auto updated = endpoints_.update(next); !updated)
    return fail(in_file(options_.config_file, updated.error()));
  on_change_(std::exchange(config_, std::move(next)));
  return warnings;
}

}  // namespace ct::daemon
