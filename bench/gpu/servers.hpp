// The private servers through which tenants share the card. Each must outlive its clients.
#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "os/file.hpp"

namespace ct::bench {

// Keeps a process away from any MPS server that the machine runs, by naming an empty folder.
std::string without_mps(const os::TempFolder& folder);

class MpsServer {
 public:
  static Result<std::unique_ptr<MpsServer>> start();

  explicit MpsServer(os::TempFolder folder) : folder_(std::move(folder)) {}
  ~MpsServer();

  std::vector<std::string> environment() const;

  // A client that cannot reach MPS runs without it, and says nothing.
  Result<void> check_clients(std::size_t expected) const;

 private:
  Result<std::string> control(const std::string& command) const;

  os::TempFolder folder_;
};

class Daemon {
 public:
  // With `arguments` for `cotenant serve`, and nothing learned. Returns once it accepts clients.
  static Result<std::unique_ptr<Daemon>> start(const std::vector<std::string>& arguments);

  explicit Daemon(os::TempFolder folder) : folder_(std::move(folder)) {}
  ~Daemon();

  std::vector<std::string> environment() const;
  std::string socket() const { return folder_.path() + "/socket"; }

 private:
  os::TempFolder folder_;
  pid_t pid_ = 0;
};

}  // namespace ct::bench
