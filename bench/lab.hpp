// A daemon in a folder of its own, with a socket for each tenant.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/ids.hpp"
#include "os/file.hpp"

namespace ct::bench {

class Lab {
 public:
  // Each tenant's rules, as YAML between braces. It has a slot for each core.
  static Result<std::unique_ptr<Lab>> open(const std::map<std::string, std::string>& tenants = {},
                                           bool with_gpus = false, std::string_view more_yaml = {});

  explicit Lab(os::TempFolder folder) : folder_(std::move(folder)) {}
  ~Lab();

  // Also after `kill`.
  Result<void> start();
  void kill();

  // A tenant's socket has its name, and the daemon's is "socket".
  std::string path(const std::string& name) const { return folder_.path() + "/" + name; }

  // Runs `cotenant`, which must succeed, and returns what it printed.
  Result<std::string> cotenant(std::vector<std::string> arguments,
                               const std::string& socket = "socket") const;

  // Adds these lines to the first configuration, in place of those added before.
  Result<void> reconfigure(std::string_view yaml) const;

  Result<double> peak_megabytes() const { return megabytes("VmHWM:"); }
  Result<double> resident_megabytes() const { return megabytes("VmRSS:"); }

  // The processor time of its event loop; 0 where Linux does not tell.
  Nanos loop_time() const;

 private:
  Result<double> megabytes(std::string_view field) const;

  os::TempFolder folder_;
  std::string yaml_;
  pid_t pid_ = 0;
};

}  // namespace ct::bench
