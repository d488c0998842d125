#include "daemon/capture_store.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <memory>

#include "core/text.hpp"
#include "os/fd.hpp"
#include "os/file.hpp"
#include "trace/page.hpp"

namespace ct::daemon {
namespace {

// The queue is stored on the same disk, and matters more.
constexpr std::uint64_t kBytesLeftFree = std::uint64_t{16} << 20U;

std::string capture_name(const trace::StoredCapture& capture) {
  return fmt::format("{:06}-{}.trace", capture.id, capture.trigger);
}

Result<void> check_room_for_capture(const std::string& folder, std::uint64_t bytes) {
  struct statvfs disk {};
  // Some file systems state no size.
  if (::statvfs(folder.c_str(), &disk) != 0 || disk.f_blocks == 0) return {};
  if (disk.f_bavail * disk.f_frsize >= bytes + kBytesLeftFree) return {};
  return fail(COTENANT_LIMIT, "the disk of {} is nearly full; make room there", folder);
}

Result<void> write_private_file(const std::string& path, std::string_view bytes) {
  const std::string action = "write " + path;
  CT_ASSIGN(const os::Fd file,
            os::own(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), action));
  return os::write_all(file.get(), bytes);
}

}  // namespace

std::string CaptureStore::path_of(const trace::StoredCapture& capture) const {
  return folder_ + "/" + capture_name(capture);
}

std::vector<trace::StoredCapture> CaptureStore::list_names() const {
  std::vector<trace::StoredCapture> captures;
  const auto close = [](DIR* open) { ::closedir(open); };
  const std::unique_ptr<DIR, decltype(close)> folder(::opendir(folder_.c_str()), close);
  while (const dirent* entry = folder ? ::readdir(folder.get()) : nullptr) {
    std::string_view rest = entry->d_name;
    trace::StoredCapture capture{parse_unsigned(take_until(rest, '-')).value_or(0),
                                 std::string(take_until(rest, '.'))};
    if (capture_name(capture) == entry->d_name) captures.push_back(std::move(capture));
  }
  std::ranges::sort(captures, {}, &trace::StoredCapture::id);
  return captures;
}

std::vector<trace::StoredCapture> CaptureStore::list() const {
  std::vector<trace::StoredCapture> captures;
  for (trace::StoredCapture& capture : list_names()) {
    struct stat file {};
    if (::stat(path_of(capture).c_str(), &file) != 0) continue;
    capture.bytes = file.st_size;
    capture.written = std::chrono::seconds(file.st_mtim.tv_sec) + Nanos(file.st_mtim.tv_nsec);
    captures.push_back(std::move(capture));
  }
  return captures;
}

Result<std::string> CaptureStore::read_piece(std::uint64_t id, std::uint64_t offset) const {
  const std::vector<trace::StoredCapture> captures = list_names();
  const auto found = std::ranges::find(captures, id, &trace::StoredCapture::id);
  if (found == captures.end()) {
    return fail(COTENANT_NOT_FOUND,
                "there is no capture {}; `cotenant trace --captures` lists those that are kept",
                id);
  }
  const std::string action = fmt::format("read capture {}", id);
  CT_ASSIGN(const os::Fd file,
            os::own(::open(path_of(*found).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK), action));
  std::string piece(trace::kPageBytes, '\0');
  const ssize_t got = ::pread(file.get(), piece.data(), piece.size(), static_cast<off_t>(offset));
  if (got < 0) return os::system_error(action);
  piece.resize(got);
  return piece;
}

Result<void> CaptureStore::add(std::string_view trigger, std::string_view file,
                               const config::Capturing& limits) const {
  if (file.size() > limits.keep_bytes) {
    return fail(COTENANT_LIMIT, "it takes {}; raise keep_size, or shorten before and after",
                format_bytes(file.size()));
  }
  CT_TRY(os::make_folders(folder_));
  CT_TRY(check_room_for_capture(folder_, file.size()));
  const std::vector<trace::StoredCapture> older = list();
  const std::string path = path_of({older.empty() ? 1 : older.back().id + 1, std::string(trigger)});
  const std::string partial = folder_ + "/partial";
  ::unlink(partial.c_str());  // a crash may have left one
  Result<void> written = write_private_file(partial, file);
  if (written && ::rename(partial.c_str(), path.c_str()) != 0)
    written = os::system_error("rename it");
  if (!written) {
    ::unlink(partial.c_str());
    return written;
  }
  std::uint64_t count = 1;
  std::uint64_t bytes = file.size();
  for (auto capture = older.rbegin(); capture != older.rend(); ++capture) {
    bytes += capture->bytes;
    if (++count > limits.keep || bytes > limits.keep_bytes) ::unlink(path_of(*capture).c_str());
  }
  return {};
}

}  // namespace ct::daemon
