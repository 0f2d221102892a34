// A compiler's options, as a problem file or a build's compile_commands.json spells them, sorted by what they mean.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "device/compiler.hpp"

namespace warpfit {

// Whose command line a list of options is, which decides what a comma in -D, -U, -I or -include means.
enum class OptionsOf : std::uint8_t {
  nvcc,   // It parts a list, unless it is escaped or in double quotes.
  clang,  // It is part of the value, as it is to g++, hipcc and OpenCL.
  // Either may be meant. It parts a list where the whole makes no sense, as in -DA,B and -DA=1,B=2, or in an -I that is
  // not a folder.
  problem,
};

// Options that only say what a build writes or links (-c, -o, -MD, -rdc, -l, the source's name) are dropped.
struct CompilerOptions {
  struct Macro {
    std::string name;                  // With its parameter list, if it has one.
    std::optional<std::string> value;  // Absent for -U.

    std::string option() const;     // "-DN=4" or "-UN".
    std::string directive() const;  // The same as a line of source.
  };

  std::vector<Macro> macros;
  std::vector<std::string> include_dirs;     // Absolute. From -I, -isystem and their like.
  std::vector<std::string> forced_includes;  // From -include: absolute, or else a name to look for in the folders.
  std::vector<std::string> option_files;     // Absolute. What they hold has been read into the other fields.
  std::vector<std::string> architectures;    // Each as written: "sm_90a", "arch=compute_80,code=sm_80".
  std::string standard = "c++17";
  bool no_warnings = false;
  bool fast_math = false;
  bool clang_fast_math = false;  // -ffast-math, which nvcc gives to the host's compiler alone.
  bool device_debug = false;     // -G, which is among `nvidia` too.
  bool line_info = false;
  std::optional<bool> fused_multiply_add;
  std::optional<bool> flush_to_zero;
  std::optional<bool> precise_division;

  // The rest, as arguments for the compilers that know them.
  std::vector<std::string> nvidia;  // NVRTC and nvcc. Whatever is not recognised is here, so a misspelling is reported.
  std::vector<std::string> nvcc;
  std::vector<std::string> clang;  // hiprtc and hipcc.
  std::vector<std::string> opencl;

  // Takes long and short names, with the value after `=`, after a space or as the next word. Relative paths start at
  // `folder`, or at the working folder if that is empty. Throws InputError for an options file that cannot be read.
  static CompilerOptions parse(const std::vector<std::string>& words, const std::string& folder,
                               OptionsOf whose = OptionsOf::problem);
  static CompilerOptions of(const Program& program) { return parse(program.options, program.folder); }
};

// The words of a command, an options file or -Xcompiler, with quotes and backslashes as a shell reads them.
std::vector<std::string> option_words(std::string_view text, std::string_view separators);

}  // namespace warpfit
