#include "daemon/model_store.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>

#include "core/text.hpp"
#include "daemon/log.hpp"
#include "knowledge/model_file.hpp"
#include "os/file.hpp"

namespace ct::daemon {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxSlugBytes = 80;

// The digits keep apart models whose names differ only in what the slug leaves out.
std::string stem_of(const knowledge::DeviceType& type) {
  std::string slug;
  for (const char letter : to_lower(type.kind + " " + type.model).substr(0, kMaxSlugBytes) + " ") {
    if ((letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9')) {
      slug += letter;
    } else if (!slug.ends_with('-')) {
      slug += '-';
    }
  }
  return fmt::format("{}{:08x}-{}slots", slug, knowledge::stable_hash(type.model) >> 32U,
                     type.slots);
}

}  // namespace

ModelStore::ModelStore(const std::string& state_folder, knowledge::DeviceType type)
    : type_(std::move(type)),
      folder_(state_folder + "/models"),
      stem_(stem_of(type_)),
      path_(fmt::format("{}/{}.model", folder_, stem_)) {}

Result<void> ModelStore::lock() {
  if (lock_) return {};
  CT_TRY(os::make_folders(folder_));
  const std::string path = fmt::format("{}/{}.lock", folder_, stem_);
  const std::string action = "open " + path;
  CT_ASSIGN(os::Fd file, os::own(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600), action));
  // A file system without locks is no reason not to save.
  if (::flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    stop_saving(fmt::format("another daemon uses {}; give each its own --state", path_));
    return fail(COTENANT_DENIED, "{}", not_saving_);
  }
  lock_ = std::move(file);
  remove_partial_files();
  return {};
}

// Those of a daemon that was killed while it saved.
void ModelStore::remove_partial_files() const {
  std::error_code error;
  for (fs::directory_iterator next(folder_, error), end; next != end; next.increment(error)) {
    const std::string path = next->path();
    if (path.starts_with(path_) && path.ends_with(".partial")) ::unlink(path.c_str());
  }
}

std::optional<knowledge::Evidence> ModelStore::load() {
  std::ignore = lock();  // `save` tries again, and reports
  struct stat status {};
  const bool found = ::stat(path_.c_str(), &status) == 0;
  if (!found && (errno == ENOENT || errno == ENOTDIR)) return std::nullopt;
  if (found && !S_ISREG(status.st_mode)) {
    keep_aside("is not a regular file");
    return std::nullopt;
  }
  const auto bytes = os::read_file(path_, knowledge::kMaxModelFileBytes);
  if (!bytes) {
    stop_saving(bytes.error().message + "; repair or move it, and restart the daemon");
    return std::nullopt;
  }
  auto stored = knowledge::decode(*bytes);
  if (!stored && stored.error().status == COTENANT_VERSION) {
    stop_saving(
        fmt::format("{} {}; use the release that wrote it, or move it and restart the daemon",
                    path_, stored.error().message));
  } else if (!stored) {
    keep_aside(stored.error().message);
  } else {
    for (knowledge::Evidence& evidence : *stored) {
      if (evidence.type() == type_) return std::move(evidence);
    }
    keep_aside("is for " + describe(stored->front().type()));
  }
  return std::nullopt;
}

void ModelStore::keep_aside(const std::string& cause) {
  if (!not_saving_.empty()) return;  // it is the other daemon's to move
  std::string aside;
  struct stat status {};
  for (int number = 1; aside.empty() || ::lstat(aside.c_str(), &status) == 0; ++number) {
    aside = fmt::format("{}.damaged-{}", path_, number);
  }
  if (::rename(path_.c_str(), aside.c_str()) != 0) {
    const Error error = os::system_error("move it aside").value();
    stop_saving(fmt::format("the damaged {} {}, and the daemon {}", path_, cause, error.message));
    return;
  }
  damage_ = fmt::format(
      "the model file was damaged (it {}), and is kept as {}; learning started afresh, and "
      "`cotenant model import` can restore an export",
      cause, aside);
  log("{}", damage_);
}

void ModelStore::stop_saving(const std::string& reason) {
  if (!not_saving_.empty()) return;
  not_saving_ = "what is learned will not be saved: " + reason;
  log("{}", not_saving_);
}

Result<void> ModelStore::save(const knowledge::Evidence& evidence) {
  if (!not_saving_.empty()) return fail(COTENANT_DENIED, "{}", not_saving_);
  Result<void> saved = lock().and_then([&] { return os::make_folders(folder_); }).and_then([&] {
    return os::write_file(path_, {encode(evidence)}, os::Sync::to_disk);
  });
  const bool failed_before = !save_failure_.empty();
  save_failure_.clear();
  if (!saved && not_saving_.empty()) {
    save_failure_ = saved.error().message + "; what it holds is intact, and saving will be retried";
    if (!failed_before) log("{}", save_failure_);
  }
  return saved;
}

std::vector<std::string> ModelStore::problems() const {
  std::vector<std::string> found{damage_, not_saving_, save_failure_};
  std::erase(found, "");
  return found;
}

}  // namespace ct::daemon
