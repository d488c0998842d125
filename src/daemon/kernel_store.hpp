// Tenants' kernels and the operator's approvals, in the state folder:
//
//   images/HASH             code, which carries its own declarations, once for all who have it
//   kernels/OWNER/NAME.KIND a variant: a link to its image, or else the code itself
//                           With a label, it is NAME.LABEL.KIND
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
    std::string name;  // NAME or NAME.LABEL, as below
    std::string path;
    std::string hash;  // that its content must have; empty if it is no link
  };

  explicit KernelStore(std::string folder) : folder_(std::move(folder)) {}

  std::vector<Stored> kernels() const;
  std::vector<std::string> approvals() const;

  Result<void> save_image(const std::string& hash, std::string_view code) const;
  Result<void> link(Owner owner, const std::string& name, DeviceKind kind,
                    const std::string& hash) const;
  Result<void> remove(Owner owner, const std::string& name) const;
  Result<void> approve(const std::string& hash) const;

  // Removes that image unless a variant links to it.
  void collect(const std::string& hash) const;

 private:
  std::string path_of(Owner owner, const std::string& name, DeviceKind kind) const;

  std::string folder_;
};

}  // namespace ct::daemon
