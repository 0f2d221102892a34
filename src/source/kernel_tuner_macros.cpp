#include "source/kernel_tuner_macros.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"

namespace warpfit {
namespace {

bool take(std::string_view& line, std::string_view word) {
  line = trim(line);
  if (!line.starts_with(word)) return false;
  line.remove_prefix(word.size());
  return true;
}

// The lines stay, blank, so that the compiler's line numbers are the file's.
std::string without_unroll_pragmas(const std::string& source, const std::string& factor) {
  std::vector<std::string> lines = split(source, '\n');
  for (std::string& line : lines) {
    std::string_view rest = line;
    const bool unrolls = take(rest, "#") && take(rest, "pragma") && take(rest, "unroll");
    if (unrolls && mentions(rest.substr(0, std::min(rest.find("//"), rest.find("/*"))), factor)) line.clear();
  }
  return join(lines, "\n");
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
        program.source.text = without_unroll_pragmas(program.source.text, name);
      } else {
        program.preamble += fmt::format("constexpr int {} = {};\n", name, define->second);
      }
      program.defines.erase(define);
    }
  }
}

}  // namespace warpfit
