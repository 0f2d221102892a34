#include "db/sql.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <thread>
#include <utility>

namespace warpfit::db {

Statement::Statement(Database& database, std::string_view sql) : database_(database) {
  auto slot = database.idle_statements_.find(sql);
  if (slot == database.idle_statements_.end()) slot = database.idle_statements_.emplace(sql, nullptr).first;
  cache_slot_ = &slot->second;
  handle_ = std::exchange(*cache_slot_, nullptr);
  if (handle_ != nullptr) return;
  database.check(
      sqlite3_prepare_v2(database.handle_.get(), sql.data(), static_cast<int>(sql.size()), &handle_, nullptr));
}

Statement::~Statement() {
  sqlite3_reset(handle_);
  sqlite3_finalize(std::exchange(*cache_slot_, handle_));
}

bool Statement::step() {
  column_ = 0;
  const int code = sqlite3_step(handle_);
  if (code != SQLITE_ROW && code != SQLITE_DONE) database_.check(code);
  return code == SQLITE_ROW;
}

std::int64_t Statement::run() {
  step();
  return sqlite3_changes(database_.handle_.get());
}

bool Statement::at_null() const { return sqlite3_column_type(handle_, column_) == SQLITE_NULL; }
std::int64_t Statement::integer() { return sqlite3_column_int64(handle_, column_++); }
double Statement::real() { return sqlite3_column_double(handle_, column_++); }

std::string_view Statement::text() {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(handle_, column_));
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(handle_, column_++))};
}

void Statement::bind_null() { database_.check(sqlite3_bind_null(handle_, ++parameter_)); }
void Statement::bind_integer(std::int64_t value) { database_.check(sqlite3_bind_int64(handle_, ++parameter_, value)); }
void Statement::bind_next(double value) { database_.check(sqlite3_bind_double(handle_, ++parameter_, value)); }

// A null pointer would bind NULL in place of an empty value.
void Statement::bind_next(std::string_view value) {
  const char* data = value.empty() ? "" : value.data();
  database_.check(sqlite3_bind_text64(handle_, ++parameter_, data, value.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Statement::bind_next(std::span<const std::byte> value) {
  const void* data = value.empty() ? static_cast<const void*>("") : value.data();
  database_.check(sqlite3_bind_blob64(handle_, ++parameter_, data, value.size(), SQLITE_TRANSIENT));
}

std::string file_uri(const std::string& path, Access access, Locks locks) {
  std::string uri = "file://";
  for (const char c : std::filesystem::absolute(path).string()) {
    uri += c == '%' ? "%25" : c == '?' ? "%3f" : c == '#' ? "%23" : std::string(1, c);
  }
  uri += access == Access::read ? "?mode=ro" : access == Access::read_write ? "?mode=rw" : "?mode=rwc";
  return locks == Locks::used ? uri : uri + "&vfs=unix-none";
}

void Database::Close::operator()(sqlite3* handle) const { sqlite3_close(handle); }

Database::Database(const std::string& uri, std::string path) : path_(std::move(path)) {
  constexpr int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
  sqlite3* handle = nullptr;
  const int code = sqlite3_open_v2(uri.c_str(), &handle, flags, nullptr);
  handle_.reset(handle);
  check(code);
  sqlite3_extended_result_codes(handle, 1);
  sqlite3_busy_handler(handle, wait_for_lock, this);
}

Database::~Database() {
  for (const auto& [sql, statement] : idle_statements_) sqlite3_finalize(statement);
  patience_ = std::min(patience_, std::chrono::milliseconds(200));
  sqlite3_exec(handle_.get(), closing_script_, nullptr, nullptr, nullptr);
}

int Database::wait_for_lock(void* self, int attempts) {
  Database& database = *static_cast<Database*>(self);
  // SQLite reports a file system without locks as a busy file, which would never become free.
  database.locks_fail_ = errno == ENOLCK;
  const auto now = std::chrono::steady_clock::now();
  if (attempts == 0) database.waiting_since_ = now;
  if (database.locks_fail_ || now - database.waiting_since_ > database.patience_) return 0;

  // Short, uneven pauses: with SQLite's own, of up to 100 ms, a busy writer starves the others.
  unsigned int jitter = 0;
  sqlite3_randomness(sizeof jitter, &jitter);
  const auto longest_us = static_cast<unsigned int>(std::min(attempts + 1, 20)) * 1000;
  std::this_thread::sleep_for(std::chrono::microseconds(jitter % longest_us));
  errno = 0;
  return 1;
}

void Database::check(int code) const {
  if (code == SQLITE_OK) return;
  using Cause = SqlError::Cause;
  const int kind = code & 0xff;
  const std::string place = path_ + ": ";
  const std::string detail = sqlite3_errmsg(handle_.get());
  if (kind == SQLITE_NOTADB) throw InputError(place + "not a warpfit store");
  // The statements are fixed, so a plain error means that a table or a column is gone.
  if (kind == SQLITE_CORRUPT || kind == SQLITE_ERROR) throw DamagedStore(path_, detail);
  if ((kind == SQLITE_BUSY && locks_fail_) || code == SQLITE_IOERR_LOCK || code == SQLITE_IOERR_RDLOCK ||
      code == SQLITE_IOERR_UNLOCK || code == SQLITE_IOERR_CHECKRESERVEDLOCK) {
    throw SqlError(Cause::no_locks, place + "file locks do not work there");
  }
  if (kind == SQLITE_BUSY) throw SqlError(Cause::busy, place + "another process keeps the store locked");
  if (code == SQLITE_READONLY_ROLLBACK) {
    throw SqlError(Cause::other, place + "a write was cut off and must be rolled back from the journal beside the " +
                                     "store; run `warpfit db check` as a user who may write there");
  }
  if (kind == SQLITE_FULL) throw SqlError(Cause::disk, place + "the disk is full");
  const int system_error = kind == SQLITE_IOERR || kind == SQLITE_CANTOPEN ? sqlite3_system_errno(handle_.get()) : 0;
  const bool disk = kind == SQLITE_IOERR || system_error == ENOSPC || system_error == EDQUOT;
  const std::string reason = system_error == 0 ? "" : " (" + std::generic_category().message(system_error) + ")";
  throw SqlError(disk ? Cause::disk : Cause::other, place + sqlite3_errstr(code) + reason);
}

void Database::execute(const char* script) { check(sqlite3_exec(handle_.get(), script, nullptr, nullptr, nullptr)); }

void Database::transact(const char* begin, const std::function<void()>& work) {
  prepare(begin).run();
  try {
    work();
    prepare("COMMIT").run();
  } catch (...) {
    // Some errors have rolled back already, so this may fail.
    sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

void Database::read(const std::function<void()>& work) {
  sqlite3_get_autocommit(handle_.get()) == 0 ? work() : transact("BEGIN", work);
}

void Database::write(const std::function<void()>& work) { transact("BEGIN IMMEDIATE", work); }

void Database::copy_from(Database& source) {
  sqlite3_backup* backup = sqlite3_backup_init(handle_.get(), "main", source.handle_.get(), "main");
  if (backup == nullptr) check(sqlite3_errcode(handle_.get()));
  sqlite3_backup_step(backup, -1);
  check(sqlite3_backup_finish(backup));
}

std::string Database::bytes() {
  sqlite3_int64 size = 0;
  const std::unique_ptr<void, void (*)(void*)> data(sqlite3_serialize(handle_.get(), "main", &size, 0), sqlite3_free);
  if (!data) check(SQLITE_NOMEM);
  return {static_cast<const char*>(data.get()), static_cast<std::size_t>(size)};
}

void Database::load_bytes(const char* schema, std::string_view bytes) {
  auto* copy = static_cast<unsigned char*>(sqlite3_malloc64(bytes.size()));
  if (copy == nullptr) check(SQLITE_NOMEM);
  std::ranges::copy(bytes, copy);
  const auto size = static_cast<sqlite3_int64>(bytes.size());
  check(sqlite3_deserialize(handle_.get(), schema, copy, size, size, SQLITE_DESERIALIZE_FREEONCLOSE));
}

}  // namespace warpfit::db
