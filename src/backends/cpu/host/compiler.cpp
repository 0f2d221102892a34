#include "backends/cpu/host/compiler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "backends/cpu/host/block_runner.hpp"
#include "backends/cpu/host/elf_file.hpp"
#include "backends/cpu/host/launch_bounds.hpp"
#include "backends/cpu/host/sanitizer.hpp"
#include "core/embedded.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "device/backend.hpp"
#include "device/compiler_options.hpp"
#include "device/toolkit.hpp"
#include "source/prelude.hpp"
#include "system/files.hpp"
#include "system/hash.hpp"
#include "system/process.hpp"

namespace warpfit {

std::span<const EmbeddedFile> cpu_kernel_headers();
std::span<const EmbeddedFile> cpu_dialect_headers();

namespace cpu {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// Headers whose names every program has already.
constexpr std::array empty_headers = {"cuda.h",
                                      "cuda_runtime.h",
                                      "cuda_runtime_api.h",
                                      "vector_types.h",
                                      "assert.h",
                                      "device_launch_parameters.h",
                                      "vector_functions.h",
                                      "cassert",
                                      "hip/hip_runtime.h",
                                      "hip/hip_vector_types.h"};

void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

Words joined(Words words, const Words& more) {
  append(words, more);
  return words;
}

std::vector<SourceFile> toolkit() {
  std::vector<SourceFile> headers = {{"math_constants.h", "#include <warpfit_math_constants.h>\n"},
                                     {"hip/hip_fp16.h", "#include <cuda_fp16.h>\n"},
                                     {"hip/hip_cooperative_groups.h", "#include <cooperative_groups.h>\n"}};
  for (const char* name : empty_headers) headers.push_back({name, ""});
  for (const auto files : {cpu_kernel_headers(), cpu_dialect_headers()}) {
    for (const auto& [name, text] : files) headers.push_back({std::string(name), std::string(text)});
  }
  return headers;
}

std::string required_host_compiler() {
  if (const auto path = find_host_compiler()) return *path;
  const auto chosen = environment_variable("WARPFIT_CXX");
  throw Unavailable(chosen ? fmt::format("WARPFIT_CXX names '{}', which is not a program", *chosen)
                           : "the cpu device needs a C++ compiler, and there is none on PATH",
                    "install g++, or name a compiler in WARPFIT_CXX");
}

// "gcc 12.2.0" or "clang 19.1.7".
std::string version_of(const std::string& compiler) {
  const TemporaryFolder folder;
  write_file_atomically(folder / "version.c",
                        "#ifdef __clang__\nclang __clang_major__ __clang_minor__ __clang_patchlevel__\n"
                        "#else\ngcc __GNUC__ __GNUC_MINOR__ __GNUC_PATCHLEVEL__\n#endif\n");
  const ProcessResult result = run_process({compiler, "-E", "-P", "-xc++", folder / "version.c"});
  const Words words = split(trim(result.out), ' ');
  if (!result.ok() || words.size() != 4) {
    throw Unavailable(fmt::format("{} does not work as a C++ compiler: {}", compiler, trim(result.err)),
                      "name g++ or clang++ in WARPFIT_CXX");
  }
  return fmt::format("{} {}.{}.{}", words[0], words[1], words[2], words[3]);
}

// Not -march=native: a compile cache may be shared by hosts, so the identity must say what an image needs.
Words instruction_set() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return {"-mavx2", "-mfma"};
#endif
  return {};
}

// Of nvcc's options, those that mean something to a host compiler.
Words host_arguments(const CompilerOptions& options) {
  Words words;
  for (const CompilerOptions::Macro& macro : options.macros) words.push_back(macro.option());
  if (options.standard == "c++20") words.emplace_back("-std=c++20");
  if (options.fused_multiply_add == false) words.emplace_back("-ffp-contract=off");
  return words;
}

std::string lowered_kernel(std::size_t index) { return fmt::format("warpfit_kernel_{}", index); }
std::string lowered_symbol(std::size_t index) { return fmt::format("warpfit_symbol_{}", index); }

// The code generated for a name claims to come from a file called this, the name and a semicolon.
constexpr std::string_view name_mark = "entry point for ";

// It follows the source, so it uses no name that a parameter could have.
std::string entry_points(const Program& program) {
  std::string text =
      "\n#ifdef WARPFIT_ALLOW_EARLY_EXIT\n#define WARPFIT_EXITS true\n#else\n#define WARPFIT_EXITS false\n#endif\n";
  for (std::size_t i = 0; i < program.kernels.size(); ++i) {
    text += fmt::format(
        "#line 1 \"{2}{1};\"\n"
        "static constexpr auto {0}_address = &{1};\n"
        "WARPFIT_EXPORT void {0}(warpfit_cpu_block* warpfit_self) {{ warpfit_cpu_enter<{0}_address>(warpfit_self); }}\n"
        "WARPFIT_EXPORT const auto {0}_signature = warpfit_cpu_signature({0}_address, WARPFIT_EXITS);\n",
        lowered_kernel(i), program.kernels[i], name_mark);
  }
  for (std::size_t i = 0; i < program.symbols.size(); ++i) {
    text += fmt::format("#line 1 \"{2}{1};\"\nWARPFIT_EXPORT const auto {0} = warpfit_cpu_variable({1});\n",
                        lowered_symbol(i), program.symbols[i], name_mark);
  }
  return text;
}

// Finding the bounds takes one more run of the preprocessor, which most programs can do without.
bool may_have_launch_bounds(const Program& program) {
  const auto has_them = [](const SourceFile& file) { return mentions(file.text, "__launch_bounds__"); };
  return has_them(program.source) || std::ranges::any_of(program.headers, has_them) ||
         program.source.text.find("#include \"") != std::string::npos;
}

// After a name that the source lacks, the other errors are about generated code and would only mislead.
std::string readable(const std::string& log, const Program& program) {
  const std::size_t error = log.find(": error: ");
  const std::size_t line = log.rfind('\n', error) + 1;
  if (error == std::string::npos || log.compare(line, name_mark.size(), name_mark) != 0) return log;
  const std::size_t name = line + name_mark.size();
  const std::size_t reason = error + std::string_view(": error: ").size();
  return fmt::format("{}: error: cannot use '{}': {}\n", program.source.name,
                     log.substr(name, log.find(';', name) - name), log.substr(reason, log.find('\n', reason) - reason));
}

class HostCompiler final : public Compiler {
 public:
  HostCompiler(int lanes, bool sanitize)
      : program_(required_host_compiler()), version_(version_of(program_)), lanes_(lanes), sanitize_(sanitize) {
    if (sanitize && !version_.starts_with("gcc"))
      throw Unavailable("sanitizing needs g++, and the host compiler is " + version_, "name g++ in WARPFIT_CXX");
  }

  std::string identity() const override {
    Hasher rest;
    for (const SourceFile& header : toolkit()) rest.add(header.text);
    for (const std::string& flag : flags()) rest.add(flag);
    return fmt::format("{} ({} lanes, {})", version_, lanes_, rest.hex().substr(0, 8));
  }

  CompileResult compile(const Program& program) override {
    const TemporaryFolder folder;
    const ProcessResult compiled = translate_unit(program, folder, {"-c", "-o", "unit.o"});
    if (!compiled.ok()) {
      const bool too_large = compiled.err.find("[-Werror=frame-larger-than") != std::string::npos;
      return {too_large ? Status::too_large : Status::compile_error, readable(compiled.err, program)};
    }
    ElfFile object(read_file(folder / "unit.o"));
    CompileResult result{Status::ok, compiled.err, describe(program, object),
                         files_in_make_rule(read_file(folder / "unit.d"), folder.path())};
    for (const KernelInfo& kernel : result.binary.kernels) {
      if (kernel.shared_bytes <= std::int64_t{warpfit_cpu::max_static_shared_bytes}) continue;
      return {Status::too_large, fmt::format("{} uses {} bytes of static shared memory; the limit is {}", kernel.name,
                                             kernel.shared_bytes, warpfit_cpu::max_static_shared_bytes)};
    }
    object.bind_dynamic_shared();
    if (sanitize_) object.space_out_shared(shared_gap_bytes);
    write_file_atomically(folder / "unit.o", object.bytes());
    Words link = {"-shared", "-Wl,-z,defs,--gc-sections", "unit.o", "-o", "image.so"};
    if (!sanitize_) link.emplace_back("-s");
    // The C++ library makes linking slower and few kernels need it, so it is the second try.
    ProcessResult linked = run(folder, joined(link, {"-nostdlib", "-lm", "-lc", "-lgcc"}));
    if (!linked.ok()) linked = run(folder, link);
    if (!linked.ok()) return {Status::compile_error, linked.err};
    result.binary.image = read_file(folder / "image.so");
    return result;
  }

  std::string listing(const Program& program, Listing kind) override {
    if (kind == Listing::ptx) throw JobError("the cpu device has no PTX; ask for asm");
    const TemporaryFolder folder;
    const ProcessResult result = translate_unit(program, folder, {"-S", "-o", "-"});
    if (!result.ok()) throw JobError(result.err);
    return result.out;
  }

 private:
  Words flags() const {
    Words words = {"-std=c++17",
                   "-O2",
                   "-pipe",
                   "-fPIC",
                   "-fvisibility=hidden",
                   "-ftls-model=local-dynamic",
                   "-ffunction-sections",
                   "-fdata-sections",
                   "-fno-strict-aliasing",
                   "-fno-exceptions",
                   "-fno-rtti",
                   "-fno-threadsafe-statics",
                   "-fno-asynchronous-unwind-tables",
                   "-fno-math-errno",
                   "-fno-trapping-math",
                   "-ffp-contract=fast",
                   "-fsanitize=alignment",
                   "-fno-sanitize-recover=alignment",
                   "-U_FORTIFY_SOURCE",
                   "-Wno-attributes",
                   "-Wno-narrowing",
                   "-Wno-psabi",
                   "-DWARPFIT_CPU=1",
                   fmt::format("-DWARPFIT_WARP_SIZE={}", lanes_)};
    append(words, instruction_set());
    if (sanitize_) {
      append(words, {"-g", "-DWARPFIT_SANITIZE", "-fsanitize=kernel-address",
                     "--param=asan-instrumentation-with-call-threshold=0", "-fno-aggressive-loop-optimizations",
                     "-fno-tree-loop-distribute-patterns", "-fno-tree-vectorize"});
    }
    if (version_.starts_with("gcc")) {
      append(words, {"-fwhole-program", "-fno-extern-tls-init", "-fno-gnu-unique", "-fmax-errors=5",
                     fmt::format("-Werror=frame-larger-than={}", BlockRunner::stack_bytes * 3 / 4)});
#ifdef __x86_64__
      // The older dialect finds shared memory by a call that stays inside loops and spills their registers.
      words.emplace_back("-mtls-dialect=gnu2");
#endif
    }
    return words;
  }

  ProcessResult run(const TemporaryFolder& folder, Words arguments) const {
    arguments.insert(arguments.begin(), program_);
    return run_process(arguments, {folder.path(), {{"TMPDIR", folder.path()}, {"LC_ALL", "C"}}});
  }

  // Every path that the compiler sees is relative to `folder` or is the user's, so none of it reaches the image.
  ProcessResult translate_unit(const Program& program, const TemporaryFolder& folder, const Words& output) const {
    write_headers(toolkit(), folder / "toolkit");
    write_headers(program.headers, folder / "include");
    write_file_atomically(folder / "unit.cpp",
                          "#include <warpfit_cpu/cuda.h>\n" + full_text(program) + entry_points(program));

    Words arguments = flags();
    append(arguments, {"-Itoolkit", "-Iinclude"});
    for (const std::string& path : include_folders(program)) arguments.push_back("-I" + path);
    append(arguments, host_arguments(CompilerOptions::of(program)));
    arguments.push_back("-fdebug-prefix-map=" + fs::canonical(folder.path()).string() + "=.");
    const Words source = {"-MMD", "-MF", "unit.d", "unit.cpp"};
    if (!may_have_launch_bounds(program)) return run(folder, joined(joined(arguments, output), source));
    ProcessResult preprocessed = run(folder, joined(joined(arguments, {"-DWARPFIT_FIND_BOUNDS", "-E"}), source));
    if (!preprocessed.ok()) return preprocessed;
    write_file_atomically(folder / "unit.ii", with_bounds_as_labels(preprocessed.out));
    return run(folder, joined(joined(arguments, output), {"unit.ii"}));
  }

  static Binary describe(const Program& program, ElfFile& object) {
    Binary binary;
    for (std::size_t i = 0; i < program.kernels.size(); ++i) {
      binary.kernels.push_back({.name = program.kernels[i],
                                .lowered = lowered_kernel(i),
                                .shared_bytes = object.shared_bytes_used_by(lowered_kernel(i)),
                                .max_threads = object.max_threads_of(lowered_kernel(i))});
    }
    for (std::size_t i = 0; i < program.symbols.size(); ++i) {
      binary.symbols.emplace_back(program.symbols[i], lowered_symbol(i));
    }
    return binary;
  }

  std::string program_;
  std::string version_;
  int lanes_;
  bool sanitize_;
};

}  // namespace

std::unique_ptr<Compiler> make_compiler(int lanes, bool sanitize) {
  return std::make_unique<HostCompiler>(lanes, sanitize);
}

}  // namespace cpu
}  // namespace warpfit
