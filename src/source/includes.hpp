// Which of the user's files a program includes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "device/compiler.hpp"

namespace warpfit {

constexpr std::size_t most_source_bytes = std::size_t{64} << 20;

// The folders that a compiler is given, all absolute: the source's own, `include_dirs`, those of the options, and
// the problem file's.
std::vector<std::string> include_folders(const Program& program);

// Whether a path lies in the include folder of a CUDA or ROCm installation. The compiler's release stands for those.
bool is_toolkit_path(const std::filesystem::path& path);

// Finds the user's headers as a compiler would. The toolkit's and the system's are not found.
class IncludeResolver {
 public:
  // Whether CPATH and CPLUS_INCLUDE_PATH are searched too.
  enum class Environment : std::uint8_t { search, ignore };

  explicit IncludeResolver(const Program& program, Environment environment = Environment::search);

  // The header that `#include "name"` means in the file `includer`: in memory, or else on disk.
  std::optional<SourceFile> find(const std::string& name, const std::string& includer) const;
  // Every file on disk that it could mean, most likely first, since compilers search the folders in different orders.
  std::vector<std::filesystem::path> candidates(const std::string& name, const std::string& includer) const;

 private:
  const Program& program_;
  std::vector<std::string> folders_;
  std::vector<std::string> last_folders_;  // Searched only for what `folders_` lack.
};

// Every file name in an #include, or in a #define that an #include might use.
std::vector<std::string> included_names(std::string_view code);

struct ReachableHeader {
  std::string included_as;
  SourceFile file;
};

// The headers on disk that the source and the options name, directly or through each other, found without a compiler.
// Conditions are ignored: a header too many costs a needless trial, and one too few would fail the compile. The order
// is part of stored fingerprints, and must not change. Throws InputError for a file over most_source_bytes.
std::vector<ReachableHeader> reachable_headers(const Program& program);

// Whether a macro makes the name of some #include. Only a preprocessor can tell which file that is.
bool has_computed_include(std::string_view code);

// The user's files that the host's preprocessor reads for this program. Absent if the host has none.
std::optional<std::vector<std::string>> preprocessed_files(const Program& program);

// The files in the rule that a compiler writes for -MD, given that it ran in the scratch folder `scratch`. Those that
// lie in that folder are left out.
std::vector<std::string> files_in_make_rule(std::string_view rule, const std::string& scratch);

}  // namespace warpfit
