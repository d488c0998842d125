#include "store/state_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "core/text.hpp"
#include "os/file.hpp"
#include "store/schema.hpp"

namespace ct::store {
namespace {

constexpr std::string_view kFormat = "1";

Result<os::Fd> open_in(const std::string& folder, const char* name, int flags) {
  const std::string path = folder + "/" + name;
  const std::string action = "open " + path;
  return os::own(::open(path.c_str(), flags | O_CLOEXEC, 0600), action);
}

// Whether the folder has been used before.
Result<bool> check_format(const std::string& folder) {
  const std::string marker = folder + "/format";
  if (::access(marker.c_str(), F_OK) != 0) return false;
  CT_ASSIGN(const std::string format, os::read_file(marker, 4096));
  if (trim(format) == kFormat) return true;
  return fail(COTENANT_VERSION,
              "the state in {} has format '{}', and this release reads format {}; use the release "
              "that wrote it, or choose another folder with --state",
              folder, printable(trim(format), 20), kFormat);
}

Result<std::unique_ptr<Database>> open_database(const std::string& folder, bool was_used) {
  const std::string path = StateFolder::database_in(folder);
  // SQLite would take either for a new database, and the queue would seem empty.
  struct stat status {};
  const bool found = ::stat(path.c_str(), &status) == 0;
  if (was_used && (found ? status.st_size == 0 : errno == ENOENT)) {
    return fail(COTENANT_INVALID, "{} is {}", path, found ? "empty" : "missing");
  }
  CT_ASSIGN(auto database, Database::open(path));
  CT_TRY(prepare_schema(*database, !was_used));
  return database;
}

}  // namespace

Result<StateFolder> StateFolder::open(const std::string& path) {
  CT_TRY(os::make_folders(path));
  StateFolder folder{.path = path};
  CT_ASSIGN(const bool was_used, check_format(path));
  CT_ASSIGN(folder.lock, open_in(path, "lock", O_RDWR | O_CREAT));
  // A record lock, because children do not inherit it, even for the moment until they exec.
  struct flock claim {
    .l_type = F_WRLCK, .l_whence = SEEK_SET
  };
  if (::fcntl(folder.lock.get(), F_SETLK, &claim) != 0 && (errno == EAGAIN || errno == EACCES)) {
    return fail(
        COTENANT_DENIED,
        "another daemon already uses the state in {}; stop it, or give each its own with --state",
        path);
  }
  auto database = open_database(path, was_used);
  if (!database && database.error().status == COTENANT_INVALID) {
    return fail(
        COTENANT_INVALID,
        "{}, so the daemon cannot tell which jobs it had accepted. Restore that file; or, to start "
        "without jobs, accounts and models, move state.db* and `format` out of {}",
        database.error().message, path);
  }
  CT_ASSIGN(folder.database, std::move(database));
  if (!was_used) CT_TRY(os::write_file(path + "/format", {kFormat, "\n"}, os::Sync::to_disk));
  CT_TRY(os::make_folders(path + "/logs"));
  CT_ASSIGN(folder.logs, open_in(path, "logs", O_RDONLY | O_DIRECTORY));
  CT_ASSIGN(folder.launcher_lock, open_in(path, "launcher.lock", O_RDWR | O_CREAT));
  CT_ASSIGN(folder.accepted,
            open_in(path, "accepted", O_RDWR | O_CREAT | (was_used ? 0 : O_TRUNC)));
  return folder;
}

void StateFolder::note_accepted(JobId last) const {
  const std::string line = fmt::format("{:20}\n", raw(last));
  std::ignore = ::pwrite(accepted.get(), line.data(), line.size(), 0);
}

Result<void> StateFolder::check_none_missing(JobId last_stored) const {
  const std::uint64_t last =
      parse_unsigned(trim(os::read_file(path + "/accepted", 100).value_or(""))).value_or(0);
  if (last <= raw(last_stored)) return {};
  return fail(COTENANT_INVALID,
              "{} is damaged or old: jobs up to {} were accepted, and it ends at {}. Restore it; "
              "or, to go on without "
              "those jobs, delete {}/accepted",
              database_in(path), last, raw(last_stored), path);
}

}  // namespace ct::store
