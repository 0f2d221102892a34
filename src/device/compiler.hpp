// Source to a binary and its resource use, with no device present.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/outcome.hpp"
#include "core/problem.hpp"
#include "device/device_info.hpp"

namespace warpfit {

// `length` bytes of a file, from `offset` in the text that read_text() gives, become `text`.
struct SourceEdit {
  std::string file;  // The name of the source, of a header in memory, or the path of one on disk.
  std::size_t offset = 0;
  std::size_t length = 0;
  std::string text;

  bool operator==(const SourceEdit&) const = default;
};

// One translation unit. Equal programs give equal binaries, so this is also the compile cache's key.
struct Program {
  Language language = Language::cuda;
  SourceFile source;
  std::vector<SourceFile> headers;  // In memory, named as they are included.
  std::vector<std::string> include_dirs;
  std::string includes_hash;  // One line, "<hash> <path>", for each file of the user's that the compiler may read.
  std::vector<std::pair<std::string, std::string>> defines;
  std::string preamble;                 // Declarations that follow the defines.
  std::vector<std::string> options;     // As nvcc spells them. A back end translates or drops what is not its own.
  std::vector<std::string> kernels;     // "scale", "scale<float, 4>".
  std::vector<std::string> symbols;     // __constant__ or __device__ variables that the host writes.
  std::vector<std::string> parameters;  // The defines that are being tuned. The source may not redefine these.
  std::string folder;                   // Where relative paths in the options start. Empty for the working folder.
  std::vector<SourceEdit> edits;        // A Compiler is given the result of with_edits_applied(), which has none.
  // What the compiler that will build it defines by itself, as "-DNAME=VALUE" and "-UNAME". Only libclang is told
  // these.
  std::vector<std::string> compiler_macros;
  // Values that reach the kernel as template arguments, where there was no libclang to tell whether the source also
  // needs them as macros. They become defines if it does not compile without them.
  std::vector<std::pair<std::string, std::string>> withheld_defines;
};

struct ParameterInfo {
  enum class Kind : std::uint8_t { unknown, pointer, integer, floating, aggregate };

  std::size_t size = 0;  // 0 where unknown.
  Kind kind = Kind::unknown;
  std::optional<ElementType> pointee;  // For a pointer to a plain number, where the back end knows.
};

struct KernelInfo {
  std::string name;     // As in Program::kernels.
  std::string lowered;  // As in the image.
  int registers = 0;
  int scalar_registers = 0;
  std::int64_t spill_bytes = 0;
  std::int64_t stack_bytes = 0;
  std::int64_t shared_bytes = 0;  // Static.
  std::int64_t max_threads = 0;   // From launch bounds or registers; 0 where there is no such limit.
  std::optional<std::vector<ParameterInfo>> parameters;  // Where only the compiler can tell.
};

struct Binary {
  std::string image;
  std::vector<KernelInfo> kernels;
  std::vector<std::pair<std::string, std::string>> symbols;  // Name and lowered name.
};

struct CompileResult {
  Status status = Status::ok;  // compile_error, too_large, or (from the pool) timeout.
  std::string log;
  Binary binary;
  // The files on disk that were read, other than the compiler's own. Absent where the compiler cannot list them.
  std::optional<std::vector<std::string>> files_read;
};

enum class Listing : std::uint8_t { ptx, assembly };

// Made for one target by a Backend. It may crash or hang, so the tuner calls it only in workers.
class Compiler {
 public:
  virtual ~Compiler() = default;

  // "nvrtc 13.0": its kind, a space, then whatever else could change the code.
  virtual std::string identity() const = 0;
  // The image must not depend on the time, on temporary paths, or on macros that the source does not use.
  virtual CompileResult compile(const Program& program) = 0;
  // Throws JobError where this compiler has no such listing or the program does not build.
  virtual std::string listing(const Program& program, Listing kind) = 0;
};

}  // namespace warpfit
