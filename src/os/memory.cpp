#include "os/memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>

#include "core/text.hpp"

namespace ct::os {
namespace {

constexpr int kSeals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;

}  // namespace

Result<Fd> create_shared_memory(const char* name, std::uint64_t bytes) {
  constexpr std::string_view action = "create shared memory";
  CT_ASSIGN(Fd fd, own(::memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING), action));
  if (::ftruncate(fd.get(), static_cast<off_t>(bytes)) != 0 ||
      ::fcntl(fd.get(), F_ADD_SEALS, kSeals) != 0) {
    return system_error(action);
  }
  return fd;
}

Result<std::uint64_t> sealed_size(int fd) {
  struct stat status {};
  if (::fcntl(fd, F_GET_SEALS) != kSeals || ::fstat(fd, &status) != 0) {
    return fail(COTENANT_INVALID, "a buffer must be a memfd that is sealed against resizing");
  }
  return static_cast<std::uint64_t>(status.st_size);
}

std::uint64_t physical_memory_bytes() {
  return static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES)) *
         static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
}

std::size_t addressable_memory_bytes() {
  return static_cast<std::size_t>(std::min<std::uint64_t>(physical_memory_bytes(), PTRDIFF_MAX));
}

Result<Mapping> Mapping::map(int fd, std::uint64_t bytes, int flags) {
  if (bytes > PTRDIFF_MAX) {
    return fail(COTENANT_LIMIT, "cannot map {}: a {}-bit program maps less than {} in one piece",
                format_bytes(bytes), 8 * sizeof(void*), format_bytes(PTRDIFF_MAX + 1ULL));
  }
  const auto length = static_cast<std::size_t>(bytes);
  void* address = ::mmap(nullptr, length, PROT_READ | PROT_WRITE, flags, fd, 0);
  if (address == MAP_FAILED) {
    const int cause = errno;
    return system_error("map " + format_bytes(bytes), cause);
  }
  Mapping mapping;
  mapping.bytes_ = {static_cast<std::byte*>(address), length};
  return mapping;
}

Result<Mapping> Mapping::shared(int fd, std::uint64_t bytes) { return map(fd, bytes, MAP_SHARED); }

Result<Mapping> Mapping::anonymous(std::uint64_t bytes) {
  return map(-1, bytes, MAP_PRIVATE | MAP_ANONYMOUS);
}

Result<void> Mapping::replace_with(int fd) {
  if (::mmap(bytes_.data(), bytes_.size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) ==
      MAP_FAILED) {
    return system_error("map shared memory");
  }
  return {};
}

Mapping::~Mapping() {
  if (!bytes_.empty()) ::munmap(bytes_.data(), bytes_.size());
}

}  // namespace ct::os
