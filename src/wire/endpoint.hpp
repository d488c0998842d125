// Where the daemon's socket is.
#pragma once

#include <sys/socket.h>

#include <string>
#include <vector>

#include "os/fd.hpp"

namespace ct::wire {

inline constexpr const char* kSystemSocket = "/run/cotenant/cotenant.sock";

// $COTENANT_SOCKET, else one in the user's runtime folder. This is where a daemon listens.
std::string own_socket_path();

// Where a client looks, in order: that one, then the system's unless $COTENANT_SOCKET is set.
std::vector<std::string> socket_paths();

// Refuses the folder under /tmp, where a user without a runtime folder listens, if someone else
// made it first.
Result<void> check_socket_folder(const std::string& path);

Result<os::Fd> connect_to(const std::string& path);

// Replaces a socket that is left at `path`, so the caller must know that nobody serves there.
Result<os::Fd> listen_at(const std::string& path, mode_t mode = 0600);

// As they were when the peer connected.
Result<ucred> peer_of(int socket);
Result<std::vector<gid_t>> groups_of_peer(int socket);

}  // namespace ct::wire
