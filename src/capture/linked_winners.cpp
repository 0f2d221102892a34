#include "capture/linked_winners.hpp"

#include <filesystem>

#include "capture/protocol.hpp"
#include "system/disk_cache.hpp"
#include "system/files.hpp"
#include "system/hash.hpp"

namespace warpfit::capture {
namespace {

DiskCache linked_image_cache() {
  constexpr std::int64_t most_bytes = std::int64_t{256} << 20;
  return {cache_folder() + "/linked", most_bytes};
}

// The code stands for the device and its driver too.
std::string linked_image_key(const BundleRow& row) { return Hasher().add(row.code).add(row.image).hex(); }

}  // namespace

std::vector<BundleRow> with_linked_images(std::vector<BundleRow> rows) {
  for (BundleRow& row : rows) {
    if (row.image.empty()) continue;
    if (std::optional<std::string> linked = linked_image_cache().find(linked_image_key(row)))
      row.image = std::move(*linked);
  }
  return rows;
}

void keep_linked_images(const SpoolFolder& spool, const std::vector<BundleRow>& rows) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::filesystem::path file = spool.path() / (linked_prefix + std::to_string(i));
    std::error_code ignored;
    if (std::filesystem::exists(file, ignored)) linked_image_cache().put(linked_image_key(rows[i]), read_file(file));
  }
}

}  // namespace warpfit::capture
