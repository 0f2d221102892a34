#include "command/command_program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "command/command_files.hpp"
#include "core/text.hpp"
#include "source/placeholders.hpp"
#include "system/hash.hpp"

namespace warpfit {

namespace fs = std::filesystem;

std::optional<std::string> built_program(const CommandSpec& command) {
  const std::string& program = command.run.front();
  if (program.find('/') == std::string::npos || !placeholders_in(program).empty()) return std::nullopt;
  const fs::path path = (fs::path(command.folder) / program).lexically_normal();
  const auto names_it = [&](const std::string& argument) {
    return (fs::path(command.folder) / argument).lexically_normal() == path;
  };
  const auto output = std::ranges::adjacent_find(command.build, [&](const std::string& flag, const std::string& value) {
    return flag == "-o" && names_it(value);
  });
  return output != command.build.end() ? std::optional(path.string()) : std::nullopt;
}

std::string command_fingerprint(const CommandSpec& command) {
  Hasher hasher;
  for (const auto* arguments : {&command.build, &command.run, &command.check}) {
    hasher.add(std::to_string(arguments->size()));
    for (const std::string& argument : *arguments) hasher.add(argument);
  }
  for (const auto& [name, value] : command.environment) hasher.add(name).add(value);
  hasher.add(command.time ? command.time->regex : "").add(fmt::format("{}", command.unit_ms));
  for (const OutputPattern& metric : command.metrics) hasher.add(metric.name).add(metric.regex);

  try {
    for (const CommandFile& file : command_files(command)) {
      if (file.name_in_folder) hasher.add(*file.name_in_folder);
      hasher.add_file(file.path);
    }
  } catch (const InputError& error) {
    throw InputError(command.place, fmt::format("inputs: {}", error.what()));
  }
  return hasher.hex();
}

}  // namespace warpfit
