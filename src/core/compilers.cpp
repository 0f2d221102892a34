#include "core/compilers.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace warpfit {
namespace {

// The lists are words with spaces between them.
struct KnownCompiler {
  std::string_view option;
  std::string_view stored_kinds;
  std::string_view backends;
  bool is_usual_on_gpu;
  bool is_usual_on_cpu;
};

constexpr std::array<KnownCompiler, 5> known_compilers = {{
    {"nvrtc", "nvrtc", "cuda cpu", true, false},
    {"nvcc", "nvcc", "cuda cpu", false, false},
    {"hiprtc", "hiprtc", "hip", true, false},
    {"hipcc", "hipcc", "hip", false, false},
    {"host", "gcc clang", "cpu", false, true},
}};

const KnownCompiler* known_compiler(std::string_view stored) {
  const std::string_view kind = stored.substr(0, stored.find(' '));
  if (kind.empty()) return nullptr;
  for (const KnownCompiler& compiler : known_compilers) {
    if (mentions(compiler.stored_kinds, kind)) return &compiler;
  }
  return nullptr;
}

}  // namespace

std::vector<std::string> compiler_options() {
  std::vector<std::string> options;
  options.reserve(known_compilers.size());
  for (const KnownCompiler& compiler : known_compilers) options.emplace_back(compiler.option);
  return options;
}

bool compiles_for(std::string_view option, std::string_view backend) {
  return std::ranges::any_of(known_compilers, [&](const KnownCompiler& compiler) {
    return compiler.option == option && mentions(compiler.backends, backend);
  });
}

std::string compiler_kind(std::string_view stored) { return std::string(stored.substr(0, stored.find(' '))); }

std::string compiler_option_for(std::string_view stored) {
  const KnownCompiler* known = known_compiler(stored);
  return known == nullptr ? "" : std::string(known->option);
}

bool names_compiler(std::string_view word, std::string_view stored) {
  const std::string lowered = lower_case(word);
  return lowered == lower_case(compiler_kind(stored)) || lowered == compiler_option_for(stored);
}

bool is_usual_compiler(std::string_view stored, bool on_cpu) {
  const KnownCompiler* known = known_compiler(stored);
  if (known == nullptr) return true;  // There is no other to choose.
  return on_cpu ? known->is_usual_on_cpu : known->is_usual_on_gpu;
}

}  // namespace warpfit
