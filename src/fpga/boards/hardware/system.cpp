#include "fpga/boards/hardware/system.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>

#include "os/clock.hpp"
#include "os/fd.hpp"

namespace ct::fpga {
namespace {

template <typename Call>
Called<std::size_t> call_through_signals(const Call& call) {
  while (true) {
    const auto result = call();
    if (result >= 0) return static_cast<std::size_t>(result);
    if (errno != EINTR) return tl::unexpected(errno);
  }
}

template <typename Call>
Called<void> call_for_effect(const Call& call) {
  return call_through_signals(call).map([](std::size_t) {});
}

class RealRegion final : public MappedRegion {
 public:
  RealRegion(void* start, std::size_t bytes)
      : start_(static_cast<std::byte*>(start)), bytes_(bytes) {}
  RealRegion(const RealRegion&) = delete;
  RealRegion& operator=(const RealRegion&) = delete;
  ~RealRegion() override { ::munmap(start_, bytes_); }

  std::uint32_t load(std::size_t offset) override { return *word(offset); }
  void store(std::size_t offset, std::uint32_t value) override { *word(offset) = value; }
  std::byte* memory() override { return start_; }

 private:
  volatile std::uint32_t* word(std::size_t offset) const {
    return reinterpret_cast<volatile std::uint32_t*>(start_ + offset);
  }

  std::byte* start_;
  std::size_t bytes_;
};

class RealFile final : public DeviceFile {
 public:
  explicit RealFile(int fd) : fd_(fd) {}

  // An offset is an address on the bus, which may pass 2 GiB on a host of 32 bits.
  Called<std::size_t> read(std::span<std::byte> bytes, Offset offset) override {
    return call_through_signals([&] {
      return offset ? ::pread64(fd_.get(), bytes.data(), bytes.size(), *offset)
                    : ::read(fd_.get(), bytes.data(), bytes.size());
    });
  }

  Called<std::size_t> write(std::span<const std::byte> bytes, Offset offset) override {
    return call_through_signals([&] {
      return offset ? ::pwrite64(fd_.get(), bytes.data(), bytes.size(), *offset)
                    : ::write(fd_.get(), bytes.data(), bytes.size());
    });
  }

  Called<void> control(unsigned long request, void* argument) override {
    return call_for_effect([&] { return ::ioctl(fd_.get(), request, argument); });
  }

  Called<short> poll(short events, Nanos timeout) override {
    pollfd watched{.fd = fd_.get(), .events = events};
    const Nanos deadline = os::now() + timeout;
    const Called<void> polled = call_for_effect([&] {
      const timespec left = os::to_timespec(std::max(deadline - os::now(), Nanos(0)));
      return ::ppoll(&watched, 1, &left, nullptr);
    });
    return polled.map([&] { return watched.revents; });
  }

  Called<std::unique_ptr<MappedRegion>> map(std::size_t offset, std::size_t bytes) override {
    void* start = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd_.get(),
                         static_cast<off_t>(offset));
    if (start == MAP_FAILED) return tl::unexpected(errno);
    return std::make_unique<RealRegion>(start, bytes);
  }

 private:
  os::Fd fd_;
};

class RealSystem final : public System {
 public:
  Called<std::unique_ptr<DeviceFile>> open(const std::string& path, int flags) override {
    const int fd = ::open(path.c_str(), flags | O_CLOEXEC);
    if (fd < 0) return tl::unexpected(errno);
    return std::make_unique<RealFile>(fd);
  }

  Called<void> make_folder(const std::string& path) override {
    return call_for_effect([&] { return ::mkdir(path.c_str(), 0755); });
  }

  Called<void> remove_folder(const std::string& path) override {
    return call_for_effect([&] { return ::rmdir(path.c_str()); });
  }
};

}  // namespace

System& real_system() {
  static RealSystem system;
  return system;
}

std::size_t page_bytes() { return static_cast<std::size_t>(::sysconf(_SC_PAGESIZE)); }

}  // namespace ct::fpga
