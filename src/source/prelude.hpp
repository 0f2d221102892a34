// A Program as the one text that a compiler reads.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "device/compiler.hpp"
#include "source/includes.hpp"

namespace warpfit {

enum class LineMarks : std::uint8_t { keep, omit };

// The source with its defines and preamble. A parameter may be called `T` or `size`, so the defines are kept out of
// sight of toolkit and system headers, while the user's own headers see them. With line marks, diagnostics name the
// source's own file and lines, and the files that -include names are read first. Without them the text is for people,
// who pass the options themselves. A compiler's own header goes in front of this text.
std::string full_text(const Program& program, LineMarks marks = LineMarks::keep);

// Where one of the source's own lines starts, in full_text() and in the source.
struct CopiedLine {
  std::size_t in_full_text = 0;
  std::size_t in_source = 0;
  std::size_t length = 0;
};

struct MappedText {
  std::string text;
  std::vector<CopiedLine> lines;  // In order.
};

// full_text(), for a caller that must find its way back from a place in that text to the source.
MappedText mapped_full_text(const Program& program, LineMarks marks = LineMarks::keep);

// The system and toolkit includes that full_text() reads before any code or parameter, with the defines that steer
// them. They are the same for every variant, so a compiler may precompile them.
std::string leading_includes(const Program& program);

// Reserved names and NDEBUG are defined in order to be seen by system headers, so they are not kept from them.
bool steers_system_headers(const std::string& name);

// For a compiler that reads headers only from disk. Makes `folder`. Throws JobError.
void write_headers(const std::vector<SourceFile>& headers, const std::string& folder);

}  // namespace warpfit
