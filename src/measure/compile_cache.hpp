// Compiled programs on disk, shared by every run of this user.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "device/compiler.hpp"
#include "system/disk_cache.hpp"

namespace warpfit {

class CompileCache {
 public:
  CompileCache(std::string folder, std::int64_t limit_bytes) : entries_(std::move(folder), limit_bytes) {}
  // In cache_folder(), limited by WARPFIT_CACHE_MB.
  static CompileCache usual();

  std::optional<CompileResult> find(const std::string& key) const;
  // From any thread.
  void put(const std::string& key, const CompileResult& result);

 private:
  DiskCache entries_;
};

}  // namespace warpfit
