#include "daemon/privilege.hpp"

#include <sys/prctl.h>
#include <sys/stat.h>

#include <filesystem>

#include "daemon/log.hpp"
#include "os/file.hpp"
#include "os/users.hpp"

namespace ct::daemon {

Result<launch::Mandate> mandate_of(const Options& options) {
  const config::Fixed& fixed = options.config.fixed;
  if (!fixed.user) return launch::Mandate{::geteuid(), ::getegid(), true, fixed.cgroups};
  if (::geteuid() != 0 && ::geteuid() != fixed.user->uid) {
    return fail(COTENANT_DENIED,
                "only root can start a daemon that runs as {}; use sudo, or leave out `user`",
                os::user_name(fixed.user->uid));
  }
  return launch::Mandate{fixed.user->uid, fixed.user->gid, fixed.root_jobs, fixed.cgroups};
}

Result<void> give_up_root(const Options& options) {
  const std::optional<User>& user = options.config.fixed.user;
  if (::geteuid() != 0) return {};
  if (!user) {
    if (!options.personal)
      log({"running_as_root"},
          "running as root; name a `user` in the configuration, and only a small launcher keeps "
          "that");
    return {};
  }
  const std::string& state = options.state;
  CT_TRY(os::make_folders(std::filesystem::path(state).parent_path(), 0755));
  // Never one with something in it: its last user could have left links there.
  std::error_code error;
  if (::mkdir(state.c_str(), 0700) == 0 || std::filesystem::is_empty(state, error)) {
    if (::lchown(state.c_str(), user->uid, user->gid) != 0)
      return os::system_error("give the state folder to the daemon's user");
  }
  const std::string name = os::user_name(user->uid);
  if (!os::become(*user)) return os::system_error("give up root");
  ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (::access(state.c_str(), R_OK | W_OK | X_OK) == 0) return {};
  return fail(
      COTENANT_DENIED,
      "the daemon runs as {0}, who cannot use {1}; run `chown -R {0} {1}`, and let {0} reach it",
      name, state);
}

}  // namespace ct::daemon
