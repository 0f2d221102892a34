#include "measure/compile_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/text.hpp"
#include "measure/compile_log.hpp"
#include "measure/compile_parameters.hpp"
#include "source/edits.hpp"
#include "source/sources.hpp"

namespace warpfit {
namespace {

namespace fs = std::filesystem;

// For a compiler that cannot list what it read, this finds what it could have read.
std::optional<std::vector<std::string>> files_within_reach(const Program& program) {
  std::vector<std::string> files;
  bool is_computed = has_computed_include(program.source.text);
  for (const ReachableHeader& header : reachable_headers(program)) {
    files.push_back(header.file.name);
    is_computed = is_computed || has_computed_include(header.file.text);
  }
  return is_computed ? preprocessed_files(program) : files;
}

std::optional<std::string> tracking_fault(const Program& program, const CompileResult& result) {
  const std::string& source = program.source.name;
  if (!fs::path(source).is_absolute()) return std::nullopt;  // A built-in reads nothing from disk.
  const auto read = result.files_read ? result.files_read : files_within_reach(program);
  if (!read) {
    return source +
           ": error: a macro names an included file, and only a preprocessor can tell which; put g++ or "
           "clang++ on PATH, or write the name out";
  }
  std::error_code gone;
  std::set<fs::path> tracked = {fs::canonical(source, gone)};
  for (const std::string& path : tracked_files(program)) tracked.insert(fs::canonical(path, gone));
  std::set<fs::path> toolkit_folders;
  for (const std::string& file : *read) {
    const fs::path path = fs::canonical(file, gone);
    if (gone || tracked.contains(path) || toolkit_folders.contains(path.parent_path())) continue;
    if (!is_toolkit_path(path)) {
      return fmt::format(
          "{}: error: the compiler read {}, which is not tracked, so an edit to it would go unseen; list it in the "
          "problem file's `inputs`",
          source, path.string());
    }
    toolkit_folders.insert(path.parent_path());
  }
  return std::nullopt;
}

// An error deep in a library means little without the line of the user's that led to it.
std::string from_the_users_line(const Program& program, const std::string& log) {
  const std::vector<SourceFile> files = user_files(program);
  const std::vector<Place> places = places_of_first_error(log);
  const auto own = std::ranges::find_if(places, [&](const Place& place) { return file_at(place, files) != nullptr; });
  if (own == places.begin() || own == places.end()) return log;
  return own->prefix() + "error: this line leads to " + first_diagnostics(log);
}

}  // namespace

CompileResult checked_compile(Compiler& compiler, const Program& program) {
  const auto require_unchanged = [&program] {
    // Such a binary would be cached and measured under the old header's name.
    if (const auto header = changed_header(program))
      throw JobError(*header + " changed during the run; start it again");
  };
  require_unchanged();
  CompileResult result = compile_refusing_redefinitions(compiler, program);
  if (result.status == Status::compile_error && !program.withheld_defines.empty()) {
    Program with_macros = program;
    with_macros.defines.insert(with_macros.defines.end(), program.withheld_defines.begin(),
                               program.withheld_defines.end());
    if (CompileResult second = compile_refusing_redefinitions(compiler, with_macros); second.status == Status::ok)
      result = std::move(second);
  }
  require_unchanged();
  if (result.status == Status::compile_error) {
    const std::optional<std::string> clash = clash_of_names(compiler, program, result.log);
    result.log = clash ? *clash + "\n" + first_diagnostics(result.log) : from_the_users_line(program, result.log);
  } else if (const auto fault = tracking_fault(program, result)) {
    return {Status::compile_error, *fault};
  }
  result.files_read.reset();  // It has been checked, and would only swell the cache.
  return result;
}

}  // namespace warpfit
