#include "system/helper_library.hpp"

namespace warpfit {

std::optional<std::filesystem::path> find_helper_library(const std::string& file) {
  const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  for (const std::filesystem::path& path : {folder / file, folder.parent_path() / "libexec/warpfit" / file}) {
    if (std::filesystem::exists(path)) return path;
  }
  return std::nullopt;
}

std::string helper_library_is_missing(const std::string& file) {
  return file + " is neither beside warpfit nor in ../libexec/warpfit";
}

}  // namespace warpfit
