#include "backends/hip/toolkit.hpp"

#include <fmt/core.h>

#include "system/process.hpp"

namespace warpfit::hip {

std::vector<std::string> library_candidates(const std::vector<std::string>& names) {
  const Toolkit places = rocm_toolkit();
  const auto root = environment_variable("ROCM_PATH");
  std::vector<std::string> chosen;
  std::vector<std::string> others;
  for (const int major : {7, 6, 5}) {
    for (const std::string& name : names) {
      for (const std::string& path : places.library_candidates(fmt::format("{}.so.{}", name, major))) {
        (root && path.starts_with(*root) ? chosen : others).push_back(path);
      }
    }
  }
  chosen.insert(chosen.end(), others.begin(), others.end());
  return chosen;
}

std::string release_of(const void* symbol) {
  constexpr std::string_view before = ".so.";
  const std::string file = library_holding(symbol).filename();
  const std::size_t at = file.find(before);
  return at == std::string::npos ? "unknown" : file.substr(at + before.size());
}

}  // namespace warpfit::hip
