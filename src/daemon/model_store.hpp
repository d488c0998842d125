// One type of device's model file, in the state folder:
//
//   models/TYPE.model            see knowledge/model_file.hpp
//   models/TYPE.model.damaged-N  what could not be read, kept for its owner to look at
//   models/TYPE.lock             held by the daemon that may write the file
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/result.hpp"
#include "knowledge/evidence.hpp"
#include "os/fd.hpp"

namespace ct::daemon {

class ModelStore {
 public:
  ModelStore(const std::string& state_folder, knowledge::DeviceType type);

  // Call it once, before `save`. Empty if nothing usable is stored; `problems` then says why.
  std::optional<knowledge::Evidence> load();

  // Whatever happens, the file holds either the old evidence or the new.
  Result<void> save(const knowledge::Evidence& evidence);

  const std::string& path() const { return path_; }

  // For the operator, each with its remedy. They are logged as they arise.
  std::vector<std::string> problems() const;
  void dismiss_damage() { damage_.clear(); }

 private:
  Result<void> lock();
  void remove_partial_files() const;
  void keep_aside(const std::string& cause);
  void stop_saving(const std::string& reason);

  knowledge::DeviceType type_;
  std::string folder_;
  std::string stem_;
  std::string path_;
  os::Fd lock_;
  std::string damage_;
  std::string not_saving_;  // why the file must not be replaced
  std::string save_failure_;
};

}  // namespace ct::daemon
