#include "command/program_parts.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <regex>

#include "core/text.hpp"
#include "source/includes.hpp"
#include "source/placeholders.hpp"
#include "system/files.hpp"
#include "system/process.hpp"

namespace warpfit {
namespace {

namespace fs = std::filesystem;

bool has_extension_among(const fs::path& path, std::string_view extensions) {
  const std::string extension = lower_case(path.extension().string());
  return extension.size() > 1 && mentions(extensions, extension.substr(1));
}

bool is_plain_file(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable);
}

bool lies_in(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_normal().lexically_relative(folder.lexically_normal());
  return !relative.empty() && *relative.begin() != "..";
}

// What a package manager or a vendor installed. A problem that itself lies in such a folder keeps its own files.
bool belongs_to_system(const fs::path& path, const CommandSpec& command) {
  constexpr std::array system_folders = {"/lib", "/lib64", "/usr", "/opt"};
  if (lies_in(path, command.folder)) return false;
  return std::ranges::any_of(system_folders, [&path](const char* folder) { return lies_in(path, folder); });
}

// The words of a build, also of one that is handed to `sh -c`.
class BuildLine {
 public:
  explicit BuildLine(const CommandSpec& command) : folder_(command.folder) {
    for (const std::string& argument : command.build) {
      const bool is_one_word = is_plain_file(path_of(argument)) || argument.starts_with('-');
      const std::vector<std::string> parts = is_one_word ? std::vector{argument} : split(argument, ' ');
      words_.insert(words_.end(), parts.begin(), parts.end());
    }
  }

  const std::vector<std::string>& words() const { return words_; }
  fs::path path_of(const std::string& word) const { return (folder_ / word).lexically_normal(); }

  // Given as "-Ifolder" or as "-I folder". Those that depend on the configuration are left out.
  std::vector<std::string> values_of(std::string_view option) const {
    std::vector<std::string> values;
    for (std::size_t i = 0; i < words_.size(); ++i) {
      if (!words_[i].starts_with(option)) continue;
      const bool is_apart = words_[i] == option && i + 1 < words_.size();
      std::string value = is_apart ? words_[i + 1] : words_[i].substr(option.size());
      if (placeholders_in(value).empty()) values.push_back(std::move(value));
    }
    return values;
  }

  bool calls_a_compiler() const {
    const auto is_compilers_option = [](const std::string& word) { return word == "-o" || word.starts_with("-D"); };
    return std::ranges::any_of(words_, is_compilers_option) && std::ranges::none_of(words_, is_script_name);
  }

  bool writes(const fs::path& path) const {
    const auto is_it = [&](const std::string& word) { return path_of(word) == path.lexically_normal(); };
    return std::ranges::any_of(values_of(">"), is_it) || std::ranges::any_of(values_of("-o"), is_it);
  }

 private:
  fs::path folder_;
  std::vector<std::string> words_;
};

std::vector<std::string> headers_of(const fs::path& source, const BuildLine& line, const CommandSpec& command) {
  Program program{.source = {source, read_text(source, most_source_bytes)}, .folder = command.folder};
  for (const char* option : {"-I", "-iquote", "-isystem"}) {
    for (const std::string& folder : line.values_of(option)) {
      if (!belongs_to_system(line.path_of(folder), command)) program.include_dirs.push_back(line.path_of(folder));
    }
  }
  for (const std::string& forced : line.values_of("-include")) program.source.text += "\n#include \"" + forced + "\"\n";
  std::vector<std::string> headers;
  for (const ReachableHeader& header : reachable_headers(program)) headers.push_back(header.file.name);
  return headers;
}

std::vector<std::string> linked_libraries(const BuildLine& line, const CommandSpec& command) {
  std::vector<std::string> libraries;
  for (const std::string& folder : line.values_of("-L")) {
    if (belongs_to_system(line.path_of(folder), command)) continue;
    for (const std::string& name : line.values_of("-l")) {
      for (const char* extension : {".so", ".a"}) {
        const fs::path library = line.path_of(folder) / ("lib" + name + extension);
        if (is_plain_file(library)) libraries.push_back(library);
      }
    }
  }
  return libraries;
}

bool is_elf_file(const std::string& path) {
  std::string magic(4, '\0');
  std::ifstream(path, std::ios::binary).read(magic.data(), std::ssize(magic));
  return magic == "\177ELF";
}

// A shell's modules differ between a login node and a job, and must not make results stale. So of the inherited search
// path, only folders beside the problem or the program count.
std::string own_library_path(const fs::path& program, const CommandSpec& command) {
  for (const auto& [name, value] : command.environment) {
    if (name == "LD_LIBRARY_PATH") return value;
  }
  std::vector<std::string> folders = split(environment_variable("LD_LIBRARY_PATH").value_or(""), ':');
  std::erase_if(folders, [&](const std::string& folder) {
    const fs::path path = fs::path(command.folder) / folder;
    return !lies_in(path, command.folder) && !lies_in(path, program.parent_path().parent_path() / "lib") &&
           !lies_in(path, program.parent_path());
  });
  return join(folders, ":");
}

}  // namespace

bool is_script_name(const std::string& path) { return has_extension_among(path, "sh bash py jl pl rb r lua js tcl"); }

std::vector<std::string> compiled_files(const CommandSpec& command) {
  const BuildLine line(command);
  if (!line.calls_a_compiler()) return {};
  std::vector<std::string> files = linked_libraries(line, command);
  for (const std::string& word : line.words()) {
    const fs::path path = line.path_of(word);
    if (!has_extension_among(path, "c cc cpp cxx cu hip f f90 cuf") || !is_plain_file(path)) continue;
    files.push_back(path);
    const std::vector<std::string> headers = headers_of(path, line, command);
    files.insert(files.end(), headers.begin(), headers.end());
  }
  std::erase_if(files, [&line](const std::string& file) { return line.writes(file); });
  return files;
}

std::vector<std::string> own_libraries(const std::string& program, const CommandSpec& command) {
  if (belongs_to_system(program, command) || !is_elf_file(program)) return {};
  const ProcessOptions options{
      .folder = command.folder,
      .environment = {{"LD_LIBRARY_PATH", own_library_path(program, command)}, {"LD_PRELOAD", ""}}};
  // "\tlibflow.so => /home/me/lib/libflow.so (0x7f...)", or with no arrow where the program names it by a path.
  static const std::regex listed(R"(^\s*(?:\S+ => )?(.*/.*) \(0x[0-9a-f]+\)$)");
  std::vector<std::string> libraries;
  for (const std::string& text : split(run_process({"ldd", program}, options).out, '\n')) {
    std::smatch match;
    if (!std::regex_match(text, match, listed)) continue;
    const fs::path library = (fs::path(command.folder) / match.str(1)).lexically_normal();
    if (!belongs_to_system(library, command)) libraries.push_back(library);
  }
  return libraries;
}

}  // namespace warpfit
