// An owned file descriptor, and errors from errno.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "core/result.hpp"

namespace ct::os {

class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() {
    if (fd_ >= 0) ::close(fd_);
  }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// "cannot <action>: <reason>".
inline tl::unexpected<Error> system_error(std::string_view action, int code = errno) {
  return fail(COTENANT_SYSTEM, "cannot {}: {}", action, std::generic_category().message(code));
}

// Wraps what a system call returned.
inline Result<Fd> own(int fd, std::string_view action) {
  if (fd < 0) return system_error(action);
  return Fd(fd);
}

Result<Fd> open_null();

// A standard stream that is closed would have its number taken by the next descriptor.
void open_missing_streams();

Result<Fd> make_eventfd();

// The reading end, then the writing end.
Result<std::pair<Fd, Fd>> make_pipe();

// Two connected Unix stream sockets.
Result<std::pair<Fd, Fd>> make_socket_pair();

// Blocks until every writer has closed it.
std::string read_to_end(const Fd& pipe);

}  // namespace ct::os
