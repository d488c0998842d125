// For tests that need a model file which is wrong, or newer, under a right checksum.
#pragma once

#include <nettle/sha2.h>

#include <string>

namespace ct::knowledge::testing {

inline constexpr std::size_t kVersionOffset = 8;
inline constexpr std::size_t kBodyOffset = 20;

inline std::string sealed_again(std::string file) {
  const std::size_t end = file.size() - SHA256_DIGEST_SIZE;
  auto* bytes = reinterpret_cast<std::uint8_t*>(file.data());
  sha256_ctx context{};
  sha256_init(&context);
  sha256_update(&context, end, bytes);
  sha256_digest(&context, SHA256_DIGEST_SIZE, bytes + end);
  return file;
}

inline std::string of_a_later_version(std::string file) {
  file.at(kVersionOffset) = 99;
  return sealed_again(std::move(file));
}

}  // namespace ct::knowledge::testing
