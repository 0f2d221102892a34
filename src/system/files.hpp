// Whole files, and folders for scratch and caches.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace warpfit {

// Throws InputError naming the file if it cannot be read or holds more than `limit` bytes.
std::string read_file(const std::string& path, std::size_t limit = std::size_t{1} << 30);
// The same, without a leading UTF-8 byte-order mark.
std::string read_text(const std::string& path, std::size_t limit = std::size_t{1} << 30);
// For a file too large to hold: every piece but the last is 1 MiB. Throws InputError.
void read_in_pieces(const std::string& path, const std::function<void(std::string_view)>& visit);
// Readers see the old file or the new one, never a part. Makes no folders. Throws JobError.
void write_file_atomically(const std::string& path, std::string_view content);

// WARPFIT_CACHE, else $XDG_CACHE_HOME/warpfit, else ~/.cache/warpfit. Not created.
std::string cache_folder();

// Removes the temporary folders that killed processes of this user left on this host.
void remove_abandoned_temporary_folders();

// A new private folder, removed with its content. It is locked while it lives, which tells it from an abandoned one.
// A process's first such folder removes those.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const;

 private:
  std::string path_;
  int lock_ = -1;
};

}  // namespace warpfit
