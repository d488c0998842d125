#include "web/health.hpp"

#include <sys/statvfs.h>

#include "os/fd.hpp"

namespace ct::web {

Result<void> check_state(const Json& daemon) {
  if (const std::string problem = text_of(daemon, "store_problem"); !problem.empty())
    return fail(COTENANT_SYSTEM, "the state cannot be written: {}", problem);
  // The daemon knows only of writes that it has tried.
  const std::string folder = text_of(daemon, "state");
  struct statvfs disk {};
  if (::access(folder.c_str(), W_OK) != 0 || ::statvfs(folder.c_str(), &disk) != 0)
    return os::system_error("write to the state folder");
  if (disk.f_blocks > 0 && (::geteuid() == 0 ? disk.f_bfree : disk.f_bavail) == 0)
    return os::system_error("write to the state folder", ENOSPC);
  return {};
}

}  // namespace ct::web
