#include "frontend/compile_commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <iterator>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"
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

template <std::size_t count>
bool starts_with_any(std::string_view option, const std::array<const char*, count>& starts) {
  return std::ranges::any_of(starts, [option](const char* start) { return option.starts_with(start); });
}

// NVIDIA's list also holds whatever was not recognised, such as the compiler's own name.
bool changes_nvidia_code(const std::string& option) {
  constexpr std::array reports = {"--ptxas-options=-v", "--ptxas-options=--verbose", "--ptxas-options=-w",
                                  "--ptxas-options=--warn", "--ptxas-options=-Werror"};
  constexpr std::array changes = {"--ptxas-options",
                                  "-maxrregcount",
                                  "-prec-sqrt",
                                  "-Ofc",
                                  "-restrict",
                                  "--restrict",
                                  "-extra-device-vectorization",
                                  "--extra-device-vectorization",
                                  "-jtd",
                                  "--jump-table-density"};
  return starts_with_any(option, changes) && !starts_with_any(option, reports);
}

void add_nvcc_options(const CompilerOptions& options, std::vector<std::string>& kept) {
  std::ranges::copy_if(options.nvidia, std::back_inserter(kept), changes_nvidia_code);
  for (const std::string& option : options.nvcc) {
    if (option.ends_with("extended-lambda") || option.ends_with("-fopenmp") || option.starts_with("-Xcicc"))
      kept.push_back(option);
  }
  // The device decides the architecture, but not whether its special instructions are on.
  for (const std::string& list : options.architectures) {
    for (const std::string& arch : option_words(list, ",=[]")) {
      const bool is_special = arch.starts_with("sm_") && (arch.ends_with('a') || arch.ends_with('f'));
      if (is_special) kept.push_back("-arch=" + arch);
    }
  }
}

// To nvcc these concern host code alone.
void add_clang_options(const CompilerOptions& options, std::vector<std::string>& kept) {
  constexpr std::array changes = {"-munsafe-fp-atomics", "-mwavefrontsize64", "-mcumode",   "-ffp-",
                                  "-fgpu-flush",         "-fgpu-approx",      "-fhip-fp32", "-fno-hip-fp32",
                                  "-funroll-loops",      "-fno-unroll-loops"};
  if (options.clang_fast_math) kept.emplace_back("-ffast-math");
  for (std::size_t i = 0; i < options.clang.size(); ++i) {
    const std::string& option = options.clang[i];
    if (option == "-mllvm" && i + 1 < options.clang.size()) {
      kept.push_back("-mllvm=" + options.clang[++i]);
    } else if (starts_with_any(option, changes)) {
      kept.push_back(option);
    }
  }
}

BuildFlags flags_of(const CompilerOptions& options, bool is_for_nvidia) {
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
  add_nvcc_options(options, flags.options);
  if (!is_for_nvidia) add_clang_options(options, flags.options);
  if (options.device_debug) {
    flags.notice =
        "the build compiles device code for debugging (-G), which is left out: tune for, and ship, an optimised build";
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

struct BuildEntry {
  const nlohmann::json* json = nullptr;
  fs::path folder;
  fs::path file;
};

std::vector<std::string> command_of(const BuildEntry& entry, const fs::path& database) {
  std::vector<std::string> words = option_words(entry_text(*entry.json, "command"), " \t\r\n");
  if (const auto arguments = entry.json->find("arguments"); arguments != entry.json->end() && arguments->is_array()) {
    words.clear();
    for (const nlohmann::json& argument : *arguments) {
      if (!argument.is_string()) throw InputError({database}, "\"arguments\" must be a list of strings");
      words.push_back(argument.get<std::string>());
    }
  }
  if (words.empty()) throw InputError({database}, fmt::format("the entry for {} has no command", entry.file.string()));
  return words;
}

BuildFlags flags_of(const BuildEntry& entry, const fs::path& database) {
  const std::vector<std::string> words = command_of(entry, database);
  // A launcher such as ccache may come first. Kokkos's nvcc_wrapper takes g++'s options, and builds with nvcc.
  const auto options = std::ranges::find_if(words, [](const std::string& word) { return word.starts_with('-'); });
  const auto runs = [&](std::string_view program) {
    return std::any_of(words.begin(), options, [program](const fs::path& word) { return word.filename() == program; });
  };
  const OptionsOf whose = runs("nvcc") ? OptionsOf::nvcc : OptionsOf::clang;
  return flags_of(CompilerOptions::parse(words, entry.folder, whose), runs("nvcc") || runs("nvcc_wrapper"));
}

// "the one that writes a.o, with -DSINGLE", where `other` lacks -DSINGLE.
std::string describe_entry(const BuildEntry& entry, const BuildFlags& flags, const BuildFlags& other,
                           const fs::path& database) {
  const std::vector<std::string> words = command_of(entry, database);
  std::string output = entry_text(*entry.json, "output");
  if (const auto option = std::ranges::find(words, "-o"); words.end() - option > 1) output = *(option + 1);
  std::vector<std::string> own;
  for (const std::string& option : flags.options) {
    if (std::ranges::count(other.options, option) == 0) own.push_back(option);
  }
  for (const std::string& folder : flags.include_dirs) {
    if (std::ranges::count(other.include_dirs, folder) == 0) own.push_back("-I" + folder);
  }
  return fmt::format("the one {}{}{}", output.empty() ? "in " + entry.folder.string() : "that writes " + output,
                     own.empty() ? "" : ", with ", join(own, " "));
}

// One file may be built for several targets, such as one for each precision.
std::string notice_of_other_entries(const std::vector<BuildEntry>& entries, const BuildFlags& taken,
                                    const fs::path& database) {
  for (const BuildEntry& entry : entries) {
    const BuildFlags other = flags_of(entry, database);
    if (other.options == taken.options && other.include_dirs == taken.include_dirs) continue;
    return fmt::format(
        "{} has {} entries for {}, and they differ. The first is used: {}. Another is {}; to tune that build, change "
        "the problem's options",
        database.string(), entries.size(), entry.file.string(), describe_entry(entries.front(), taken, other, database),
        describe_entry(entry, other, taken, database));
  }
  return "";
}

fs::path database_path(const std::string& build) {
  return fs::is_directory(build) ? fs::path(build) / "compile_commands.json" : fs::path(build);
}

nlohmann::json read_database(const fs::path& path) {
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
  return database;
}

}  // namespace

std::vector<std::string> gpu_files_of_build(const std::string& build) {
  const fs::path path = database_path(build);
  std::vector<std::string> files;
  for (const nlohmann::json& entry : read_database(path)) {
    const fs::path folder = fs::absolute(path).parent_path() / entry_text(entry, "directory");
    const fs::path file = resolved_path(folder, entry_text(entry, "file"));
    const std::string whole = entry.dump();
    const bool has_gpu_compiler = mentions(whole, "nvcc") || mentions(whole, "hipcc") || mentions(whole, "offload");
    const bool is_for_a_gpu = file.extension() == ".cu" || file.extension() == ".hip" || has_gpu_compiler;
    if (is_for_a_gpu && std::ranges::count(files, file.string()) == 0) files.push_back(file);
  }
  return files;
}

BuildFlags read_build_flags(const std::string& build, const std::string& source) {
  const fs::path path = database_path(build);
  const nlohmann::json database = read_database(path);
  const fs::path wanted = resolved_path(fs::current_path(), source);
  std::vector<BuildEntry> nearest;  // All for one file.
  for (const nlohmann::json& entry : database) {
    if (entry_text(entry, "file").empty()) throw InputError({path}, "an entry has no \"file\"");
    const fs::path folder = fs::absolute(path).parent_path() / entry_text(entry, "directory");
    const fs::path file = resolved_path(folder, entry_text(entry, "file"));
    if (!nearest.empty() && entry_closeness(file, wanted) > entry_closeness(nearest.front().file, wanted))
      nearest.clear();
    if (nearest.empty() || file == nearest.front().file) nearest.push_back({&entry, folder, file});
  }
  if (nearest.empty()) throw InputError({path}, "this compilation database has no entries");

  BuildFlags flags = flags_of(nearest.front(), path);
  std::vector<std::string> notices = {notice_of_other_entries(nearest, flags, path), flags.notice};
  if (const fs::path& file = nearest.front().file; file != wanted) {
    notices.insert(notices.begin(), fmt::format("{} has no entry for {}, so the options of {} are used", path.string(),
                                                source, file.string()));
  }
  std::erase(notices, "");
  flags.notice = join(notices, "\n");
  return flags;
}

}  // namespace warpfit
