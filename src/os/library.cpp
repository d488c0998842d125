#include "os/library.hpp"

#include <sys/mman.h>

#include <atomic>
#include <cfenv>

#include "os/fd.hpp"
#include "os/file.hpp"

namespace ct::os {
namespace {

// The loader reuses a library whose path it has seen, and descriptor numbers come round again. So
// each load spells its path in a new way, with "/" and "/." standing for the bits of a counter.
std::string unique_path_of(const Fd& file) {
  static std::atomic<std::uint64_t> loads{0};
  std::string path = "/proc/self/fd";
  for (std::uint64_t bits = ++loads; bits != 0; bits >>= 1U) path += (bits & 1U) != 0 ? "/." : "/";
  return fmt::format("{}/{}", path, file.get());
}

}  // namespace

Result<Library> Library::open_copy(const std::string& name, std::string_view code) {
  CT_ASSIGN(const Fd file, own(::memfd_create(name.c_str(), MFD_CLOEXEC), "hold a kernel's code"));
  CT_TRY(write_all(file.get(), code));
  const std::string path = unique_path_of(file);
  // Code built with -ffast-math changes its loading thread's arithmetic, for other kernels too.
  std::fenv_t arithmetic;
  std::fegetenv(&arithmetic);
  Result<Library> library = open(path);
  std::fesetenv(&arithmetic);
  if (library) return library;
  std::string_view reason = library.error().message;
  if (reason.starts_with(path + ": ")) reason.remove_prefix(path.size() + 2);
  return fail(COTENANT_KERNEL_FAILED, "{}", reason);
}

}  // namespace ct::os
