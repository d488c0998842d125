#include "sensors/attribute.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <thread>

#include "core/text.hpp"
#include "sensors/sysfs.hpp"

namespace ct::sensors {

bool was_replaced(const os::Fd& fd, const std::string& path) {
  struct stat held {};
  struct stat named {};
  if (::fstat(fd.get(), &held) != 0) return true;
  if (::stat(path.c_str(), &named) != 0) return errno != EACCES;
  return held.st_dev != named.st_dev || held.st_ino != named.st_ino;
}

Result<Attribute> Attribute::open(const std::string& folder, const std::string& file,
                                  Locator locate) {
  Attribute attribute;
  attribute.file_ = file;
  attribute.path_ = folder + "/" + file;
  attribute.locate_ = std::move(locate);
  CT_TRY(attribute.reopen());
  return attribute;
}

Result<void> Attribute::reopen() {
  os::Fd opened(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!opened) {
    const int cause = errno;
    Error error = os::system_error("open " + printable(path_), cause).value();
    if (cause == EACCES || cause == EPERM) error.status = COTENANT_DENIED;
    return fail(error);
  }
  fd_ = std::move(opened);
  return {};
}

Result<void> Attribute::follow_path() {
  if (!was_replaced(fd_, path_)) return {};
  if (locate_) {
    const std::string folder = locate_();
    if (folder.empty()) return fail(COTENANT_NOT_FOUND, "its device is gone");
    path_ = folder + "/" + file_;
  }
  return reopen();
}

Result<double> Attribute::read() {
  // A file that is being rewritten is empty for a moment.
  constexpr int kTries = 4;
  for (int tries = 1;; ++tries) {
    CT_TRY(follow_path());
    std::array<char, 64> bytes{};
    const ssize_t got = ::pread(fd_.get(), bytes.data(), bytes.size(), 0);
    if (got < 0) {
      const int cause = errno;
      return os::system_error("read " + file_, cause);
    }
    const std::string_view text(bytes.data(), got);
    if (const auto value = parse_reading(text)) return static_cast<double>(*value);
    if (got > 0) {
      return fail(COTENANT_INVALID, "{} holds '{}', which is no whole number", file_,
                  printable(trim(text), 24));
    }
    if (tries == kTries) return fail(COTENANT_INVALID, "{} is empty", file_);
    std::this_thread::sleep_for(std::chrono::milliseconds(tries));
  }
}

}  // namespace ct::sensors
