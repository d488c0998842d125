// A file of sysfs that holds one number.
#pragma once

#include <functional>
#include <string>

#include "os/fd.hpp"

namespace ct::sensors {

// Keeps its descriptor, which may have needed root, for as long as the path leads to the same file.
// For one thread at a time.
class Attribute {
 public:
  // The folder that the device has now, since its number may change when it returns. Empty while it
  // is away.
  using Locator = std::function<std::string()>;

  // Fails with COTENANT_DENIED if it is not ours to read.
  static Result<Attribute> open(const std::string& folder, const std::string& file,
                                Locator locate = {});

  // Blocks for as long as the driver does.
  Result<double> read();

 private:
  Attribute() = default;
  Result<void> reopen();
  Result<void> follow_path();

  std::string file_;
  std::string path_;
  Locator locate_;
  os::Fd fd_;
};

// Whether `path` now leads to another file than `fd`, or to none. A path that we may no longer
// search does not count.
bool was_replaced(const os::Fd& fd, const std::string& path);

}  // namespace ct::sensors
