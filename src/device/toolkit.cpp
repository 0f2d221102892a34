#include "device/toolkit.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "system/process.hpp"
#include "system/python_packages.hpp"

namespace warpfit {

namespace fs = std::filesystem;

Toolkit::Toolkit(const std::vector<const char*>& variables, const std::string& compiler,
                 const std::vector<std::string>& usual_roots) {
  for (const char* variable : variables) {
    if (const auto root = environment_variable(variable)) roots_.emplace_back(*root);
  }
  std::error_code ignored;
  if (const auto path = find_program(compiler))
    roots_.push_back(fs::canonical(*path, ignored).parent_path().parent_path());
  roots_.insert(roots_.end(), usual_roots.begin(), usual_roots.end());
  std::erase_if(roots_, [&](const fs::path& root) { return !fs::is_directory(root, ignored); });
}

std::vector<std::string> Toolkit::library_candidates(const std::string& name) const {
  std::vector<std::string> candidates = {name};
  std::error_code ignored;
  for (const fs::path& root : roots_) {
    for (const char* folder : {"lib64", "lib"}) {
      if (fs::exists(root / folder / name, ignored)) candidates.push_back(root / folder / name);
    }
  }
  return candidates;
}

std::optional<fs::path> Toolkit::find(const std::string& relative_path) const {
  std::error_code ignored;
  for (const fs::path& root : roots_) {
    if (fs::exists(root / relative_path, ignored)) return root / relative_path;
  }
  return std::nullopt;
}

std::optional<fs::path> Toolkit::include_folder_with(const std::string& header) const {
  std::vector<fs::path> roots = roots_;
  roots.emplace_back("/usr");
  std::error_code ignored;
  for (const fs::path& root : roots) {
    for (const char* folder : {"include", "targets/x86_64-linux/include", "targets/sbsa-linux/include"}) {
      if (fs::exists(root / folder / header, ignored)) return root / folder;
    }
  }
  return std::nullopt;
}

std::optional<std::string> Toolkit::program(const std::string& name) const {
  if (auto path = find_program(name)) return path;
  return find("bin/" + name);
}

Toolkit cuda_toolkit() {
  std::vector<std::string> usual_roots = {"/usr/local/cuda", "/usr/local/cuda-13", "/usr/local/cuda-12", "/opt/cuda"};
#ifdef WARPFIT_CUDA_ROOT  // The toolkit that warpfit was built with.
  usual_roots.insert(usual_roots.begin(), WARPFIT_CUDA_ROOT);
#endif
  // NVIDIA's wheels lay a toolkit out here.
  std::ranges::copy(in_python_packages("nvidia/cu13"), std::back_inserter(usual_roots));
  return {{"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CONDA_PREFIX"}, "nvcc", usual_roots};
}

Toolkit rocm_toolkit() { return {{"ROCM_PATH", "HIP_PATH", "CONDA_PREFIX"}, "hipcc", {"/opt/rocm"}}; }

std::optional<std::string> find_host_compiler() {
  std::vector<std::string> names = {"c++", "g++", "clang++"};
  if (const auto chosen = environment_variable("WARPFIT_CXX")) names = {*chosen};
  for (const std::string& name : names) {
    if (const auto path = find_program(name)) return fs::absolute(*path);
  }
  return std::nullopt;
}

fs::path library_holding(const void* symbol) {
  Dl_info found{};
  std::error_code ignored;
  return dladdr(symbol, &found) != 0 ? fs::canonical(found.dli_fname, ignored) : fs::path();
}

}  // namespace warpfit
