// Tenants' kernels and the operator's approvals, in the state folder:
//
//   kernels/OWNER/NAME.KIND a variant's code, which carries its own declaration
//   approved/HASH           empty
#pragma once

#include <string>
#include <vector>

#include "core/platform.hpp"
#include "core/recipe.hpp"
#include "core/result.hpp"

namespace ct::daemon {

class KernelStore {
 public:
  struct Stored {
    Owner owner;
    std::string name;
    std::string path;
  };

  explicit KernelStore(std::string folder) : folder_(std::move(folder)) {}

  std::vector<Stored> kernels() const;
  std::vector<std::string> approvals() const;

  Result<void> save(Owner owner, const std::string& name, DeviceKind kind,
                    std::string_view code) const;
  Result<void> remove(Owner owner, const std::string& name) const;
  Result<void> approve(const std::string& hash) const;

 private:
  std::string path_of(Owner owner, const std::string& name, DeviceKind kind) const;

  std::string folder_;
};

}  // namespace ct::daemon
