// The configuration in force, and putting a new one in its place without stopping a job.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "daemon/daemon.hpp"
#include "daemon/endpoints.hpp"

namespace ct::daemon {

class Configurator {
 public:
  // Is given the configuration that was in force before.
  using OnChange = std::function<void(const config::Config&)>;

  Configurator(const Options& options, const std::vector<DeviceEntry>& devices,
               Endpoints& endpoints)
      : options_(options), devices_(devices), endpoints_(endpoints), config_(options.config) {}

  const config::Config& config() const { return config_; }

  // Checks the first configuration against the devices, and logs its warnings.
  Result<void> start(OnChange on_change);

  // Reads the file again, and returns warnings. On error nothing has changed.
  Result<std::vector<std::string>> reload();

 private:
  Result<std::vector<std::string>> check(const config::Config& config) const;

  const Options& options_;
  const std::vector<DeviceEntry>& devices_;
  Endpoints& endpoints_;
  config::Config config_;
  OnChange on_change_;
};

// Puts the file's name before an error about one of its lines.
Error in_file(const std::string& file, Error error);

}  // namespace ct::daemon
