// One type of device's model, as a row of the table `models` in the state's database. The row holds
// a model file (see knowledge/model_file.hpp). One that cannot be read is kept for its owner to
// look at, with ".damaged-N" added to its name.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/result.hpp"
#include "knowledge/evidence.hpp"
#include "store/database.hpp"

namespace ct::daemon {

class ModelStore {
 public:
  // The state folder must have been opened.
  ModelStore(std::string state_folder, knowledge::DeviceType type);

  // Call it once, before `save`. Empty if nothing usable is stored; `problems` then says why.
  std::optional<knowledge::Evidence> load();

  // Whatever happens, the row holds either the old evidence or the new.
  Result<void> save(const knowledge::Evidence& evidence);

  std::string path() const;
  const std::string& name() const { return name_; }

  // For the operator, each with its remedy. They are logged as they arise.
  std::vector<std::string> problems() const;
  void dismiss_damage() { damage_.clear(); }

 private:
  Result<std::optional<std::string>> read();
  void keep_aside(const std::string& cause);
  void stop_saving(const std::string& reason);

  std::string folder_;
  knowledge::DeviceType type_;
  std::string name_;
  std::unique_ptr<store::Database> database_;
  std::string damage_;
  std::string not_saving_;  // why the row must not be replaced
  std::string save_failure_;
};

}  // namespace ct::daemon
