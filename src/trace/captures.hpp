// The captures that a daemon keeps, as an operator asks for them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "trace/fetch.hpp"

namespace ct::trace {

struct StoredCapture {
  std::uint64_t id = 0;
  std::string trigger;  // "periodic", "failure", "wait", "power" or "temperature"
  Nanos written{};      // since 1970
  std::uint64_t bytes = 0;
};

// The daemon's answer to Topic::capture_list.
std::string encode_capture_list(std::span<const StoredCapture> captures);

// The oldest first.
Result<std::vector<StoredCapture>> list_captures(const Ask& ask);

Result<Trace> fetch_capture(std::uint64_t id, const Ask& ask);

}  // namespace ct::trace
