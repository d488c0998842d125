// All that it takes to start a program as its caller would have.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ct {

// Whose kernels, jobs and logs are one's own: a user's number, or a key made from the name of a
// tenant that has a socket of its own.
enum class Owner : std::uint64_t {};

struct User {
  std::uint32_t uid = 0;
  std::uint32_t gid = 0;
  std::vector<std::uint32_t> groups;

  bool operator==(const User&) const = default;
};

struct Recipe {
  std::vector<std::string> argv;
  std::vector<std::string> environment;  // NAME=value
  std::string folder;
  std::uint32_t umask = 022;
  std::vector<std::uint64_t> soft_limits;  // by RLIMIT_ number

  bool operator==(const Recipe&) const = default;
};

}  // namespace ct
