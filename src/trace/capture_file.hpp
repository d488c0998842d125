// A trace as a file. It is "cottrace", the version in 4 bytes, the body's length in 8, the body,
// and the 64-bit FNV-1a hash of all that, with numbers little-endian.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/result.hpp"
#include "trace/trace.hpp"

namespace ct::trace {

inline constexpr std::uint32_t kCaptureVersion = 1;
inline constexpr std::size_t kMaxCaptureBytes = std::size_t{1} << 30U;

std::string encode_capture(const Trace& trace);

// An error's message goes after the file's name.
Result<Trace> decode_capture(std::string_view file);

// For tests and fuzzing, which need a body that is wrong under a right checksum.
std::string seal_capture(std::string_view body, std::uint32_t version = kCaptureVersion);

}  // namespace ct::trace
