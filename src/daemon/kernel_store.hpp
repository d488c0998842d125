// Tenants' kernels and the operator's approvals, in the state folder:
//
//   format                  the version of this layout
//   kernels/UID/NAME.KIND   a variant's code, which carries its own declaration
//   approved/HASH           empty
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "core/platform.hpp"
#include "core/result.hpp"

namespace ct::daemon {

class KernelStore {
 public:
  struct Stored {
    uid_t owner;
    std::string name;
    std::string path;
  };

  // Creates the folder, or checks that this release can read it.
  static Result<KernelStore> open(std::string folder);

  std::vector<Stored> kernels() const;
  std::vector<std::string> approvals() const;

  Result<void> save(uid_t owner, const std::string& name, DeviceKind kind,
                    std::string_view code) const;
  Result<void> remove(uid_t owner, const std::string& name) const;
  Result<void> approve(const std::string& hash) const;

 private:
  explicit KernelStore(std::string folder) : folder_(std::move(folder)) {}
  std::string path_of(uid_t owner, const std::string& name, DeviceKind kind) const;

  std::string folder_;
};

}  // namespace ct::daemon
