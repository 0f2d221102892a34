#include "command/command_files.hpp"

#include <algorithm>
#include <filesystem>

#include "command/command_program.hpp"
#include "command/file_stamps.hpp"
#include "command/program_parts.hpp"
#include "system/hash.hpp"
#include "system/process.hpp"

namespace warpfit {
namespace {

namespace fs = std::filesystem;

bool is_file(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable);
}

void add_input(std::vector<CommandFile>& found, const fs::path& path) {
  if (!fs::is_directory(path)) {
    found.push_back({path});
    return;
  }
  std::vector<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(path)) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  for (const fs::path& file : files) found.push_back({file, file.lexically_relative(path)});
}

// Other files on a command line may be its outputs, so only programs and scripts count: after a launcher such as
// mpirun, too. What a build may have made differs from one configuration to the next, and its sources stand for it.
void add_programs(std::vector<CommandFile>& found, const std::vector<std::string>& arguments,
                  const CommandSpec& command) {
  const bool may_be_built = !command.build.empty() && &arguments != &command.build;
  const std::optional<std::string> built = built_program(command);
  for (const std::string& argument : arguments) {
    const bool is_first = &argument == arguments.data();
    const fs::path path = (fs::path(command.folder) / argument).lexically_normal();
    if (is_first && argument.find('/') == std::string::npos) {
      if (const auto program = find_program(argument)) found.push_back({*program});
    } else if (is_file(path) && path.string() != built) {
      const bool is_source = built && &arguments == &command.build;
      const bool is_program = find_program(path) && (command.build.empty() || (is_first && !may_be_built));
      const bool is_own_script =
          is_script_name(path) && !(may_be_built && std::ranges::count(command.build, argument) > 0);
      if (is_source || is_program || is_own_script) found.push_back({path});
    }
  }
}

// A build may make the libraries of any program that is run after it, unless it names its one product.
std::vector<std::string> libraries_of(const std::vector<CommandFile>& programs, const CommandSpec& command) {
  std::vector<std::string> libraries;
  if (!command.build.empty() && !built_program(command)) return libraries;
  for (const CommandFile& program : programs) {
    // An interpreter, a launcher or a compiler is not the user's own program.
    const bool is_on_search_path = find_program(fs::path(program.path).filename()) == program.path;
    const bool is_what_runs = fs::path(program.path).filename() == command.run.front();
    if (is_on_search_path && !is_what_runs) continue;
    const std::vector<std::string> own = own_libraries(program.path, command);
    libraries.insert(libraries.end(), own.begin(), own.end());
  }
  return libraries;
}

void add_if_new(std::vector<CommandFile>& found, const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    const fs::path normal = fs::path(path).lexically_normal();
    const auto is_it = [&normal](const CommandFile& file) { return fs::path(file.path).lexically_normal() == normal; };
    if (std::ranges::none_of(found, is_it)) found.push_back({normal});
  }
}

}  // namespace

std::vector<CommandFile> command_files(const CommandSpec& command) {
  std::vector<CommandFile> found;
  for (const auto* arguments : {&command.build, &command.run, &command.check}) add_programs(found, *arguments, command);
  const std::vector<std::string> libraries = libraries_of(found, command);
  for (const std::string& input : command.inputs) add_input(found, fs::path(command.folder) / input);
  add_if_new(found, compiled_files(command));
  add_if_new(found, libraries);
  return found;
}

CommandFileWatch::CommandFileWatch(const CommandSpec& command) {
  for (const CommandFile& file : command_files(command))
    files_.push_back({file.path, write_stamp(file.path), Hasher().add_file(file.path).hex()});
}

void CommandFileWatch::require_unchanged() const {
  for (const Watched& file : files_) {
    const std::string stamp = write_stamp(file.path);
    if (stamp == file.stamp || (!stamp.empty() && Hasher().add_file(file.path).hex() == file.hash)) continue;
    throw JobError(
        file.path +
        " changed during the run; start it again. A file that the run itself writes must not be in `inputs`");
  }
}

}  // namespace warpfit
