#include "daemon/kernel_store.hpp"

#include <algorithm>
#include <filesystem>

#include "core/ids.hpp"
#include "core/text.hpp"
#include "os/fd.hpp"
#include "os/file.hpp"

namespace ct::daemon {
namespace {

namespace fs = std::filesystem;

// Empty if the folder is missing.
std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator next(folder, error), end; next != end; next.increment(error)) {
    entries.push_back(next->path());
  }
  return entries;
}

Result<void> write_in_folder(const fs::path& path, std::string_view bytes) {
  CT_TRY(os::make_folders(path.parent_path()));
  return os::write_file(path, {bytes}, os::Sync::to_disk);
}

}  // namespace

std::vector<KernelStore::Stored> KernelStore::kernels() const {
  std::vector<Stored> found;
  for (const fs::path& tenant : entries_of(folder_ + "/kernels")) {
    const auto owner = parse_unsigned(tenant.filename().string());
    for (const fs::path& file : entries_of(tenant)) {
      if (!owner || file.extension() == ".partial") continue;
      std::error_code no_link;
      found.push_back(
          {Owner{*owner}, file.stem(), file, fs::read_symlink(file, no_link).filename()});
    }
  }
  return found;
}

std::vector<std::string> KernelStore::approvals() const {
  std::vector<std::string> hashes;
  for (const fs::path& file : entries_of(folder_ + "/approved")) hashes.push_back(file.filename());
  return hashes;
}

std::string KernelStore::path_of(Owner owner, const std::string& name, DeviceKind kind) const {
  return fmt::format("{}/kernels/{}/{}.{}", folder_, raw(owner), name, name_of(kind));
}

Result<void> KernelStore::save_image(const std::string& hash, std::string_view code) const {
  return write_in_folder(folder_ + "/images/" + hash, code);
}

Result<void> KernelStore::link(Owner owner, const std::string& name, DeviceKind kind,
                               const std::string& hash) const {
  const fs::path path = path_of(owner, name, kind);
  CT_TRY(os::make_folders(path.parent_path()));
  return os::replace_with_link(path, "../../images/" + hash);
}

void KernelStore::collect(const std::string& hash) const {
  if (std::ranges::count(kernels(), hash, &Stored::hash) == 0)
    ::unlink((folder_ + "/images/" + hash).c_str());
}

Result<void> KernelStore::remove(Owner owner, const std::string& name) const {
  for (const DeviceKind kind : kDeviceKinds) {
    const std::string path = path_of(owner, name, kind);
    const std::string action = "remove " + path;
    if (::unlink(path.c_str()) != 0 && errno != ENOENT) return os::system_error(action);
  }
  return {};
}

Result<void> KernelStore::approve(const std::string& hash) const {
  return write_in_folder(folder_ + "/approved/" + hash, {});
}

}  // namespace ct::daemon
