#include "source/includes.hpp"

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "device/compiler_options.hpp"
#include "device/toolkit.hpp"
#include "source/prelude.hpp"
#include "source/source_lines.hpp"
#include "system/files.hpp"
#include "system/process.hpp"

namespace warpfit {
namespace {

namespace fs = std::filesystem;

// Boost's largest libraries preprocess in a few seconds. This ends a file that includes itself without a guard.
constexpr double preprocessor_timeout_s = 60;

std::vector<std::string> declared_folders(const Program& program) {
  std::vector<std::string> folders;
  if (const fs::path source(program.source.name); source.is_absolute()) folders.push_back(source.parent_path());
  for (const std::string& folder : program.include_dirs) folders.push_back(fs::absolute(folder));
  return folders;
}

// nvcc, hipcc and the host's compiler search these too.
std::vector<std::string> environment_folders() {
  std::vector<std::string> folders;
  for (const char* variable : {"CPATH", "CPLUS_INCLUDE_PATH"}) {
    for (const std::string& folder : split(environment_variable(variable).value_or(""), ':')) {
      if (folder.starts_with('/') && !is_toolkit_path(folder)) folders.push_back(folder);
    }
  }
  return folders;
}

}  // namespace

std::vector<std::string> include_folders(const Program& program) {
  std::vector<std::string> folders;
  const auto add = [&folders](const std::string& folder) {
    if (!folder.empty() && std::ranges::count(folders, folder) == 0) folders.push_back(folder);
  };
  std::ranges::for_each(declared_folders(program), add);
  std::ranges::for_each(CompilerOptions::of(program).include_dirs, add);
  add(program.folder);
  return folders;
}

bool is_toolkit_path(const fs::path& path) {
  std::error_code unreadable;
  for (fs::path folder = fs::canonical(path, unreadable); folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::exists(folder / "cuda_fp16.hpp", unreadable) || fs::exists(folder / "hip/amd_detail", unreadable))
      return true;
  }
  return false;
}

IncludeResolver::IncludeResolver(const Program& program, Environment environment)
    : program_(program), folders_(declared_folders(program)) {
  for (const std::string& folder : CompilerOptions::of(program).include_dirs) {
    if (!is_toolkit_path(folder)) folders_.push_back(folder);
  }
  // A built-in has all its headers with it, whatever the environment says.
  if (!folders_.empty() && environment == Environment::search) last_folders_ = environment_folders();
  if (!program.folder.empty()) last_folders_.insert(last_folders_.begin(), program.folder);
}

std::vector<fs::path> IncludeResolver::candidates(const std::string& name, const std::string& includer) const {
  std::vector<fs::path> found;
  const auto look_in = [&](const fs::path& folder) {
    std::error_code unreadable;
    if (fs::is_regular_file(folder / name, unreadable)) found.push_back(folder / name);
  };
  if (fs::path(includer).is_absolute() || fs::path(name).is_absolute()) look_in(fs::path(includer).parent_path());
  std::ranges::for_each(folders_, look_in);
  if (found.empty()) std::ranges::for_each(last_folders_, look_in);
  return found;
}

std::optional<SourceFile> IncludeResolver::find(const std::string& name, const std::string& includer) const {
  const auto in_memory = std::ranges::find(program_.headers, name, &SourceFile::name);
  if (in_memory != program_.headers.end()) return *in_memory;
  const std::vector<fs::path> paths = candidates(name, includer);
  if (paths.empty() || is_toolkit_path(paths.front())) return std::nullopt;
  return SourceFile{fs::canonical(paths.front()), read_text(paths.front(), most_source_bytes)};
}

std::vector<std::string> included_names(std::string_view code) {
  std::vector<std::string> names;
  for (const SourceLine& line : source_lines(code)) {
    const std::string& text = line.code;
    if (text.starts_with('#') && mentions(text, "__has_include")) {
      // Whether such a file exists changes the code, even if it is never included.
      for (std::size_t open = 0; (open = text.find_first_of("\"<", text.find("__has_include", open))) != text.npos;)
        names.push_back(text.substr(open + 1, text.find_first_of("\">", open + 1) - open - 1));
      continue;
    }
    if (!text.starts_with('#') || !(line.is_include() || mentions(text, "include") || mentions(text, "define")))
      continue;
    const std::size_t open = text.find_first_of("\"<");
    const std::size_t close = text.find_first_of("\">", open + 1);
    if (open != std::string::npos && close != std::string::npos) {
      names.push_back(text.substr(open + 1, close - open - 1));
    } else if (const std::size_t last = text.find(')'); line.is_include() && last != std::string::npos) {
      // `#include STRING(a/b.h)` is common enough to be known where there is no preprocessor.
      const std::size_t first = text.rfind('(', last) + 1;
      names.emplace_back(trim(std::string_view(text).substr(first, last - first)));
    }
  }
  return names;
}

std::vector<ReachableHeader> reachable_headers(const Program& program) {
  const IncludeResolver resolver(program);
  std::vector<ReachableHeader> headers;
  std::set<fs::path> seen;
  // The includer is a copy, since it may name an element of `headers`, which grows here.
  const auto follow = [&](const std::vector<std::string>& names, const fs::path& includer) {
    for (const std::string& name : names) {
      for (const fs::path& path : resolver.candidates(name, includer)) {
        if (seen.insert(fs::canonical(path)).second)
          headers.push_back({name, {path, read_text(path, most_source_bytes)}});
      }
    }
  };
  std::size_t followed = 0;
  for (const auto& names : {included_names(program.source.text), CompilerOptions::of(program).forced_includes}) {
    follow(names, program.source.name);
    for (; followed < headers.size(); ++followed)
      follow(included_names(headers[followed].file.text), headers[followed].file.name);
  }
  return headers;
}

bool has_computed_include(std::string_view code) {
  return std::ranges::any_of(source_lines(code),
                             [](const SourceLine& line) { return line.is_include() && !line.included_name(); });
}

std::optional<std::vector<std::string>> preprocessed_files(const Program& program) {
  const std::optional<std::string> preprocessor = find_host_compiler();
  if (!preprocessor) return std::nullopt;
  const TemporaryFolder scratch;
  write_headers(program.headers, scratch.path());
  write_file_atomically(scratch / "unit", full_text(program));
  // With -MG a header that only the device's compiler has is passed over, and the rule is written in spite of errors.
  std::vector<std::string> command = {*preprocessor, "-MM", "-MG", "-w", "-I."};
  if (program.language == Language::opencl) {
    command.insert(command.end(), {"-xc", "-D__OPENCL_VERSION__=120", "-D__OPENCL_C_VERSION__=120"});
  } else {
    command.insert(command.end(), {"-xc++", "-D__CUDACC__", "-D__CUDA_ARCH__=800"});
  }
  for (const std::string& folder : include_folders(program)) command.push_back("-I" + folder);
  for (const std::string& folder : environment_folders()) command.push_back("-I" + folder);
  for (const CompilerOptions::Macro& macro : CompilerOptions::of(program).macros) command.push_back(macro.option());
  command.emplace_back("unit");
  // A folder in CPLUS_INCLUDE_PATH would count as the system's, and -MM would leave its headers out.
  const ProcessResult result = run_process(
      command,
      {.folder = scratch.path(), .environment = {{"CPLUS_INCLUDE_PATH", ""}}, .timeout_s = preprocessor_timeout_s});
  std::vector<std::string> files = files_in_make_rule(result.out, scratch.path());
  std::error_code unreadable;
  std::erase_if(
      files, [&](const std::string& file) { return !fs::is_regular_file(file, unreadable) || is_toolkit_path(file); });
  return files;
}

std::vector<std::string> files_in_make_rule(std::string_view rule, const std::string& scratch) {
  std::vector<std::string> words(1);
  for (std::size_t at = std::min(rule.find(':'), rule.size()) + 1; at < rule.size(); ++at) {
    const std::string_view pair = rule.substr(at, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      words.back() += rule[++at];
    } else if (pair != "\\\n" && rule[at] != ' ' && rule[at] != '\n') {
      words.back() += rule[at];
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  std::vector<std::string> files;
  for (const std::string& word : words) {
    const fs::path path = fs::path(scratch) / word;
    if (*path.lexically_normal().lexically_relative(scratch).begin() == "..") files.push_back(path);
  }
  return files;
}

}  // namespace warpfit
