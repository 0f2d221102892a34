#include "command/build_effects.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <utility>

#include "command/command_files.hpp"
#include "command/program_parts.hpp"
#include "core/text.hpp"
#include "system/hash.hpp"
#include "system/process.hpp"

namespace warpfit {

BuildEffects::BuildEffects(const CommandSpec& command, std::function<void(const std::string&)> notice)
    : command_(command), notice_(std::move(notice)) {
  for (const CommandFile& file : command_files(command)) not_built_.insert(file.path);
}

Paths BuildEffects::built_programs(const std::vector<std::string>& run) const {
  Paths programs = paths_named_by(run, command_.folder);
  std::erase_if(programs, [this](const std::string& path) {
    std::error_code unreadable;
    return not_built_.contains(path) || !std::filesystem::is_regular_file(path, unreadable) || !find_program(path);
  });
  return programs;
}

std::string BuildEffects::content_hash(const Paths& programs) const {
  Hasher hasher;
  for (const std::string& program : programs) {
    hasher.add_file(program);
    for (const std::string& library : own_libraries(program, command_)) hasher.add_file(library);
  }
  return hasher.hex();
}

void BuildEffects::note(const std::vector<std::string>& build, const std::vector<std::string>& run,
                        const FileStamps& before) {
  const Build now{.line = join(build, " "), .programs = built_programs(run)};
  const std::optional<Build> last = std::exchange(last_, now);
  const bool should_differ = last && last->line != now.line && last->programs == now.programs;
  const bool wrote_nothing = before.is_complete() && before.written_since().empty();
  if (should_differ && wrote_nothing) {
    const std::string text = fmt::format(
        "`{}` left every file unchanged after `{}`, so each configuration would time the same program. A tool such as "
        "make does not rebuild for another variable; force it to, as with `make -B`",
        now.line, last->line);
    if (!now.programs.empty()) throw JobError(text);
    // The run names no program of the build's, which may lie where nobody looked.
    warn_once(text);
  }

  if (now.programs.empty()) return;
  const std::string& twin = line_by_content_.try_emplace(content_hash(now.programs), now.line).first->second;
  // A parameter may mean nothing beside certain others, so this is no error.
  if (twin != now.line) {
    warn_once(fmt::format("`{}` and `{}` gave an identical program. Does the build use every value that it is given?",
                          twin, now.line));
  }
}

void BuildEffects::warn_once(const std::string& text) {
  if (!std::exchange(has_warned_, true)) notice_("warning: " + text);
}

}  // namespace warpfit
