#include "db/mounts.hpp"

#include <mntent.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

#include "core/text.hpp"

namespace warpfit::db {
namespace {

// SQLite takes POSIX locks, so NFS's local_lock=flock does it no harm.
bool makes_locks_local(std::string_view type, std::string_view option) {
  if (type == "lustre") return option == "localflock";
  if (type == "nfs" || type == "nfs4")
    return option == "nolock" || option == "local_lock=all" || option == "local_lock=posix";
  return (type == "cifs" || type == "smb3") && option == "nobrl";
}

struct CloseMountTable {
  void operator()(FILE* table) const { endmntent(table); }
};

}  // namespace

std::optional<std::string> mount_with_local_locks(const std::string& path, const std::string& table) {
  std::error_code ignored;
  const std::string real = std::filesystem::weakly_canonical(std::filesystem::absolute(path), ignored).string() + "/";
  const std::unique_ptr<FILE, CloseMountTable> mounts(setmntent(table.c_str(), "r"));
  std::optional<std::string> found;
  std::size_t longest = 0;
  mntent mount{};
  constexpr int longest_line = 16384;
  std::vector<char> line(longest_line);
  while (mounts && getmntent_r(mounts.get(), &mount, line.data(), longest_line) != nullptr) {
    const std::string folder = mount.mnt_dir;
    // The innermost mount holds the file, and of two on one folder the later hides the earlier.
    if (folder.size() < longest || !real.starts_with(folder == "/" ? folder : folder + "/")) continue;
    longest = folder.size();
    const std::vector<std::string> options = split(mount.mnt_opts, ',');
    const auto option =
        std::ranges::find_if(options, [&](const auto& one) { return makes_locks_local(mount.mnt_type, one); });
    found =
        option == options.end() ? std::nullopt : std::optional(folder + " (" + mount.mnt_type + ", " + *option + ")");
  }
  return found;
}

}  // namespace warpfit::db
