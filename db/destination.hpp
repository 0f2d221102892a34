// Where a tuner's writes go: the store, or once that fails, a private file for `db merge`.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "db/sql.hpp"
#include "db/store.hpp"

namespace warpfit::db {

class Destination {
 public:
  // With no private file to fall back on, so a write that fails throws its own error.
  explicit Destination(std::unique_ptr<Database> database);
  Destination(std::string path, Store::Notice notice);

  // The file in use.
  Database& current() { return *database_; }
  // The same, with all that is known of `problem`: a private file first takes that from the files before it.
  Database& holding(const std::string& problem);
  // One transaction about `problem`, in the first file that takes it. Throws JobError if none does.
  void write(const std::string& problem, const std::function<void(Database&)>& work);
  void tell(const std::string& text) const {
    if (notice_) notice_(text);
  }

 private:
  void spill(const std::string& failure);

  std::string path_;
  Store::Notice notice_;
  bool may_spill_ = false;
  std::unique_ptr<Database> database_;
  std::vector<std::string> folders_left_;
  std::vector<std::string> abandoned_;
  std::set<std::string> adopted_;
};

// The private files that tuners of this store left on this machine.
std::vector<std::string> spill_files(const std::string& store_path);
// The command line that brings them in.
std::string merge_command(const std::string& store_path, const std::vector<std::string>& files);

}  // namespace warpfit::db
