// Finding the host's compiler, and a vendor's libraries, headers and programs, which a cluster's modules often leave
// off the usual paths.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace warpfit {

class Toolkit {
 public:
  // Its roots, in order: those that `variables` name, the one that holds `compiler` on PATH, then `usual_roots`.
  Toolkit(const std::vector<const char*>& variables, const std::string& compiler,
          const std::vector<std::string>& usual_roots);

  // For SharedLibrary: the bare name, for the loader's own search, then each copy below a root.
  std::vector<std::string> library_candidates(const std::string& name) const;
  // The first root that has it.
  std::optional<std::filesystem::path> find(const std::string& relative_path) const;
  // The include folder, of a root or of the system, that has `header`.
  std::optional<std::filesystem::path> include_folder_with(const std::string& header) const;
  // On PATH, else in a root's bin folder.
  std::optional<std::string> program(const std::string& name) const;

 private:
  std::vector<std::filesystem::path> roots_;
};

Toolkit cuda_toolkit();
Toolkit rocm_toolkit();

// The C++ compiler that WARPFIT_CXX names, or else the first of c++, g++ and clang++ on PATH.
std::optional<std::string> find_host_compiler();

// The file, with links resolved, of the loaded library that holds `symbol`.
std::filesystem::path library_holding(const void* symbol);

}  // namespace warpfit
