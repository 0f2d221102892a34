// A problem as its file declares it: data only. Problem files and T1 files both become one of these.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/element_type.hpp"
#include "core/parameter.hpp"

namespace warpfit {

enum class Language : std::uint8_t { cuda, opencl, ptx };  // HIP C++ is `cuda`.

struct SourceFile {
  std::string name;
  std::string text;

  // A user's file is named by its absolute path. A built-in's is embedded, and reads nothing from disk.
  bool is_built_in() const { return !name.starts_with('/'); }
};

struct NamedExpression {
  std::string name;
  Expression expression;
};

// Uniform in [low, high) from a seed. Without bounds: [-1, 1) for floats and [0, 100) for integers.
struct RandomFill {
  std::optional<Expression> low;  // In sizes.
  std::optional<Expression> high;
  std::optional<std::uint64_t> seed;
};
// A .npy file, or raw little-endian elements.
struct FileFill {
  std::string path;
  std::string pattern;  // If not empty, `path` is a folder, and this names the file, with {NAME} for a size's value.
};
// An Expression may use the element's index, `i`.
using Fill = std::variant<RandomFill, Expression, FileFill>;

enum class Role : std::uint8_t { input, output, inout, scratch };

// The fill of one field of a buffer's struct, and of the fields inside it.
struct FieldFill {
  std::string field;
  Fill fill;
};

// An array inside a buffer of bytes. It runs from byte `at` to the next part.
struct PartSpec {
  Expression at;
  std::string type;
};

// How the partial results of a reduction, one for each block, become the value that variants are compared by.
enum class Combine : std::uint8_t { none, sum, min, max };

// What a buffer gives here takes the place of the problem's Tolerance.
struct BufferTolerance {
  std::optional<double> rtol;
  std::optional<double> atol;
};

struct BufferSpec {
  std::string name;
  std::string type;                 // An element type, a type of the source's, or the name of a size that holds one.
  std::optional<Expression> count;  // In sizes alone, but scratch may use parameters. Optional with a file.
  Role role = Role::input;
  std::optional<Fill> fill;
  std::optional<Fill> expected;  // Takes the place of the reference for this buffer.
  std::string symbol;            // A __constant__ or __device__ variable that starts with this content.
  Place place;
  std::vector<PartSpec> parts;
  std::vector<FieldFill> field_fills;  // They take the place of `fill` for their fields.
  bool unordered = false;              // Its elements may come out in any order.
  BufferTolerance tolerance;
  Combine combine = Combine::none;
  bool perturb = true;  // False where kernels rely on a property of its values, such as zero padding.
};

struct ArgumentSpec {
  enum class Kind : std::uint8_t {
    buffer,     // A pointer `value` elements into the buffer.
    scalar,     // `value` as the type `name`.
    structure,  // `members`, in order or by their `field`.
    local,      // OpenCL's __local pointer argument, to `value` bytes.
    null,       // A null pointer.
    untyped,    // `value` as whatever type the source gives this field.
  };
  Kind kind = Kind::buffer;
  std::string name;  // The buffer; or a scalar's type, given as for a buffer.
  Expression value;
  std::vector<ArgumentSpec> members;
  std::string field;  // For a member of a struct that is given by its fields' names.
};

// A __constant__ or __device__ variable that is set like an argument, and so may point to buffers.
struct VariableSpec {
  std::string name;
  ArgumentSpec value;
  Place place;
};

// for = "<variable> in <values>".
struct LoopSpec {
  std::string variable;
  Expression values;
};

struct LaunchSpec {
  std::string kernel;            // Parameters and defines inside <...> are replaced by their values.
  std::vector<Expression> grid;  // In blocks.
  // If it is zero along x, OpenCL's driver chooses the block, and the grid counts threads.
  std::vector<Expression> block;
  Expression shared;
  std::vector<ArgumentSpec> args;
  Place place;
  std::optional<LoopSpec> loop;  // Neighbouring launches with equal loops share one.
  bool cooperative = false;
};

// A value passes if |got - expected| <= atol + rtol * scale. Without rtol, the element type decides.
struct Tolerance {
  std::optional<double> rtol;
  double atol = 0;
};

enum class MacroStyle : std::uint8_t { plain, kernel_tuner };

// A number among a kernel's arguments: a scalar, or a field of a struct.
struct ArgumentValue {
  std::string name;  // As the source names it: "n", "grid.nx".
  std::size_t argument = 0;
  std::size_t offset = 0;  // Within that argument.
  std::string bytes;
};

// An instruction of a program, as addr2line takes it.
struct CallSite {
  std::string object;  // The path of a program or library.
  std::uint64_t address = 0;
};

// One launch that a program made. It is one size of the captured problem.
struct SeenLaunch {
  Size size;
  // As the injected library identifies the kernel with its build and device, and describes a launch. Both are only
  // compared. A program that builds its kernels for its input's size has another `code` at each size.
  std::string code;
  std::string shape;
  std::string listed_shape;  // As a listing of the program's kernels has it. Empty if no listing chose this launch.
  double share = 0;  // Of the kernel's time in that run, what launches of this shape took. Zero if it is not known.
  std::vector<ArgumentValue> size_arguments;  // Those that are sizes, and did not vary among launches of this shape.
  std::vector<ArgumentValue> constant_arguments;  // Those that were the same at every launch of the kernel in that run.
  std::vector<ArgumentValue> other_integers;      // Those that are not known to be constant, as they were here.
  std::vector<CallSite> callers;                  // From the innermost outward.
  // Every number of the launch as an expression with no names, by keys such as "grid.nx" and "threads 0". When a size
  // is added, the problem's expressions are fitted to these again.
  std::vector<std::pair<std::string, std::string>> values;
};

// A file of the user's that was copied into a captured problem.
struct OriginalFile {
  std::string copy;  // Relative to the problem's folder.
  // Absolute. Its text is in the copy word for word, perhaps with more around it. Empty if the program held the text
  // and no file was found with it.
  std::string path;
  std::string hash;  // Of the content at `path` when it was copied.
};

// Where a captured problem came from, so that a winner can be substituted for those launches and no others.
struct CaptureRecord {
  std::string kernel;     // As the source would write it, with its namespaces and template arguments.
  std::string device;     // Its name.
  std::string structure;  // A hash that is equal for launches that can be sizes of one problem.
  std::vector<std::string> parameter_options;                  // As --parameter gave them.
  std::vector<std::pair<std::string, std::string>> size_keys;  // Each size's name, and its key in SeenLaunch::values.
  std::vector<OriginalFile> files;
  std::string source_root;                // The user's folder that the folder of copies mirrors.
  std::vector<std::string> build_macros;  // The names that the program's build gave with -D.
  std::vector<SeenLaunch> launches;       // The first is the problem's default size.
  std::string code_as_written;            // A hash of the copies, options and defines, as capture wrote them.
  // A hash of each entry of the file as capture wrote it, by which a later capture knows what the user has edited.
  std::vector<std::pair<std::string, std::string>> entries_as_written;
  // A hash of the originals that have been edited since, as found when the problem was read. Empty if there are none.
  std::string later_edits;
};

struct KernelSpec {
  Language language = Language::cuda;
  SourceFile source;                // Named by its absolute path, unless built in.
  std::vector<SourceFile> headers;  // A built-in's includes. Others are read from disk.
  std::vector<std::string> include_dirs;
  std::vector<std::string> options;  // {NAME} is replaced by a parameter's or a size's value.
  std::vector<NamedExpression> defines;
  MacroStyle macro_style = MacroStyle::plain;
  std::vector<BufferSpec> buffers;
  std::vector<LaunchSpec> launches;
  std::vector<LaunchSpec> reference;
  Tolerance tolerance;
  std::vector<VariableSpec> variables;
  std::string compiler;             // As --compiler, which overrides it. Empty if the file names none.
  std::string folder;               // The problem file's, from which relative paths in the options start.
  std::vector<std::string> inputs;  // More files that the compiler reads, by absolute path.
  std::vector<Size> other_sizes;    // A winner must be right at these too.
  std::optional<CaptureRecord> capture;
};

// A built-in whose launches and checks are host code.
struct FamilySpec {
  std::string family;
};

struct OutputPattern {
  std::string name;
  std::string regex;
  Place place;
};

// A whole program. {NAME} in an argument or an environment value is replaced by a parameter's or a size's value.
struct CommandSpec {
  std::string folder;
  std::vector<std::string> build;
  std::vector<std::string> run;
  std::vector<std::string> check;
  std::vector<std::pair<std::string, std::string>> environment;
  std::optional<OutputPattern> time;
  double unit_ms = 1000;
  std::vector<OutputPattern> metrics;
  std::vector<std::string> inputs;
  Place place;
};

// A configuration to try first. Its expressions may use sizes and `device.*`.
struct StartSpec {
  std::vector<NamedExpression> values;  // Parameters that are left out keep their defaults.
  std::optional<Expression> when;
  Place place;
};

struct Problem {
  std::string name;
  std::string description;
  std::string location;  // An absolute path, or a built-in's name.
  Size size;
  Size cpu_size;  // Overrides `size` where the device is the host's processor.
  SpaceSpec space;
  std::vector<NamedExpression> metrics;  // In sizes, parameters, a workload's counters and `time_ms`.
  // Empty where the file declares a space alone; `unrunnable` then says why it cannot be tuned.
  std::variant<std::monostate, KernelSpec, FamilySpec, CommandSpec> body;
  std::string unrunnable;
  std::vector<std::string> warnings;
  std::vector<StartSpec> starts;
  std::vector<StartSpec> defaults;   // The first that applies takes the place of the parameters' own defaults.
  std::vector<Expression> prefer;    // Constraints for the search alone.
  std::vector<std::string> guesses;  // What a draft still marks FILL IN: "size.n: its value in production".
  std::string unconfirmed_launch;    // Why a draft's launch could not be confirmed. Empty once the user has settled it.
};

}  // namespace warpfit
