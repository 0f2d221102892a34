#include "system/python_packages.hpp"

#include <filesystem>

namespace warpfit {

std::vector<std::string> in_python_packages(const std::string& relative_path) {
  namespace fs = std::filesystem;
  const fs::path prefix = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  std::vector<std::string> found;
  std::error_code absent;
  for (const char* libraries : {"lib", "lib64"}) {
    for (const fs::directory_entry& python : fs::directory_iterator(prefix / libraries, absent)) {
      if (!python.path().filename().string().starts_with("python3")) continue;
      // Debian has a name of its own for the folder.
      for (const char* packages : {"site-packages", "dist-packages"}) {
        const fs::path path = python.path() / packages / relative_path;
        if (fs::exists(path, absent)) found.push_back(path);
      }
    }
  }
  return found;
}

}  // namespace warpfit
