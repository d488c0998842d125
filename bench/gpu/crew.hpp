// Tenant processes that follow protocol.hpp.
#pragma once

#include <sys/types.h>

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "bench/gpu/protocol.hpp"
#include "core/ids.hpp"
#include "os/fd.hpp"

namespace ct::bench {

inline constexpr std::array<const char*, 8> kKernels{"triad",   "gather", "chase",  "fma",
                                                     "stencil", "gemm",   "upload", "tiny"};

struct Assignment {
  std::size_t tenant;
  Order order;
};

struct Progress {
  std::uint64_t groups;
  double seconds;  // from the common start
};

class Crew {
 public:
  // One tenant for each of `arguments`.
  static Result<std::unique_ptr<Crew>> start(const std::string& program,
                                             const std::vector<std::string>& environment,
                                             const std::vector<std::string>& arguments = {
                                                 kKernels.begin(), kKernels.end()});

  // Lets the tenants exit by themselves: killing an MPS client can hang its neighbours.
  ~Crew();

  // Starts them all at one instant, once each is ready, and waits for them all.
  Result<std::vector<Progress>> run(std::span<const Assignment> assignments) const;

  // The two halves of `run`. `start` must leave every tenant time to hear of it.
  Result<void> prepare(std::span<const Assignment> assignments) const;
  Result<std::vector<Progress>> run_from(Nanos start,
                                         std::span<const Assignment> assignments) const;

 private:
  struct Member {
    pid_t pid;
    os::Fd socket;  // its standard input and output
    std::string argument;
  };

  Result<std::string> read_line(std::size_t tenant) const;
  Result<void> write_line(std::size_t tenant, const std::string& line) const;

  std::vector<Member> members_;
};

}  // namespace ct::bench
