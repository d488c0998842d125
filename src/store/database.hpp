// One connection to SQLite. Values only ever reach SQL as parameters.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>

#include "core/result.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace ct::store {

struct Blob {
  std::string_view bytes;
};

struct Value {
  Value(std::string_view text) : content(text) {}
  Value(const std::string& text) : content(std::string_view(text)) {}
  Value(Blob blob) : content(blob) {}
  Value(double number) : content(number) {}
  template <std::integral Whole>
  Value(Whole number) : content(static_cast<std::int64_t>(number)) {}
  template <typename T>
  Value(const std::optional<T>& value) {
    if (value) *this = Value(*value);
  }

  std::variant<std::monostate, std::int64_t, double, std::string_view, Blob> content;
};

// Its columns are taken in order. Texts are valid until the next row.
class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

  std::int64_t number() { return nullable().value_or(0); }
  std::optional<std::int64_t> nullable();
  double real();
  std::string_view text();

 private:
  sqlite3_stmt* statement_;
  int next_ = 0;
};

// For one thread at a time.
class Database {
 public:
  using Visit = std::function<void(Row)>;

  // Creates the file if it is missing, for its owner alone.
  static Result<std::unique_ptr<Database>> open(const std::string& path);

  Database(std::string path, sqlite3* handle) : path_(std::move(path)), handle_(handle) {}
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  const std::string& path() const { return path_; }

  // `sql` is one statement, and must outlive the connection: it is compiled only once. A damaged
  // file gives COTENANT_INVALID.
  Result<void> run(const char* sql, std::initializer_list<Value> parameters = {},
                   const Visit& visit = {});
  Result<std::int64_t> number(const char* sql, std::initializer_list<Value> parameters = {});
  Result<void> run_script(const char* sql);

  // All of `body` is stored afterwards, or none. Unless it `syncs`, a power cut may still undo it,
  // until a later one has.
  Result<void> transact(const std::function<Result<void>()>& body, bool syncs = true);

 private:
  tl::unexpected<Error> error(int code) const;

  std::string path_;
  sqlite3* handle_;
  bool syncs_ = true;
  std::unordered_map<const char*, sqlite3_stmt*> statements_;
};

}  // namespace ct::store
