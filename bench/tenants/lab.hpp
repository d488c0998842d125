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
  static Result<std::unique_ptr<Lab>> open(const std::map<std::string, std::string>& tenants = {});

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

  Result<double> peak_megabytes() const;

 private:
  os::TempFolder folder_;
  pid_t pid_ = 0;
};

}  // namespace ct::bench
