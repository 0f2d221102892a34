// A store's profiles, copied into memory so that the file is read once, and parsed a problem at a time.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "db/lookup.hpp"
#include "db/sql.hpp"

namespace warpfit::runtime {

// Any thread may ask. Everything throws InputError or JobError.
class MemoryStore {
 public:
  static std::unique_ptr<MemoryStore> from_file(const std::string& path);
  static std::unique_ptr<MemoryStore> from_bytes(std::string_view bytes);
  explicit MemoryStore(const std::string& name) : database_(db::Database::in_memory, name) {}

  const Lookup& lookup(const std::string& problem);
  // A store with only the trials that lookups need.
  const std::string& bytes();

 private:
  void copy_attached();
  void copy_confirmations();
  void copy_failures();

  std::mutex mutex_;
  db::Database database_;
  std::map<std::string, Lookup> lookups_;
  std::string bytes_;
};

}  // namespace warpfit::runtime
