// SQLite's C API with RAII and exceptions. The runtime may depend on nothing more.
#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/error.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace warpfit::db {

// The store could not be used. A file that is damaged, or no database, is an InputError instead.
class SqlError : public JobError {
 public:
  enum class Cause : std::uint8_t { no_locks, busy, disk, other };

  SqlError(Cause cause, const std::string& message) : JobError(message), cause_(cause) {}
  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

class DamagedStore : public InputError {
 public:
  DamagedStore(const std::string& path, const std::string& detail)
      : InputError(path + ": the store is damaged (" + detail + ")") {}
};

class Database;

// Parameters are bound, and columns read, from left to right.
class Statement {
 public:
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement();

  template <class... Arguments>
  Statement& bind(const Arguments&... arguments) {
    (bind_next(arguments), ...);
    return *this;
  }
  // Whether there is another row.
  bool step();
  // For a statement without rows: how many it changed.
  std::int64_t run();

  // Whether the next column is null. Read as a number it is 0, and as text, empty.
  bool at_null() const;
  std::int64_t integer();
  double real();
  // Also for a blob. It lasts until the next step.
  std::string_view text();
  const Database& database() const { return database_; }

 private:
  friend class Database;
  Statement(Database& database, std::string_view sql);

  template <std::integral Integer>
  void bind_next(Integer value) {
    bind_integer(static_cast<std::int64_t>(value));
  }
  template <class T>
  void bind_next(const std::optional<T>& value) {
    value ? bind_next(*value) : bind_null();
  }
  void bind_next(double value);
  void bind_next(std::string_view value);
  void bind_next(std::span<const std::byte> value);
  void bind_integer(std::int64_t value);
  void bind_null();

  Database& database_;
  sqlite3_stmt* handle_ = nullptr;
  sqlite3_stmt** cache_slot_ = nullptr;
  int parameter_ = 0;
  int column_ = 0;
};

enum class Access : std::uint8_t { read, read_write, create };
enum class Locks : std::uint8_t { used, unused };

// How SQLite is to open a file, whatever characters its path has.
std::string file_uri(const std::string& path, Access access, Locks locks);

// How long to wait for another process's lock. Ranking a million trials holds one for under a second.
inline constexpr std::chrono::milliseconds usual_patience = std::chrono::minutes(1);

// One connection, for one thread at a time.
class Database {
 public:
  static constexpr const char* in_memory = ":memory:";
  static constexpr const char* temporary = "";

  // `path` is what errors call it.
  Database(const std::string& uri, std::string path);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  // Each text is compiled once.
  Statement prepare(std::string_view sql) { return {*this, sql}; }
  void execute(const char* script);
  // It may fail unnoticed, and waits only a moment for a lock.
  void execute_on_close(const char* script) { closing_script_ = script; }
  // The first column of the first row.
  template <class... Arguments>
  std::int64_t integer(std::string_view sql, const Arguments&... arguments) {
    Statement statement = prepare(sql);
    return statement.bind(arguments...).step() ? statement.integer() : 0;
  }

  // All of `work` or none. Readers see one state of the file throughout, and may nest.
  void read(const std::function<void()>& work);
  void write(const std::function<void()>& work);

  void set_patience(std::chrono::milliseconds patience) { patience_ = patience; }
  void copy_from(Database& source);
  std::string bytes();
  // Replaces an attached `schema` with the database in these bytes.
  void load_bytes(const char* schema, std::string_view bytes);

  const std::string& path() const { return path_; }

 private:
  friend class Statement;
  static int wait_for_lock(void* self, int attempts);
  void transact(const char* begin, const std::function<void()>& work);
  void check(int code) const;

  struct Close {
    void operator()(sqlite3* handle) const;
  };
  std::unique_ptr<sqlite3, Close> handle_;
  std::string path_;
  std::map<std::string, sqlite3_stmt*, std::less<>> idle_statements_;
  std::chrono::milliseconds patience_ = usual_patience;
  std::chrono::steady_clock::time_point waiting_since_;
  bool locks_fail_ = false;
  const char* closing_script_ = "";
};

}  // namespace warpfit::db
