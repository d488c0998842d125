// A daemon in a folder of its own, whose ring can be turned on and off.
#pragma once

#include <memory>
#include <string>

#include "core/ids.hpp"
#include "os/file.hpp"

namespace ct::bench {

class Rig {
 public:
  // With the ring on.
  static Result<std::unique_ptr<Rig>> open(bool with_gpus);

  Rig(os::TempFolder folder, bool with_gpus) : folder_(std::move(folder)), with_gpus_(with_gpus) {}
  ~Rig();

  std::string socket() const { return folder_.path() + "/socket"; }

  Result<void> set_tracing(bool is_on) const;

  // The processor time of its event loop; 0 where Linux does not tell.
  Nanos loop_time() const;
  Result<double> resident_mebibytes() const;

 private:
  std::string config_file() const { return folder_.path() + "/config.yaml"; }
  Result<void> write_config(bool is_tracing) const;

  os::TempFolder folder_;
  bool with_gpus_;
  pid_t pid_ = 0;
};

}  // namespace ct::bench
