// Files for the kernel's firmware loader, in a folder of our own.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "fpga/boards/hardware/host.hpp"

namespace ct::fpga {

class FirmwareFolder {
 public:
  // The name that the kernel knows a file by. The file goes with the last copy of the pointer.
  using File = std::shared_ptr<const std::string>;

  static std::string path(const Host& host);

  // Makes the folder, and removes the files that an earlier `owner` left.
  static Result<FirmwareFolder> open(const Host& host, const std::string& owner);

  Result<File> add(std::string_view extension, std::string_view bytes) const;

 private:
  FirmwareFolder(std::string root, std::string owner)
      : root_(std::move(root)), owner_(std::move(owner)) {}

  std::string root_;
  std::string owner_;
};

}  // namespace ct::fpga
