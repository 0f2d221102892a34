#include "measure/compile_parameters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <span>
#include <utility>

#include "core/text.hpp"
#include "measure/compile_log.hpp"
#include "source/edits.hpp"
#include "source/includes.hpp"
#include "system/files.hpp"

namespace warpfit {
namespace {

namespace fs = std::filesystem;

using Defines = std::vector<std::pair<std::string, std::string>>;

// A line that would take a parameter away from the code after it, if the compiler came to it.
struct Redefinition {
  Place place;
  std::string message;
  SourceEdit trap;  // Turns the line into an #error.
};

// Whether the first of these lines would take a parameter away from the rest. An #undef that tidies up does not.
bool overrides_a_parameter(std::span<const SourceLine> lines, const Program& program) {
  const SourceLine& line = lines.front();
  if (line.directive() != "define" && line.directive() != "undef") return false;
  if (std::ranges::count(program.parameters, line.macro()) == 0) return false;
  const auto uses_it = [&line](const SourceLine& later) { return mentions(later.code, line.macro()); };
  return line.directive() == "define" || std::ranges::any_of(lines.subspan(1), uses_it);
}

std::string redefinition_message(const SourceLine& line) {
  const std::string name(line.macro());
  const std::string remedy =
      line.directive() == "define"
          ? fmt::format("give the parameter `overrides = true`, or put `#ifndef {}` and `#endif` round it", name)
          : fmt::format("remove it, and put `#ifndef {}` and `#endif` round any #define", name);
  return fmt::format("this #{} overrides the parameter {}, which would have no effect; {}, or rename the parameter",
                     line.directive(), name, remedy);
}

std::string redefinition_mark(std::size_t index) { return fmt::format("warpfit_redefinition_{}", index); }

std::vector<Redefinition> possible_redefinitions(const Program& program) {
  if (program.parameters.empty()) return {};
  std::vector<Redefinition> found;
  for (const SourceFile& file : user_files(program)) {
    const auto is_mentioned = [&file](const std::string& name) { return mentions(file.text, name); };
    if (std::ranges::none_of(program.parameters, is_mentioned)) continue;
    const std::vector<SourceLine> lines = source_lines(file.text);
    const std::vector<bool> guarded = guarded_defines(lines);
    for (std::size_t i = 0; i < lines.size(); ++i) {
      if (guarded[i] || !overrides_a_parameter(std::span(lines).subspan(i), program)) continue;
      const SourceLine& line = lines[i];
      const std::string message = redefinition_message(line);
      // A driver that builds later shows this text itself. The other lines keep their numbers.
      const std::string trap = fmt::format("#error {} \"{}\"{}", redefinition_mark(found.size()), message,
                                           std::string(line.next_number() - line.number - 1, '\n'));
      found.push_back({{file.name, static_cast<int>(line.number)}, message, span_of(line, file).replaced_by(trap)});
    }
  }
  return found;
}

// Whether a line compiles once these macros are hidden from it alone. One that uses a macro as a value still fails,
// and one that declares something of the same name is mended.
bool compiles_without(Compiler& compiler, Program program, const SourceFile& file, const SourceLine& line,
                      const Defines& hidden) {
  std::string before;
  std::string after = "\n";
  for (const auto& [name, value] : hidden) {
    before += fmt::format("#undef {}\n", name);
    after += fmt::format("#define {} {}\n", name, value);
  }
  const SourceSpan span = span_of(line, file);
  program.edits.push_back({file.name, span.offset, 0, before + line_mark(file.name, line.number)});
  program.edits.push_back({file.name, span.offset + span.length, 0, after + line_mark(file.name, line.next_number())});
  // Only the number is compared, since an OpenCL driver gives the source a name of its own.
  const auto is_on_the_line = [&](const Place& place) {
    return std::cmp_greater_equal(place.line, line.number) && std::cmp_less(place.line, line.next_number());
  };
  return std::ranges::none_of(places_of_first_error(compile_with_edits(compiler, program).log), is_on_the_line);
}

// A library's header that one of the user's headers includes after some code of its own does see the defines. It cannot
// be edited, and it never means them, so the whole program is built without each that the failing line names.
std::optional<Defines::value_type> define_in_library(Compiler& compiler, const Program& program, const Place& place) {
  std::error_code unreadable;
  if (!place.file.starts_with('/') || !fs::is_regular_file(place.file, unreadable)) return std::nullopt;
  const std::vector<std::string> lines = split(read_text(place.file, most_source_bytes), '\n');
  if (std::cmp_greater(place.line, lines.size())) return std::nullopt;
  for (const auto& define : program.defines) {
    if (!mentions(lines[static_cast<std::size_t>(place.line) - 1], define.first)) continue;
    Program without = program;
    std::erase(without.defines, define);
    const std::string log = compile_with_edits(compiler, without).log;
    // The user's code now lacks the macro, so other errors may come first.
    const std::string name = fs::path(place.file).filename();
    if (log.find(fmt::format("{}({})", name, place.line)) == std::string::npos &&
        log.find(fmt::format("{}:{}:", name, place.line)) == std::string::npos)
      return define;
  }
  return std::nullopt;
}

std::string clash_message(const Program& program, const Place& place, const Defines::value_type& define) {
  const char* kind = std::ranges::count(program.parameters, define.first) > 0 ? "parameter" : "define";
  return fmt::format(
      "{0}error: the {1} {2} reaches the source as a macro, and turns this line's own {2} into {3}; "
      "rename the {1}",
      place.prefix(), kind, define.first, define.second);
}

}  // namespace

const SourceFile* file_at(const Place& place, const std::vector<SourceFile>& files) {
  const auto found =
      std::ranges::find_if(files, [&place](const SourceFile& file) { return is_same_file(file.name, place.file); });
  return found == files.end() ? nullptr : &*found;
}

CompileResult compile_refusing_redefinitions(Compiler& compiler, Program program) {
  const std::vector<Redefinition> redefinitions = possible_redefinitions(program);
  for (const Redefinition& redefinition : redefinitions) program.edits.push_back(redefinition.trap);
  CompileResult result = compile_with_edits(compiler, program);
  for (std::size_t i = 0; i < redefinitions.size() && result.status != Status::ok; ++i) {
    if (mentions(result.log, redefinition_mark(i))) throw InputError(redefinitions[i].place, redefinitions[i].message);
  }
  return result;
}

std::optional<std::string> clash_of_names(Compiler& compiler, const Program& program, const std::string& log) {
  // Sources refuse configurations with these by the hundred, and each would be compiled twice.
  const std::string first_line = split(first_diagnostics(log), '\n').front();
  if (mentions(first_line, "assertion") || mentions(first_line, "static_assert")) return std::nullopt;

  const std::vector<SourceFile> files = user_files(program);
  const std::vector<Place> places = places_of_first_error(log);
  const auto place = std::ranges::find_if(places, [&](const Place& any) { return file_at(any, files) != nullptr; });
  if (place != places.begin()) {
    if (const auto define = define_in_library(compiler, program, places.front()))
      return clash_message(program, places.front(), *define);
  }
  if (place == places.end()) return std::nullopt;
  const SourceFile& file = *file_at(*place, files);
  const std::vector<SourceLine> lines = source_lines(file.text);
  const auto line = std::ranges::find_if(
      lines, [&](const SourceLine& any) { return std::cmp_greater(any.next_number(), place->line); });
  if (line == lines.end() || !line->directive().empty()) return std::nullopt;

  Defines named;
  std::ranges::copy_if(program.defines, std::back_inserter(named),
                       [&](const auto& define) { return mentions(line->code, define.first); });
  auto culprit = std::ranges::find_if(
      named, [&](const auto& define) { return compiles_without(compiler, program, file, *line, {define}); });
  // Several may clash on one line, as in `template <class T, int N>`.
  if (culprit == named.end() && named.size() > 1 && compiles_without(compiler, program, file, *line, named))
    culprit = named.begin();
  if (culprit == named.end()) return std::nullopt;
  return clash_message(program, *place, *culprit);
}

}  // namespace warpfit
