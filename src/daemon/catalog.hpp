// The kernels that each tenant can name: its own, then the built-in ones.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/kernel_image.hpp"
#include "daemon/kernel_store.hpp"
#include "daemon/provided.hpp"
#include "fpga/design.hpp"

namespace ct::daemon {

class Catalog {
 public:
  using Entry = std::shared_ptr<const Kernel>;

  static constexpr std::size_t kMaxKernelsPerTenant = 1024;
  static constexpr std::size_t kMaxVariantsPerKernel = 16;
  static constexpr std::size_t kMaxBytesPerTenant = std::size_t{256} << 20U;

  // Loads what is stored. A damaged file is reported and left where it is.
  Catalog(KernelStore store, Owner daemon_user);

  Result<Entry> find(Owner tenant, std::string_view name) const;
  // The same, but NAME:LABEL gives a kernel with only the variants of that label.
  Result<Entry> find_labelled(Owner tenant, std::string_view name);
  const Kernel& builtin(const std::string& name) const { return *builtins_.at(name); }
  std::vector<Entry> list(Owner tenant) const;

  // Adds or replaces one variant of each kernel that the code declares. Returns their names.
  Result<std::vector<std::string>> add(Owner tenant, std::string code,
                                       const std::string& label = {});
  // NAME:LABEL removes only the variants of that label.
  Result<void> remove(Owner tenant, std::string_view name);

  // A kernel that is neither stored nor listed. `siblings` are the caller's other kernels.
  Result<Entry> instantiate(std::string_view name, std::string code, const KernelsById& siblings);

  // For a simulated FPGA: a variant of the built-in kernel of that name, or else a new one.
  void add_builtin_design(const fpga::Design& design);

  // `hash` may be the first eight or more digits of some tenant's GPU or FPGA code, or all 64 of
  // any. Returns all of it.
  Result<std::string> approve(std::string_view hash);

  // Whether that variant may run in a worker that all tenants share.
  bool approved(Owner tenant, const Kernel& kernel, DeviceKind kind) const;

  // An FPGA has no other worker. The kernel must have a variant for it.
  Result<void> check_approved_for_fpga(Owner tenant, const Kernel& kernel) const;

 private:
  using Shelf = std::map<std::string, Entry, std::less<>>;

  void add_builtins();
  using CodeByHash = std::map<std::string, std::shared_ptr<const Code>>;
  Result<void> restore(const KernelStore::Stored& stored, CodeByHash& read);
  static Result<void> check_fits(const Shelf& shelf, const std::vector<Declaration>& declarations,
                                 const Variant& variant);
  void put(Shelf& shelf, Declaration declaration, Variant variant);
  Entry assemble(std::string name, Signature signature, std::vector<Variant> variants);

  KernelStore store_;
  Owner operator_;
  std::uint64_t last_id_ = 0;
  Shelf builtins_;
  std::map<Owner, Shelf> shelves_;
  std::set<std::string> approved_;
  // What NAME:LABEL gave, for as long as a client has it.
  std::map<std::pair<KernelId, std::string>, std::weak_ptr<const Kernel>> narrowed_;
};

}  // namespace ct::daemon
