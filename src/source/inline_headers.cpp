#include "source/inline_headers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>

#include "core/error.hpp"
#include "source/edits.hpp"
#include "source/includes.hpp"
#include "source/source_lines.hpp"
#include "system/hash.hpp"

namespace warpfit {
namespace {

bool is_pragma_once(const SourceLine& line) { return line.directive() == "pragma" && line.operand() == "once"; }

// Headers in the include folders are libraries, so the resolver is not told of those folders.
Program without_include_folders(const Program& program) {
  return {.source = {program.source.name, ""}, .headers = program.headers};
}

class Inliner {
 public:
  Inliner(const Program& program, InlinedHeaders which)
      : program_(which == InlinedHeaders::all ? program : without_include_folders(program)),
        resolver_(program_, IncludeResolver::Environment::ignore),
        edits_(program.edits),
        unmade_edits_(program.edits) {}

  // `certain`: no condition can skip this text.
  void expand(const SourceFile& file, bool certain) {
    open_.insert(file.name);
    int depth = 0;
    const std::string text = edited_text(file, edits_);
    std::erase_if(unmade_edits_, [&file](const SourceEdit& edit) { return is_same_file(edit.file, file.name); });
    for (const SourceLine& line : source_lines(text)) {
      if (line.directive().starts_with("if")) ++depth;
      if (line.directive() == "endif") --depth;
      const auto name = line.included_name();
      if (const auto header = name ? resolver_.find(*name, file.name) : std::nullopt) {
        include(*header, certain && depth == 0);
      } else if (!is_pragma_once(line)) {
        text_.append(line.text) += '\n';
      }
    }
    open_.erase(file.name);
    if (text_.size() > most_source_bytes) {
      throw InputError({program_.source.name}, fmt::format("with its headers, it is over {} bytes", most_source_bytes));
    }
  }

  std::string take_text() {
    if (!unmade_edits_.empty()) {
      throw InputError({unmade_edits_.front().file},
                       "a parameter changes this header, which cannot be made part of the source");
    }
    return std::move(text_);
  }

 private:
  // #pragma once means nothing within one file, so it becomes a guard.
  void include(const SourceFile& header, bool certain) {
    if (open_.contains(header.name) || included_for_good_.contains(header.name)) return;
    if (std::ranges::none_of(source_lines(header.text), is_pragma_once)) return expand(header, certain);

    text_ += fmt::format("#ifndef WARPFIT_INLINED_{0}\n#define WARPFIT_INLINED_{0}\n",
                         Hasher().add(header.text).hex().substr(0, 12));
    expand(header, certain);
    text_ += "#endif\n";
    if (certain) included_for_good_.insert(header.name);
  }

  Program program_;
  IncludeResolver resolver_;
  std::vector<SourceEdit> edits_;
  std::vector<SourceEdit> unmade_edits_;
  std::string text_;
  std::set<std::string> open_;
  std::set<std::string> included_for_good_;
};

}  // namespace

Program with_headers_inlined(Program program, InlinedHeaders which) {
  Inliner inliner(program, which);
  inliner.expand(program.source, true);
  program.source.text = inliner.take_text();
  program.headers.clear();
  program.edits.clear();
  return program;
}

}  // namespace warpfit
