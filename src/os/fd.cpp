#include "os/fd.hpp"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <array>

namespace ct::os {

Result<Fd> open_null() { return own(::open("/dev/null", O_RDWR | O_CLOEXEC), "open /dev/null"); }

void open_missing_streams() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
}

Result<Fd> make_eventfd() {
  return own(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "create an eventfd");
}

Result<std::pair<Fd, Fd>> make_socket_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return system_error("create a pair of sockets");
  }
  return std::pair{Fd(ends[0]), Fd(ends[1])};
}

Result<std::pair<Fd, Fd>> make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return system_error("create a pipe");
  return std::pair{Fd(ends[0]), Fd(ends[1])};
}

std::string read_to_end(const Fd& pipe) {
  std::string text;
  std::array<char, 4096> block;
  while (true) {
    const ssize_t got = ::read(pipe.get(), block.data(), block.size());
    if (got > 0) text.append(block.data(), static_cast<std::size_t>(got));
    if (got == 0 || (got < 0 && errno != EINTR)) return text;
  }
}

}  // namespace ct::os
