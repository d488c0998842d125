#include "store/database.hpp"

#include <fcntl.h>
#include <sqlite3.h>

#include "os/fd.hpp"

namespace ct::store {
namespace {

// Models are saved through a connection of their own, and either may have to wait for the other.
constexpr int kBusyTimeoutMs = 10'000;

int bind(sqlite3_stmt* statement, int place, const Value& value) {
  if (const auto* number = std::get_if<std::int64_t>(&value.content)) {
    return sqlite3_bind_int64(statement, place, *number);
  }
  // To SQLite, a null pointer is a null value and not an empty one.
  const auto start_of = [](std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); };
  if (const auto* real = std::get_if<double>(&value.content))
    return sqlite3_bind_double(statement, place, *real);
  if (const auto* text = std::get_if<std::string_view>(&value.content)) {
    return sqlite3_bind_text64(statement, place, start_of(*text), text->size(), nullptr,
                               SQLITE_UTF8);
  }
  if (const auto* blob = std::get_if<Blob>(&value.content)) {
    return sqlite3_bind_blob64(statement, place, start_of(blob->bytes), blob->bytes.size(),
                               nullptr);
  }
  return sqlite3_bind_null(statement, place);
}

}  // namespace

std::optional<std::int64_t> Row::nullable() {
  const int column = next_++;
  if (sqlite3_column_type(statement_, column) == SQLITE_NULL) return std::nullopt;
  return sqlite3_column_int64(statement_, column);
}

double Row::real() { return sqlite3_column_double(statement_, next_++); }

std::string_view Row::text() {
  const int column = next_++;
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

Result<std::unique_ptr<Database>> Database::open(const std::string& path) {
  // SQLite would let all read it, and environments hold secrets. Its other files take this mode.
  // Only a new file is opened here: closing a descriptor would drop the locks of other connections.
  if (const os::Fd created(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
      !created && errno != EEXIST) {
    const int cause = errno;
    return os::system_error("create " + path, cause);
  }
  sqlite3* handle = nullptr;
  const int code =
      sqlite3_open_v2(path.c_str(), &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  auto database = std::make_unique<Database>(path, handle);
  if (code != SQLITE_OK) return database->error(code);
  sqlite3_busy_timeout(handle, kBusyTimeoutMs);
  CT_TRY(database->run_script(
      "PRAGMA synchronous = FULL; PRAGMA trusted_schema = OFF; PRAGMA temp_store = MEMORY"));
  return database;
}

Database::~Database() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(handle_);
}

tl::unexpected<Error> Database::error(int code) const {
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR) {
    return fail(COTENANT_INVALID, "{} is damaged ({})", path_, sqlite3_errmsg(handle_));
  }
  std::string cause = code == SQLITE_FULL ? "the disk is full" : sqlite3_errmsg(handle_);
  if (const int number = sqlite3_system_errno(handle_);
      number != 0 && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN)) {
    cause = std::generic_category().message(number);
  }
  return fail(COTENANT_SYSTEM, "cannot write {}: {}", path_, cause);
}

Result<void> Database::run(const char* sql, std::initializer_list<Value> parameters,
                           const Visit& visit) {
  sqlite3_stmt*& statement = statements_[sql];
  int code = SQLITE_OK;
  if (statement == nullptr)
    code = sqlite3_prepare_v3(handle_, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr);
  int place = 0;
  for (const Value& value : parameters) {
    if (code == SQLITE_OK) code = bind(statement, ++place, value);
  }
  if (code != SQLITE_OK) return error(code);
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
    if (visit) visit(Row(statement));
  }
  Result<void> result = code == SQLITE_DONE ? Result<void>() : error(code);
  sqlite3_reset(statement);
  return result;
}

Result<std::int64_t> Database::number(const char* sql, std::initializer_list<Value> parameters) {
  std::int64_t found = 0;
  CT_TRY(run(sql, parameters, [&](Row row) { found = row.number(); }));
  return found;
}

Result<void> Database::run_script(const char* sql) {
  const int code = sqlite3_exec(handle_, sql, nullptr, nullptr, nullptr);
  if (code != SQLITE_OK) return error(code);
  return {};
}

Result<void> Database::transact(const std::function<Result<void>()>& body, bool syncs) {
  if (syncs != syncs_)
    CT_TRY(run_script(syncs ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL"));
  syncs_ = syncs;
  if (int moved = 0;
      syncs && sqlite3_file_control(handle_, "main", SQLITE_FCNTL_HAS_MOVED, &moved) == SQLITE_OK &&
      moved != 0) {
    return fail(COTENANT_SYSTEM, "cannot write {}: it has been deleted or replaced", path_);
  }
  Result<void> result =
      run("BEGIN IMMEDIATE").and_then(body).and_then([&] { return run("COMMIT"); });
  if (sqlite3_get_autocommit(handle_) == 0) std::ignore = run("ROLLBACK");
  return result;
}

}  // namespace ct::store
