#include "backends/cpu/host/launch_bounds.hpp"

#include <string_view>

namespace warpfit::cpu {
namespace {

constexpr std::string_view marker = "warpfit_cpu_launch_bounds(";

// The first of `wanted` that is outside every parenthesis opened from `start` on.
std::size_t find_outside_parentheses(const std::string& text, std::size_t start, std::string_view wanted) {
  int depth = 0;
  for (std::size_t at = start; at < text.size(); ++at) {
    if (depth == 0 && wanted.find(text[at]) != std::string_view::npos) return at;
    if (text[at] == '(') ++depth;
    if (text[at] == ')') --depth;
  }
  return std::string::npos;
}

// Empties [start, end), but for line ends and the preprocessor's line marks, and returns the code that was there.
std::string take_code(std::string& text, std::size_t start, std::size_t end) {
  std::string code;
  bool in_mark = false;
  for (std::size_t at = start; at < end; ++at) {
    in_mark = text[at] == '#' || (in_mark && text[at] != '\n');
    if (in_mark || text[at] == '\n') continue;
    code += text[at];
    text[at] = ' ';
  }
  return code;
}

}  // namespace

std::string with_bounds_as_labels(std::string preprocessed) {
  std::string& text = preprocessed;
  for (std::size_t at = text.find(marker); at != std::string::npos; at = text.find(marker, at)) {
    const std::size_t close = find_outside_parentheses(text, at + marker.size(), ")");
    if (close == std::string::npos) break;
    const std::string bounds = take_code(text, at, close + 1).substr(marker.size());
    const std::size_t body = find_outside_parentheses(text, close, "{;");
    if (body == std::string::npos || text[body] == ';') continue;
    text.insert(body + 1, "warpfit_cpu::label_max_threads<warpfit_cpu::first(" + bounds + ">();");
  }
  return preprocessed;
}

}  // namespace warpfit::cpu
