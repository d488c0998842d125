#include "wire/endpoint.hpp"

#include <sys/stat.h>
#include <sys/un.h>

#include "os/file.hpp"

namespace ct::wire {
namespace {

std::string fallback_folder() { return fmt::format("/tmp/cotenant-{}", ::geteuid()); }

Result<sockaddr_un> address_of(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) {
    return fail(COTENANT_LIMIT,
                "the socket path {} is longer than the system's limit of {} bytes; set "
                "COTENANT_SOCKET to a shorter one",
                path, sizeof address.sun_path - 1);
  }
  path.copy(address.sun_path, path.size());
  return address;
}

Result<os::Fd> make_socket(int flags) {
  return os::own(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0), "create a socket");
}

}  // namespace

std::string own_socket_path() {
  if (std::string chosen = os::environment("COTENANT_SOCKET"); !chosen.empty()) return chosen;
  // `su` and `sudo` may leave the variable pointing at another user's folder.
  const std::string runtime = os::environment("XDG_RUNTIME_DIR");
  struct stat folder {};
  if (::stat(runtime.c_str(), &folder) == 0 && folder.st_uid == ::geteuid()) {
    return runtime + "/cotenant/cotenant.sock";
  }
  return fallback_folder() + "/cotenant.sock";
}

Result<void> check_socket_folder(const std::string& path) {
  const std::string folder = fallback_folder();
  struct stat status {};
  if (!path.starts_with(folder + "/") || ::lstat(folder.c_str(), &status) != 0) return {};
  if (S_ISDIR(status.st_mode) && status.st_uid == ::geteuid()) return {};
  return fail(COTENANT_DENIED, "{} is not your own folder; set COTENANT_SOCKET to a path that is",
              folder);
}

std::vector<std::string> socket_paths() {
  if (!os::environment("COTENANT_SOCKET").empty()) return {own_socket_path()};
  return {own_socket_path(), kSystemSocket};
}

Result<os::Fd> connect_to(const std::string& path) {
  CT_TRY(check_socket_folder(path));
  CT_ASSIGN(const sockaddr_un address, address_of(path));
  CT_ASSIGN(os::Fd socket, make_socket(SOCK_NONBLOCK));
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
    return socket;
  }
  const int cause = errno;
  if (cause == ENOENT || cause == ECONNREFUSED || cause == ENOTDIR) {
    return fail(COTENANT_NO_DAEMON,
                "no daemon listens at {}; start one with `cotenant up`, or set COTENANT_SOCKET to "
                "the socket of one that runs",
                path);
  }
  if (cause == EAGAIN) {
    return fail(COTENANT_LIMIT, "too many clients are connecting to {} at once; try again", path);
  }
  return os::system_error("connect to the daemon at " + path, cause);
}

Result<os::Fd> listen_at(const std::string& path, mode_t mode) {
  CT_ASSIGN(const sockaddr_un address, address_of(path));
  CT_ASSIGN(os::Fd socket, make_socket(SOCK_NONBLOCK));
  if (struct stat old{}; ::lstat(path.c_str(), &old) == 0) {
    if (!S_ISSOCK(old.st_mode)) {
      return fail(COTENANT_INVALID, "{} exists and is no socket; set COTENANT_SOCKET to a new path",
                  path);
    }
    ::unlink(path.c_str());
  }
  const std::string action = "listen at " + path;
  // Not by chmod: in a folder that a tenant can write, the path could be a link by then.
  const mode_t usual_mask = ::umask(~mode & 0777);
  const int bound =
      ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
  ::umask(usual_mask);
  if (bound != 0 || ::listen(socket.get(), SOMAXCONN) != 0) return os::system_error(action);
  return socket;
}

Result<ucred> peer_of(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
    return os::system_error("identify the peer of a socket");
  }
  return peer;
}

Result<std::vector<gid_t>> groups_of_peer(int socket) {
  std::vector<gid_t> groups(32);
  while (true) {
    auto size = static_cast<socklen_t>(groups.size() * sizeof(gid_t));
    const int got = ::getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, groups.data(), &size);
    const int cause = errno;
    groups.resize(size / sizeof(gid_t));
    if (got == 0) return groups;
    if (cause == ENOPROTOOPT) return std::vector<gid_t>();  // before Linux 4.13
    if (cause != ERANGE) return os::system_error("find the groups of a socket's peer", cause);
  }
}

}  // namespace ct::wire
