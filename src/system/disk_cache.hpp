// Bytes by key, in a folder that every run of this user shares. A cache that cannot be read or written is an empty one.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

namespace warpfit {

class DiskCache {
 public:
  DiskCache(std::string folder, std::int64_t limit_bytes);

  // A key is used as a file's name. An entry that is damaged is not found.
  std::optional<std::string> find(const std::string& key) const;
  // From any thread. Past the limit, the entries that were used longest ago go.
  void put(const std::string& key, const std::string& bytes);

 private:
  void trim() const;

  std::string folder_;
  std::int64_t limit_bytes_;
  std::atomic<std::int64_t> room_bytes_ = 0;
};

}  // namespace warpfit
