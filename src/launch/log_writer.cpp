#include "launch/log_writer.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>

namespace ct::launch {
namespace {

constexpr std::uint64_t kMostTailBytes = std::uint64_t{1} << 20U;

// Then the keeper looks at its socket again, however much the job prints.
constexpr int kReadsPerTurn = 32;

}  // namespace

LogWriter::LogWriter(int folder, std::string name, std::uint64_t limit_bytes, uid_t owner)
    : folder_(folder),
      name_(std::move(name)),
      owner_(owner),
      tail_limit_bytes_(std::min(limit_bytes / 4, kMostTailBytes)),
      room_bytes_(limit_bytes - tail_limit_bytes_) {}

bool LogWriter::copy_from(int pipe) {
  std::array<char, 1U << 16U> bytes;
  for (int i = 0; i < kReadsPerTurn; ++i) {
    const ssize_t got = ::read(pipe, bytes.data(), bytes.size());
    if (got <= 0) return got < 0 && errno == EAGAIN;
    take({bytes.data(), static_cast<std::size_t>(got)});
  }
  return true;
}

void LogWriter::take(std::string_view bytes) {
  if (room_bytes_ > 0) {
    const auto fitting = std::min<std::uint64_t>(room_bytes_, bytes.size());
    const std::size_t written = write(bytes.substr(0, static_cast<std::size_t>(fitting)));
    room_bytes_ = write_failed_ ? 0 : room_bytes_ - written;
    bytes.remove_prefix(written);
  }
  tail_ += bytes;
  if (tail_.size() <= 2 * tail_limit_bytes_) return;
  left_out_bytes_ += tail_.size() - tail_limit_bytes_;
  tail_.erase(0, tail_.size() - tail_limit_bytes_);
}

std::size_t LogWriter::write(std::string_view bytes) {
  if (!file_ && name_.empty()) file_ = os::Fd(::fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0));
  // Always a new file of that folder: this may be root, writing where the daemon's user can.
  if (!file_ && name_.find('/') == std::string::npos) {
    ::unlinkat(folder_, name_.c_str(), 0);
    file_ = os::Fd(::openat(folder_, name_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    std::ignore = ::fchown(file_.get(), owner_, static_cast<gid_t>(-1));
  }
  const auto written = static_cast<std::size_t>(
      std::max<ssize_t>(::write(file_.get(), bytes.data(), bytes.size()), 0));
  write_failed_ |= written < bytes.size();
  return written;
}

void LogWriter::finish() {
  const std::uint64_t surplus =
      tail_.size() - std::min<std::uint64_t>(tail_.size(), tail_limit_bytes_);
  if (left_out_bytes_ + surplus > 0) {
    write(
        fmt::format("\n[cotenant: {} bytes are left out here, as {}]\n", left_out_bytes_ + surplus,
                    write_failed_ ? "the log could not be written" : "the log reached its limit"));
  }
  if (!tail_.empty()) write(std::string_view(tail_).substr(surplus));
}

}  // namespace ct::launch
