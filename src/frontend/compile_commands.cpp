#include "frontend/compile_commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "core/error.hpp"
#include "device/compiler_options.hpp"
#include "system/files.hpp"

namespace warpfit {
namespace {

namespace fs = std::filesystem;

// LLVM's own database, among the largest, is 30 MiB.
constexpr std::size_t most_database_bytes = std::size_t{256} << 20;

fs::path resolved_path(const fs::path& folder, const std::string& path) {
  std::error_code unreadable;
  const fs::path real = fs::weakly_canonical(folder / path, unreadable);
  const fs::path whole = unreadable ? (folder / path).lexically_normal() : real;
  return whole.has_filename() ? whole : whole.parent_path();
}

bool is_toolkit_folder(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / "crt/host_defines.h", ignored) || fs::exists(folder / "hip/hip_runtime.h", ignored) ||
         (folder.filename() == "cccl" && is_toolkit_folder(folder.parent_path()));
}

BuildFlags flags_of(const CompilerOptions& options) {
  BuildFlags flags;
  std::set<std::string> seen;
  for (const std::string& name : options.include_dirs) {
    const fs::path folder = resolved_path("/", name);
    if (!is_toolkit_folder(folder) && seen.insert(folder).second) flags.include_dirs.push_back(folder);
  }
  for (const CompilerOptions::Macro& macro : options.macros) flags.options.push_back(macro.option());
  for (const std::string& file : options.forced_includes) flags.options.push_back("--pre-include=" + file);
  // C++17 is the default, and today's toolkit libraries refuse the older standards.
  if (options.standard.starts_with("c++2")) flags.options.push_back("-std=" + options.standard);
  if (options.fast_math) flags.options.emplace_back("--use_fast_math");
  for (const auto& [name, setting] :
       {std::pair("-fmad", options.fused_multiply_add), std::pair("-ftz", options.flush_to_zero),
        std::pair("-prec-div", options.precise_division)}) {
    if (setting) flags.options.push_back(fmt::format("{}={}", name, *setting));
  }
  // The rest of NVIDIA's list is whatever was not recognised, such as the compiler's own name.
  for (const std::string& option : options.nvidia) {
    const auto is_it = [&](const char* name) { return option.find(name) != std::string::npos; };
    if (option.starts_with('-') &&
        std::ranges::any_of(std::array{"-maxrregcount", "-prec-sqrt", "-restrict", "-extra-device-vectorization"},
                            is_it)) {
      flags.options.push_back(option);
    }
  }
  for (const std::string& option : options.nvcc) {
    if (option.ends_with("extended-lambda") || option.ends_with("-fopenmp")) flags.options.push_back(option);
  }
  return flags;
}

// A header has no entry, so it takes that of the nearest source: a GPU source first, then by shared folders and stem.
std::array<std::ptrdiff_t, 4> entry_closeness(const fs::path& entry, const fs::path& source) {
  const auto shared =
      std::distance(entry.begin(), std::mismatch(entry.begin(), entry.end(), source.begin(), source.end()).first);
  const bool on_gpu = entry.extension() == ".cu" || entry.extension() == ".hip";
  return {entry == source, on_gpu, shared, entry.stem() == source.stem()};
}

std::string entry_text(const nlohmann::json& entry, const char* key) {
  const auto found = entry.find(key);
  return found != entry.end() && found->is_string() ? found->get<std::string>() : "";
}

}  // namespace

BuildFlags read_build_flags(const std::string& build, const std::string& source) {
  const fs::path path = fs::is_directory(build) ? fs::path(build) / "compile_commands.json" : fs::path(build);
  if (!fs::exists(path)) {
    throw InputError({path},
                     "no such file. CMake writes it when given -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, and "
                     "`bear -- make` writes it for other builds");
  }
  nlohmann::json database;
  try {
    database = nlohmann::json::parse(read_text(path, most_database_bytes));
  } catch (const nlohmann::json::exception& error) {
    throw InputError({path}, fmt::format("this is not JSON: {}", error.what()));
  }
  if (!database.is_array()) throw InputError({path}, "a compilation database is a list of entries, and this is not");

  const fs::path wanted = resolved_path(fs::current_path(), source);
  const nlohmann::json* best = nullptr;
  fs::path best_file;
  fs::path best_folder;
  for (const nlohmann::json& entry : database) {
    if (entry_text(entry, "file").empty()) throw InputError({path}, "an entry has no \"file\"");
    const fs::path folder = fs::absolute(path).parent_path() / entry_text(entry, "directory");
    const fs::path file = resolved_path(folder, entry_text(entry, "file"));
    if (best != nullptr && entry_closeness(file, wanted) <= entry_closeness(best_file, wanted)) continue;
    best = &entry;
    best_file = file;
    best_folder = folder;
  }
  if (best == nullptr) throw InputError({path}, "this compilation database has no entries");

  std::vector<std::string> words = option_words(entry_text(*best, "command"), " \t\r\n");
  if (const auto arguments = best->find("arguments"); arguments != best->end() && arguments->is_array()) {
    words.clear();
    for (const nlohmann::json& argument : *arguments) {
      if (!argument.is_string()) throw InputError({path}, "\"arguments\" must be a list of strings");
      words.push_back(argument.get<std::string>());
    }
  }
  if (words.empty()) throw InputError({path}, fmt::format("the entry for {} has no command", best_file.string()));
  BuildFlags flags = flags_of(CompilerOptions::parse(words, best_folder));
  if (best_file != wanted) {
    flags.notice =
        fmt::format("{} has no entry for {}, so the options of {} are used", path.string(), source, best_file.string());
  }
  return flags;
}

}  // namespace warpfit
