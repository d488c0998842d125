// The socket, and the lock that makes it one daemon's.
#pragma once

#include <memory>
#include <string>

#include "os/fd.hpp"

namespace ct::daemon {

class Listener {
 public:
  // Refuses if another daemon has the socket; takes over from one that died.
  static Result<std::unique_ptr<Listener>> open(const std::string& path);

  Listener(std::string path, os::Fd lock, os::Fd socket)
      : path_(std::move(path)), lock_(std::move(lock)), socket_(std::move(socket)) {}
  ~Listener() { ::unlink(path_.c_str()); }

  int fd() const { return socket_.get(); }

 private:
  std::string path_;
  os::Fd lock_;
  os::Fd socket_;
};

}  // namespace ct::daemon
