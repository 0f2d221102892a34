#include "command/command_files.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "command/command_program.hpp"
#include "core/text.hpp"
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

bool is_script(const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  return extension.size() > 1 && mentions("sh bash py jl pl rb r lua js tcl", extension.substr(1));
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
      const bool is_own_script = is_script(path) && !(may_be_built && std::ranges::count(command.build, argument) > 0);
      if (is_source || is_program || is_own_script) found.push_back({path});
    }
  }
}

// It changes with every write, also one that puts the old modification time back. Empty if the file is gone.
std::string write_stamp(const std::string& path) {
  struct stat facts{};
  if (stat(path.c_str(), &facts) != 0) return "";
  return fmt::format("{} {} {}.{}", facts.st_ino, facts.st_size, facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec);
}

}  // namespace

std::vector<CommandFile> command_files(const CommandSpec& command) {
  std::vector<CommandFile> found;
  for (const auto* arguments : {&command.build, &command.run, &command.check}) add_programs(found, *arguments, command);
  for (const std::string& input : command.inputs) add_input(found, fs::path(command.folder) / input);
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
