#include "command/command_program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <regex>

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

struct OutputReader::Pattern {
  OutputPattern spec;
  std::regex regex;

  // Lines are read from the end and in place, since a program may print millions.
  std::optional<double> last_number(std::string_view output) const {
    // std::regex recurses on each character, so a very long line would overflow the stack.
    constexpr std::size_t longest_line = 4096;
    while (!output.empty()) {
      const std::size_t start = output.rfind('\n') + 1;
      std::string_view line = output.substr(start);
      output = output.substr(0, start == 0 ? 0 : start - 1);
      line = line.substr(0, std::min(longest_line, line.find_last_not_of('\r') + 1));
      std::cmatch match;
      if (!std::regex_search(line.data(), line.data() + line.size(), match, regex)) continue;
      const Value value = Value::parse(match.str(1));
      if (value.is_number()) return value.as_double();
    }
    return std::nullopt;
  }
};

OutputReader::OutputReader(const CommandSpec& command) : reads_time_(command.time), unit_ms_(command.unit_ms) {
  std::vector<OutputPattern> specs = command.metrics;
  if (command.time) specs.insert(specs.begin(), *command.time);
  for (const OutputPattern& spec : specs) {
    try {
      patterns_.push_back({spec, std::regex(spec.regex)});
    } catch (const std::regex_error& error) {
      throw InputError(spec.place, fmt::format("'{}' is not a regular expression: {}", spec.name, error.what()));
    }
    if (patterns_.back().regex.mark_count() == 0) {
      throw InputError(spec.place, fmt::format("'{}' needs a group round the number, such as ([0-9.]+)", spec.name));
    }
  }
}

OutputReader::~OutputReader() = default;

Outcome OutputReader::read(const ProcessResult& run) const {
  Sample sample = {{"time_ms", run.wall_ms}};
  for (const Pattern& pattern : patterns_) {
    std::optional<double> number = pattern.last_number(run.err);
    if (!number) number = pattern.last_number(run.out);
    const bool is_time = reads_time_ && &pattern == patterns_.data();
    if (!number || (is_time && *number <= 0)) {
      return Outcome::failure(Status::wrong_result,
                              fmt::format("no line of the output gives {} as '{}'",
                                          is_time ? "a time above zero" : pattern.spec.name, pattern.spec.regex));
    }
    sample.set(is_time ? "time_ms" : pattern.spec.name, is_time ? *number * unit_ms_ : *number);
  }
  Outcome outcome;
  outcome.add(sample);
  return outcome;
}

}  // namespace warpfit
