#include "source/kernel_tuner_macros.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "source/edits.hpp"

namespace warpfit {
namespace {

// The lines stay, blank, so that the compiler's line numbers are the file's.
void remove_unroll_pragmas(Program& program, const std::string& factor) {
  for (const SourceLine& line : source_lines(program.source.text)) {
    if (line.directive() != "pragma" || line.macro() != "unroll" || !mentions(line.code, factor)) continue;
    const std::string line_ends(line.next_number() - line.number - 1, '\n');
    program.edits.push_back(span_of(line, program.source).replaced_by(line_ends));
  }
}

}  // namespace

void apply_kernel_tuner_macros(Program& program, const Configuration& config) {
  // Python's spelling means something only to a kernel that was written for it. To any other, True would be false.
  const bool spells_python = mentions(program.source.text, "True") || mentions(program.source.text, "False");
  for (const auto& [name, value] : config) {
    const auto define = std::ranges::find(program.defines, name, &std::pair<std::string, std::string>::first);
    if (define == program.defines.end()) continue;
    if (value.is_bool() && spells_python) define->second = value.truthy() ? "True" : "False";
    // CUDA does not expand macros in `#pragma unroll`, and refuses a factor of 0.
    if (program.language == Language::cuda && name.find("loop_unroll_factor") != std::string::npos) {
      if (define->second == "0") {
        remove_unroll_pragmas(program, name);
      } else {
        program.preamble += fmt::format("constexpr int {} = {};\n", name, define->second);
      }
      program.defines.erase(define);
    }
  }
}

}  // namespace warpfit
