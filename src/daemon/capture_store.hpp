// The folder of captures, whose files have names such as 000012-failure.trace.
#pragma once

#include <string>
#include <vector>

#include "config/tracing.hpp"
#include "trace/captures.hpp"

namespace ct::daemon {

// One thread may add while others read. It leaves files of other names alone.
class CaptureStore {
 public:
  explicit CaptureStore(const std::string& state_folder) : folder_(state_folder + "/traces") {}

  // The oldest first.
  std::vector<trace::StoredCapture> list() const;

  // Empty at its end.
  Result<std::string> read_piece(std::uint64_t id, std::uint64_t offset) const;

  // Then removes the oldest that are beyond the limits. On error, all is as it was.
  Result<void> add(std::string_view trigger, std::string_view file,
                   const config::Capturing& limits) const;

 private:
  std::vector<trace::StoredCapture> list_names() const;
  std::string path_of(const trace::StoredCapture& capture) const;

  std::string folder_;
};

}  // namespace ct::daemon
