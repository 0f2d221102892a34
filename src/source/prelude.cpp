#include "source/prelude.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <span>

#include "core/text.hpp"
#include "device/compiler_options.hpp"
#include "source/edits.hpp"
#include "source/source_lines.hpp"
#include "system/files.hpp"

namespace warpfit {
namespace {

namespace fs = std::filesystem;

// The system includes that open a user's header. Read ahead of it, their guards keep the defines out.
std::string opening_includes(const SourceFile& header, const IncludeResolver& resolver, bool marked,
                             std::set<std::string>& visited) {
  if (!visited.insert(header.name).second) return "";
  std::string includes;
  int guard_lines = 0;
  for (const SourceLine& line : source_lines(header.text)) {
    if (line.code.empty() || (line.directive() == "pragma" && line.operand() == "once")) continue;
    if (guard_lines < 2 && line.directive() == (guard_lines == 0 ? "ifndef" : "define")) {
      ++guard_lines;
      continue;
    }
    const auto name = line.included_name();
    if (!name || guard_lines == 1) break;
    guard_lines = 2;
    if (const auto inner = resolver.find(*name, header.name)) {
      includes += opening_includes(*inner, resolver, marked, visited);
    } else {
      // If the file is missing, the error should point here.
      if (marked) includes += line_mark(header.name, line.number);
      includes += line.code + "\n";
    }
  }
  return includes;
}

// NVRTC has no `#pragma push_macro`, so each define is removed and made again, unless the source has taken it over.
std::string with_defines_hidden(const Program& program, const std::set<std::string>& taken_over,
                                const std::string& includes) {
  std::string before;
  std::string after;
  for (const auto& [signature, value] : program.defines) {
    const std::string name = signature.substr(0, signature.find('('));
    if (steers_system_headers(name) || taken_over.contains(name)) continue;
    before += fmt::format("#undef {}\n", name);
    after += fmt::format("#undef {}\n#define {} {}\n", name, signature, value);
  }
  return before + includes + after;
}

std::string define_lines(const Program& program, bool steering) {
  std::string text;
  for (const auto& [name, value] : program.defines) {
    if (steers_system_headers(name) == steering) text += fmt::format("#define {} {}\n", name, value);
  }
  return text;
}

// How many lines at the top hold nothing but comments and system includes, up to the last such include.
std::size_t opening_length(const std::vector<SourceLine>& lines, const IncludeResolver& resolver) {
  std::size_t length = 0;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].code.empty()) continue;
    const auto name = lines[i].included_name();
    if (!name || resolver.find(*name, "")) break;
    length = i + 1;
  }
  return length;
}

}  // namespace

bool steers_system_headers(const std::string& name) { return name.starts_with('_') || name == "NDEBUG"; }

std::string full_text(const Program& program, LineMarks marks) { return mapped_full_text(program, marks).text; }

MappedText mapped_full_text(const Program& program, LineMarks marks) {
  const bool marked = marks == LineMarks::keep;
  const auto mark = [&](std::size_t number) { return marked ? line_mark(program.source.name, number) : std::string(); };
  const IncludeResolver resolver(program);
  std::set<std::string> visited;
  std::set<std::string> taken_over;
  // What must precede an #include of the user's header `own`.
  const auto ahead_of = [&](const SourceFile& own) {
    const std::string includes = program.defines.empty() ? "" : opening_includes(own, resolver, marked, visited);
    return includes.empty() ? includes : with_defines_hidden(program, taken_over, includes);
  };

  const std::vector<SourceLine> lines = source_lines(program.source.text);
  const std::vector<std::string> forced =
      marked ? CompilerOptions::of(program).forced_includes : std::vector<std::string>();
  const std::size_t opening = forced.empty() ? opening_length(lines, resolver) : 0;

  std::string text = define_lines(program, true);
  if (opening > 0) text += mark(1);
  for (std::size_t i = 0; i < opening; ++i) text.append(lines[i].text) += '\n';
  text += define_lines(program, false) + program.preamble;
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  for (const std::string& name : forced) {
    const auto own = resolver.find(name, "");
    const std::string include = fmt::format("#include \"{}\"\n", name);
    text += own ? ahead_of(*own) + include : with_defines_hidden(program, taken_over, include);
  }
  text += mark(opening > 0 ? lines[opening - 1].next_number() : 1);

  // A line mark in a skipped branch is skipped too, so once lines have been added each branch needs its own.
  bool shifted = false;
  std::vector<CopiedLine> copied;
  for (const SourceLine& line : std::span(lines).subspan(opening)) {
    const std::string written = std::string(line.text) + "\n";
    const auto name = program.defines.empty() ? std::nullopt : line.included_name();
    const auto own = name ? resolver.find(*name, "") : std::nullopt;
    if (name && !own) {
      text += with_defines_hidden(program, taken_over, mark(line.number) + written) + mark(line.next_number());
      shifted = true;
      continue;
    }
    if (const std::string ahead = own ? ahead_of(*own) : ""; !ahead.empty()) {
      text += ahead + mark(line.number);
      shifted = true;
    }
    if (line.directive() == "undef") taken_over.emplace(line.macro());
    copied.push_back({text.size(), span_of(line, program.source).offset, line.text.size()});
    text += written;
    if (shifted && (line.directive().starts_with("el") || line.directive() == "endif"))
      text += mark(line.next_number());
  }
  return {std::move(text), std::move(copied)};
}

std::string leading_includes(const Program& program) {
  if (!CompilerOptions::of(program).forced_includes.empty()) return "";
  const IncludeResolver resolver(program);
  std::string text = define_lines(program, true);
  for (const SourceLine& line : source_lines(program.source.text)) {
    if (line.code.empty()) continue;
    const auto name = line.included_name();
    if (!name) break;
    if (const auto own = resolver.find(*name, "")) {
      std::set<std::string> visited;
      // Without defines, full_text() leaves a header's own includes where they are.
      return program.defines.empty() ? text : text + opening_includes(*own, resolver, false, visited);
    }
    text += line.code + "\n";
  }
  return text;
}

void write_headers(const std::vector<SourceFile>& headers, const std::string& folder) {
  fs::create_directories(folder);
  for (const SourceFile& header : headers) {
    const fs::path path = fs::path(folder) / fs::path(header.name).relative_path();
    fs::create_directories(path.parent_path());
    write_file_atomically(path, header.text);
  }
}

}  // namespace warpfit
