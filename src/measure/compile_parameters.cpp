#include "measure/compile_parameters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "core/text.hpp"
#include "measure/compile_log.hpp"
#include "source/sources.hpp"
#include "system/files.hpp"

namespace warpfit {
namespace {

namespace fs = std::filesystem;

// The new text of each edited file, by its name.
using EditedFiles = std::map<std::string, std::string>;
using Defines = std::vector<std::pair<std::string, std::string>>;

void replace_everywhere(std::string& text, const std::string& old, const std::string& with) {
  for (std::size_t at = text.find(old); at != std::string::npos; at = text.find(old, at + with.size()))
    text.replace(at, old.size(), with);
}

// Headers on disk are edited in a copy of their folders, where links stand for the files that do not change.
void move_to_copy(Program& program, const EditedFiles& edited, const std::string& root) {
  const auto copy_of = [&root](const fs::path& path) { return root + path.lexically_normal().string(); };
  for (const std::string& path : tracked_files(program)) {
    fs::create_directories(fs::path(copy_of(path)).parent_path());
    if (const auto text = edited.find(path); text != edited.end()) {
      write_file_atomically(copy_of(path), text->second);
      for (std::string& option : program.options) replace_everywhere(option, path, copy_of(path));
    } else if (!fs::exists(copy_of(path))) {
      fs::create_symlink(path, copy_of(path));
    }
  }
  const std::vector<std::string> folders = include_folders(program);
  program.include_dirs.clear();
  for (const std::string& folder : folders) fs::create_directories(program.include_dirs.emplace_back(copy_of(folder)));
  program.include_dirs.insert(program.include_dirs.end(), folders.begin(), folders.end());
  program.source.name = copy_of(program.source.name);
}

CompileResult compile_edited(Compiler& compiler, Program program, EditedFiles edited) {
  const auto take = [&edited](SourceFile& file) {
    if (auto entry = edited.extract(file.name)) file.text = std::move(entry.mapped());
  };
  take(program.source);
  std::ranges::for_each(program.headers, take);
  if (edited.empty()) return compiler.compile(program);
  const TemporaryFolder copy;
  move_to_copy(program, edited, copy.path());
  CompileResult result = compiler.compile(program);
  replace_everywhere(result.log, copy.path(), "");
  return result;
}

// Follows the conditions round each line, to tell those that the program's own defines rule out.
class SkippedBranches {
 public:
  explicit SkippedBranches(std::set<std::string, std::less<>> defined) : defined_(std::move(defined)) {}

  void read(const SourceLine& line) {
    const std::string_view directive = line.directive();
    if (directive.starts_with("if")) {
      branches_.push_back(first_branch(line));
    } else if (branches_.empty()) {
      return;
    } else if (directive.starts_with("el")) {
      Branch& branch = branches_.back();
      branch = branch == Branch::taken || branch == Branch::after_taken ? Branch::after_taken : Branch::unknown;
    } else if (directive == "endif") {
      branches_.pop_back();
    }
  }

  bool is_skipped() const {
    return std::ranges::any_of(branches_, [](Branch b) { return b == Branch::skipped || b == Branch::after_taken; });
  }

 private:
  enum class Branch : std::uint8_t { unknown, taken, skipped, after_taken };

  Branch first_branch(const SourceLine& line) const {
    std::string condition(line.operand());
    std::erase_if(condition, [](char c) { return c == ' ' || c == '\t' || c == '(' || c == ')'; });
    if (line.directive() != "if") condition.insert(0, line.directive() == "ifdef" ? "defined" : "!defined");
    for (const auto& [test, branch] :
         {std::pair{std::string_view("defined"), Branch::taken}, {"!defined", Branch::skipped}}) {
      if (condition.starts_with(test) && defined_.contains(condition.substr(test.size()))) return branch;
    }
    return Branch::unknown;
  }

  std::set<std::string, std::less<>> defined_;
  std::vector<Branch> branches_;
};

std::set<std::string, std::less<>> never_undefined(const Program& program,
                                                   const std::vector<std::vector<SourceLine>>& files) {
  std::set<std::string, std::less<>> names;
  for (const auto& [name, value] : program.defines) names.insert(name);
  for (const std::vector<SourceLine>& lines : files) {
    for (const SourceLine& line : lines) {
      if (line.directive() == "undef") names.erase(std::string(line.macro()));
    }
  }
  return names;
}

// Whether the first of these lines would take a parameter away from the rest. An #undef that tidies up does not.
bool overrides_a_parameter(std::span<const SourceLine> lines, const Program& program) {
  const SourceLine& line = lines.front();
  if (line.directive() != "define" && line.directive() != "undef") return false;
  if (std::ranges::count(program.parameters, line.macro()) == 0) return false;
  const auto uses_it = [&line](const SourceLine& later) { return mentions(later.code, line.macro()); };
  return line.directive() == "define" || std::ranges::any_of(lines.subspan(1), uses_it);
}

std::string redefinition_mark(std::size_t index) { return fmt::format("warpfit_redefinition_{}_reached", index); }

// Whether a line compiles once these macros are hidden from it alone. One that uses a macro as a value still fails,
// and one that declares something of the same name is mended.
bool compiles_without(Compiler& compiler, const Program& program, const SourceFile& file, const SourceLine& line,
                      const Defines& hidden) {
  // The line is given a number that no other has, so that its errors can be told from the rest.
  constexpr int marked_number = 900'000;
  std::string before;
  std::string after = "\n";
  for (const auto& [name, value] : hidden) {
    before += fmt::format("#undef {}\n", name);
    after += fmt::format("#define {} {}\n", name, value);
  }
  const auto start = static_cast<std::size_t>(line.text.data() - file.text.data());
  std::string text = file.text;
  text.insert(start + line.text.size(), after + line_mark(file.name, line.next_number()));
  text.insert(start, before + line_mark(file.name, marked_number));
  return std::ranges::none_of(places_of_first_error(compile_edited(compiler, program, {{file.name, text}}).log),
                              [](const Place& place) { return place.line >= marked_number; });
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
    const std::string log = compiler.compile(without).log;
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

std::vector<SourceFile> user_files(const Program& program) {
  std::vector<SourceFile> files = program.headers;
  files.insert(files.begin(), program.source);
  for (const std::string& path : tracked_files(program)) files.push_back({path, read_text(path, most_source_bytes)});
  return files;
}

const SourceFile* file_at(const Place& place, const std::vector<SourceFile>& files) {
  const auto found = std::ranges::find_if(files, [&place](const SourceFile& file) {
    std::error_code missing;
    return file.name == place.file || (place.file.starts_with('/') && fs::equivalent(file.name, place.file, missing));
  });
  return found == files.end() ? nullptr : &*found;
}

void refuse_redefined_parameters(Compiler& compiler, const Program& program) {
  if (program.parameters.empty()) return;
  std::vector<SourceFile> files = user_files(program);
  std::erase_if(files, [&program](const SourceFile& file) {
    return std::ranges::none_of(program.defines, [&](const auto& define) { return mentions(file.text, define.first); });
  });
  std::vector<std::vector<SourceLine>> lines(files.size());
  std::ranges::transform(files, lines.begin(), [](const SourceFile& file) { return source_lines(file.text); });
  const auto defined = never_undefined(program, lines);

  std::vector<std::pair<Place, const SourceLine*>> suspects;
  EditedFiles edited;
  for (std::size_t f = 0; f < files.size(); ++f) {
    const std::size_t earlier_suspects = suspects.size();
    SkippedBranches branches(defined);
    std::string text;
    for (std::span<const SourceLine> rest = lines[f]; !rest.empty(); rest = rest.subspan(1)) {
      const SourceLine& line = rest.front();
      branches.read(line);
      if (overrides_a_parameter(rest, program) && !branches.is_skipped()) {
        text += "#error " + redefinition_mark(suspects.size()) + "\n";
        suspects.emplace_back(Place{files[f].name, static_cast<int>(line.number)}, &line);
      }
      text.append(line.text) += '\n';
    }
    if (suspects.size() > earlier_suspects) edited[files[f].name] = std::move(text);
  }
  if (suspects.empty()) return;

  // Only the preprocessor is needed, so an error at the end spares the rest of the compile.
  edited.try_emplace(program.source.name, program.source.text).first->second += "\n\n#error the check is done\n";
  const CompileResult result = compile_edited(compiler, program, std::move(edited));
  for (std::size_t i = 0; i < suspects.size(); ++i) {
    // Only a compiler that postpones its work passes that error. It cannot clear a line, so the first one counts.
    if (result.status != Status::ok && !mentions(result.log, redefinition_mark(i))) continue;
    const auto& [place, line] = suspects[i];
    const char* remedy = line->directive() == "define"
                             ? "put `#ifndef {0}` and `#endif` round it"
                             : "remove it, and put `#ifndef {0}` and `#endif` round any #define";
    throw InputError(place,
                     fmt::format("this #{} overrides the parameter {}, which would have no effect; {}, or rename "
                                 "the parameter",
                                 line->directive(), line->macro(), fmt::format(fmt::runtime(remedy), line->macro())));
  }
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
