// The system calls that reach a driver, so that tests can stand in for the kernel. What only reads
// sysfs, or writes ordinary files, does not come through here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tl/expected.hpp>

#include "core/ids.hpp"

namespace ct::fpga {

// Or an errno.
template <typename T>
using Called = tl::expected<T, int>;

class MappedRegion {
 public:
  virtual ~MappedRegion() = default;

  // One access of 32 bits each, in program order, as registers need.
  virtual std::uint32_t load(std::size_t offset) = 0;
  virtual void store(std::size_t offset, std::uint32_t value) = 0;

  // For a region that is memory.
  virtual std::byte* memory() = 0;
};

// Calls that a signal interrupts are made again.
class DeviceFile {
 public:
  using Offset = std::optional<std::uint64_t>;

  virtual ~DeviceFile() = default;
  virtual Called<std::size_t> read(std::span<std::byte> bytes, Offset offset) = 0;
  virtual Called<std::size_t> write(std::span<const std::byte> bytes, Offset offset) = 0;
  virtual Called<void> control(unsigned long request, void* argument) = 0;

  // The events that came: none if the time passed first.
  virtual Called<short> poll(short events, Nanos timeout) = 0;

  virtual Called<std::unique_ptr<MappedRegion>> map(std::size_t offset, std::size_t bytes) = 0;
};

class System {
 public:
  virtual ~System() = default;
  virtual Called<std::unique_ptr<DeviceFile>> open(const std::string& path, int flags) = 0;
  virtual Called<void> make_folder(const std::string& path) = 0;
  virtual Called<void> remove_folder(const std::string& path) = 0;
};

System& real_system();

std::size_t page_bytes();

}  // namespace ct::fpga
