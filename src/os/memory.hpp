// Memory that processes share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "os/fd.hpp"

namespace ct::os {

// A memfd of zeros, sealed so that no holder can resize it under another's mapping.
Result<Fd> create_shared_memory(const char* name, std::uint64_t bytes);

// The size of someone else's memfd, if it is sealed like ours.
Result<std::uint64_t> sealed_size(int fd);

std::uint64_t physical_memory_bytes();

// As much of that as this process could hold in one piece, which with 32 bits may be less.
std::size_t addressable_memory_bytes();

class Mapping {
 public:
  Mapping() = default;
  static Result<Mapping> shared(int fd, std::uint64_t bytes);
  static Result<Mapping> anonymous(std::uint64_t bytes);

  Mapping(Mapping&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  Mapping& operator=(Mapping other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Mapping();

  // Puts as many bytes of another file at the same address.
  Result<void> replace_with(int fd);

  std::span<std::byte> bytes() const { return bytes_; }

  // For a type whose initial state is all zeros.
  template <typename T>
  T& as() const {
    return *reinterpret_cast<T*>(bytes_.data());
  }

 private:
  static Result<Mapping> map(int fd, std::uint64_t bytes, int flags);
  std::span<std::byte> bytes_;
};

}  // namespace ct::os
