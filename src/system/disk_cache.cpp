#include "system/disk_cache.hpp"

#include <algorithm>
#include <filesystem>
#include <vector>

#include "system/files.hpp"
#include "system/hash.hpp"

namespace warpfit {
namespace {

namespace fs = std::filesystem;

// The cache is trimmed to nine tenths, so that a tenth can be added before the folder is listed again.
constexpr std::int64_t slack_parts = 10;

std::string checksum(std::string_view bytes) { return Hasher().add(bytes).hex(); }

}  // namespace

DiskCache::DiskCache(std::string folder, std::int64_t limit_bytes)
    : folder_(std::move(folder)), limit_bytes_(limit_bytes) {}

std::optional<std::string> DiskCache::find(const std::string& key) const {
  const std::string path = folder_ + "/" + key;
  try {
    const std::string entry = read_file(path);
    const std::string_view body = std::string_view(entry).substr(checksum("").size());
    if (!entry.starts_with(checksum(body))) return std::nullopt;
    std::error_code read_only;
    fs::last_write_time(path, fs::file_time_type::clock::now(), read_only);
    return std::string(body);
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

void DiskCache::put(const std::string& key, const std::string& bytes) {
  try {
    fs::create_directories(folder_);
    write_file_atomically(folder_ + "/" + key, checksum(bytes) + bytes);
    if ((room_bytes_ -= std::ssize(bytes)) < 0) {
      room_bytes_ = limit_bytes_ / slack_parts;
      trim();
    }
  } catch (const std::runtime_error&) {
    return;
  }
}

void DiskCache::trim() const {
  struct Entry {
    fs::file_time_type used;
    std::uintmax_t bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::error_code gone;  // Another run may be trimming too.
  for (const fs::directory_entry& file : fs::directory_iterator(folder_)) {
    Entry entry{file.last_write_time(gone), file.file_size(gone), file.path()};
    if (!gone) entries.push_back(std::move(entry));
  }
  std::ranges::sort(entries, std::greater(), &Entry::used);
  std::int64_t room = limit_bytes_ - limit_bytes_ / slack_parts;
  for (const Entry& entry : entries) {
    room -= static_cast<std::int64_t>(entry.bytes);
    if (room < 0) fs::remove(entry.path, gone);
  }
}

}  // namespace warpfit
