#include "wire/endpoint.hpp"

#include <sys/stat.h>
#include <sys/un.h>

#include "os/file.hpp"

namespace ct::wire {
namespace {

constexpr const char* kSystemSocket = "/run/cotenant/cotenant.sock";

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
  return os::system_error("connect to the daemon at " + path, cause);
}

Result<os::Fd> listen_at(const std::string& path) {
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
  if (::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::chmod(path.c_str(), 0600) != 0 || ::listen(socket.get(), SOMAXCONN) != 0) {
    return os::system_error(action);
  }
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

}  // namespace ct::wire
