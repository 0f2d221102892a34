#include "frontend/compile_commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"
#include "system/files.hpp"

namespace warpfit {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// LLVM's own database, among the largest, is 30 MiB.
constexpr std::size_t most_database_bytes = std::size_t{256} << 20;
constexpr std::size_t most_response_file_bytes = std::size_t{1} << 20;
// No compile command comes near this, and it ends response files that name each other.
constexpr std::size_t most_response_files = 16;

// The format gives a command with a shell's quoting, and nothing in it is expanded.
Words command_words(std::string_view command) {
  Words words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < command.size(); ++at) {
    const char c = command[at];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    const bool escapes = c == '\\' && at + 1 < command.size() &&
                         (quote == 0 || (quote == '"' && std::string_view("\"\\$`").find(command[at + 1]) < 4));
    if (escapes) {
      words.back() += command[++at];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  return words;
}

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

class FlagReader {
 public:
  explicit FlagReader(fs::path folder) : folder_(std::move(folder)) {}

  void read(const Words& words) {
    for (std::size_t at = 0; at < words.size(); ++at) {
      std::string value;
      // A value follows `=`, or is the next word, or (for the short names of C compilers) is joined to the name.
      const auto takes = [&](std::string_view name, std::string_view long_name, bool joined = false) {
        const std::string& word = words[at];
        for (const std::string_view spelling : {name, long_name}) {
          if (!word.starts_with(spelling)) continue;
          value = word.substr(spelling.size());
          if (value.empty() && at + 1 < words.size()) {
            value = words[++at];
          } else if (value.starts_with('=')) {
            value.erase(0, 1);
          } else if (value.empty() || !joined || spelling != name) {
            continue;
          }
          return true;
        }
        return false;
      };
      if (words[at].starts_with('@')) {
        read_response_file(words[at].substr(1));
      } else if (takes("-optf", "--options-file")) {
        for (const std::string& file : split(value, ',')) read_response_file(file);
      } else if (takes("-I", "--include-path", true) || takes("-isystem", "--system-include", true) ||
                 takes("-iquote", "-idirafter", true)) {
        for (const std::string& folder : split(value, ',')) add_folder(folder);
      } else if (takes("-D", "--define-macro", true)) {
        flags_.options.push_back("-D" + value);
      } else if (takes("-U", "--undefine-macro", true)) {
        flags_.options.push_back("-U" + value);
      } else if (takes("-include", "--pre-include")) {
        flags_.options.push_back("--pre-include=" + resolved_path(folder_, value).string());
      } else if (takes("-std", "--std")) {
        add_standard(value);
      } else if (!takes("-Xcompiler", "--compiler-options") && !takes("-o", "--output-file")) {
        for (const std::string_view name : {"-fmad", "-ftz", "-prec-div", "-prec-sqrt", "-maxrregcount"}) {
          if (takes(name, fmt::format("-{}", name))) flags_.options.push_back(fmt::format("-{}={}", name, value));
        }
        add_switch(words[at]);
      }
    }
  }

  BuildFlags flags() const { return flags_; }

 private:
  void read_response_file(const std::string& name) {
    const fs::path path = resolved_path(folder_, name);
    if (++response_files_ > most_response_files) {
      throw InputError({path}, fmt::format("the command reads more than {} response files", most_response_files));
    }
    read(command_words(read_text(path, most_response_file_bytes)));
  }

  void add_folder(const std::string& name) {
    const fs::path folder = resolved_path(folder_, name);
    if (is_toolkit_folder(folder) || !folders_.insert(folder).second) return;
    flags_.include_dirs.push_back(folder);
  }

  // Standards before C++17 are left out, because today's toolkit libraries refuse them.
  void add_standard(const std::string& standard) {
    if (standard.ends_with("++17") || standard.ends_with("++20")) {
      flags_.options.push_back("-std=c" + standard.substr(standard.size() - 4));
    }
  }

  void add_switch(const std::string& word) {
    constexpr auto kept = std::to_array<std::string_view>(
        {"use_fast_math", "restrict", "expt-relaxed-constexpr", "extended-lambda", "expt-extended-lambda"});
    const std::string_view name = std::string_view(word).substr(std::min(word.find_first_not_of('-'), word.size()));
    if (word.starts_with('-') && std::ranges::count(kept, name) > 0)
      flags_.options.push_back(fmt::format("--{}", name));
    if (word == "-ffast-math") flags_.options.emplace_back("--use_fast_math");
  }

  fs::path folder_;
  BuildFlags flags_;
  std::set<std::string> folders_;
  std::size_t response_files_ = 0;
};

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

  Words words = command_words(entry_text(*best, "command"));
  if (const auto arguments = best->find("arguments"); arguments != best->end() && arguments->is_array()) {
    words.clear();
    for (const nlohmann::json& argument : *arguments) {
      if (!argument.is_string()) throw InputError({path}, "\"arguments\" must be a list of strings");
      words.push_back(argument.get<std::string>());
    }
  }
  if (words.empty()) throw InputError({path}, fmt::format("the entry for {} has no command", best_file.string()));
  FlagReader reader(best_folder);
  reader.read(words);
  BuildFlags flags = reader.flags();
  if (best_file != wanted) {
    flags.notice =
        fmt::format("{} has no entry for {}, so the options of {} are used", path.string(), source, best_file.string());
  }
  return flags;
}

}  // namespace warpfit
