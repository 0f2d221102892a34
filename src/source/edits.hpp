// Changing a copy of the user's source. Overrides, launch bounds, constant arguments, checks and patches are all edits.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "device/compiler.hpp"
#include "source/source_lines.hpp"

namespace warpfit {

// Bytes of one of the user's files, counted as in a SourceEdit. An empty span is a place to insert at.
struct SourceSpan {
  std::string file;
  std::size_t offset = 0;
  std::size_t length = 0;

  SourceEdit replaced_by(std::string text) const { return {file, offset, length, std::move(text)}; }
  bool operator==(const SourceSpan&) const = default;
};

// `line` is one of the source_lines() of this very `file.text`.
SourceSpan span_of(const SourceLine& line, const SourceFile& file);

// The source, then the headers in memory, then the tracked ones on disk.
std::vector<SourceFile> user_files(const Program& program);
// Whether two names of a program's files mean the same one.
bool is_same_file(const std::string& a, const std::string& b);

// The file's text after those of the edits that are for it. An edit that is listed twice is made once. Throws
// InputError where two different ones overlap.
std::string edited_text(const SourceFile& file, const std::vector<SourceEdit>& edits);

// The program with its edits made, and none left. A header on disk is edited in a copy under `folder`, which must last
// as long as the result is in use.
Program with_edits_applied(Program program, const std::string& folder);

// These give the compiler an edited copy. The result names the user's own files, and not the copies.
CompileResult compile_with_edits(Compiler& compiler, const Program& program);
std::string listing_with_edits(Compiler& compiler, const Program& program, Listing kind);

}  // namespace warpfit
