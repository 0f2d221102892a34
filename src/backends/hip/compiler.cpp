#include "backends/hip/compiler.hpp"

#include <fmt/core.h>
#include <hip/hiprtc.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "backends/gpu/environment_flags.hpp"
#include "backends/gpu/rtc_program.hpp"
#include "backends/hip/architectures.hpp"
#include "backends/hip/code_object.hpp"
#include "backends/hip/toolkit.hpp"
#include "core/text.hpp"
#include "device/backend.hpp"
#include "source/prelude.hpp"
#include "system/files.hpp"
#include "system/process.hpp"
#include "system/shared_library.hpp"

namespace warpfit::hip {
namespace {

struct Hiprtc {
  using Handle = hiprtcProgram;
  static constexpr hiprtcResult success = HIPRTC_SUCCESS;
  static constexpr const char* source_name = "variant.cu";

  // Early releases of ROCm 5 have it only inside the runtime, and ROCm 7 only outside.
  Hiprtc() : library(library_candidates({"libhiprtc", "libamdhip64"})) {
    library.bind(create, "hiprtcCreateProgram");
    library.bind(destroy, "hiprtcDestroyProgram");
    library.bind(compile, "hiprtcCompileProgram");
    library.bind(log_size, "hiprtcGetProgramLogSize");
    library.bind(log, "hiprtcGetProgramLog");
    library.bind(error_string, "hiprtcGetErrorString");
    library.bind(code_size, "hiprtcGetCodeSize");
    library.bind(code, "hiprtcGetCode");
  }

  SharedLibrary library;
  decltype(&hiprtcCreateProgram) create = nullptr;
  decltype(&hiprtcDestroyProgram) destroy = nullptr;
  decltype(&hiprtcCompileProgram) compile = nullptr;
  decltype(&hiprtcGetProgramLogSize) log_size = nullptr;
  decltype(&hiprtcGetProgramLog) log = nullptr;
  decltype(&hiprtcGetErrorString) error_string = nullptr;
  decltype(&hiprtcGetCodeSize) code_size = nullptr;
  decltype(&hiprtcGetCode) code = nullptr;
};

Hiprtc open_hiprtc() {
  try {
    return {};
  } catch (const LibraryError& error) {
    throw Unavailable(std::string("there is no usable hiprtc: ") + error.what(),
                      "install ROCm 5, 6 or 7, or set ROCM_PATH to its folder");
  }
}

bool is_older(const std::string& release, std::pair<int, int> than) {
  const std::vector<std::string> parts = split(release, '.');
  if (parts.size() < 2) return false;
  std::pair<int, int> version;
  std::from_chars(parts[0].data(), parts[0].data() + parts[0].size(), version.first);
  std::from_chars(parts[1].data(), parts[1].data() + parts[1].size(), version.second);
  return version < than;
}

std::optional<std::string> find_disassembler() {
  const Toolkit places = rocm_toolkit();
  if (const auto own = places.find("llvm/bin/llvm-objdump")) return own;
  return places.program("llvm-objdump");
}

// What hiprtc and hipcc have in common: clang's options, and what is read from a code object.
class CodeObjectCompiler : public Compiler {
 public:
  CompileResult compile(const Program& program) final {
    CompileResult result = build(program);
    if (result.binary.image.empty()) {
      // There is no error code for a limit, so the wording is all there is.
      const bool over_a_limit = result.log.find(") exceeds limit (") != std::string::npos ||
                                result.log.find("error: ran out of registers") != std::string::npos;
      result.status = over_a_limit ? Status::too_large : Status::compile_error;
      return result;
    }
    Binary& binary = result.binary;
    gpu::name_entries(program, targets_of(binary.image, gpu::address_variables(program)), binary);
    const std::vector<KernelInfo> described = kernels_in(binary.image);
    for (KernelInfo& kernel : binary.kernels) {
      const auto found = std::ranges::find(described, kernel.lowered, &KernelInfo::lowered);
      if (found == described.end()) return gpu::not_a_kernel(kernel.name);
      const std::string name = kernel.name;
      kernel = *found;
      kernel.name = name;
    }
    for (const auto& [name, lowered] : binary.symbols) {
      if (exports(binary.image, lowered)) continue;
      return {Status::compile_error,
              fmt::format("error: HIP cannot write {}, which is static or in an unnamed namespace", name)};
    }
    return result;
  }

  std::string listing(const Program& program, Listing kind) final {
    if (kind == Listing::ptx) throw JobError("PTX is NVIDIA's; for " + arch_ + ", ask for the assembly");
    const auto disassembler = find_disassembler();
    if (!disassembler)
      throw JobError("AMD's machine code is listed by llvm-objdump, which is not on PATH or in ROCm; install llvm");
    const CompileResult result = compile(program);
    if (result.status != Status::ok) throw JobError("the variant does not build:\n" + result.log);
    const TemporaryFolder folder;
    write_file_atomically(folder / "variant.hsaco", result.binary.image);
    const ProcessResult listed = run_process(
        {*disassembler, "--disassemble", "--demangle", "--mcpu=" + arch_, "variant.hsaco"}, {.folder = folder.path()});
    if (!listed.ok()) throw JobError(fmt::format("{} cannot list code for {}: {}", *disassembler, arch_, listed.err));
    return listed.out;
  }

 protected:
  explicit CodeObjectCompiler(const DeviceInfo& target) : arch_(target.identity.arch), lanes_(target.warp_size) {}

  const std::string& arch() const { return arch_; }

  void require_architecture(const std::string& name, const std::string& release) const {
    const Architecture* known = find_architecture(arch_);
    if (!known || !is_older(release, known->first_rocm)) return;
    throw Unavailable(
        fmt::format("{} {} cannot compile for {}", name, release, arch_),
        fmt::format("set ROCM_PATH to ROCm {}.{} or later", known->first_rocm.first, known->first_rocm.second));
  }

  // hiprtc's own lookup of lowered names fails in ROCm 5 unless a name is spelt as the demangler spells it.
  static gpu::Sources sources_with_addresses(const Program& program, gpu::Dialect dialect) {
    gpu::Sources sources = gpu::sources_for(program, dialect);
    sources.text += gpu::address_table(program);
    return sources;
  }

  // nvcc's options are translated where clang has a counterpart, and otherwise dropped.
  std::vector<std::string> options_for(const Program& program) const {
    const CompilerOptions given = CompilerOptions::of(program);
    std::vector<std::string> options = gpu::common_arguments(program, given);
    // With a compilation unit's id in it, no two images would be alike.
    options.insert(options.end(), {"--offload-arch=" + arch_, "-O3", "-fuse-cuid=none",
                                   fmt::format("-DWARPFIT_WARP_SIZE={}", lanes_)});
    // nvcc's fast math still knows NaN and infinity.
    if (given.fast_math || given.clang_fast_math)
      options.insert(options.end(), {"-ffast-math", "-fno-finite-math-only"});
    if (given.fused_multiply_add == false) options.emplace_back("-ffp-contract=off");
    if (given.flush_to_zero == true) options.emplace_back("-fgpu-flush-denormals-to-zero");
    if (given.precise_division == false) options.emplace_back("-fno-hip-fp32-correctly-rounded-divide-sqrt");
    if (given.line_info) options.emplace_back("-gline-tables-only");
    options.insert(options.end(), given.clang.begin(), given.clang.end());
    return options;
  }

 private:
  // The log, and the image unless the build failed.
  virtual CompileResult build(const Program& program) = 0;

  std::string arch_;
  int lanes_;
};

class HiprtcCompiler final : public CodeObjectCompiler {
 public:
  explicit HiprtcCompiler(const DeviceInfo& target)
      : CodeObjectCompiler(target),
        hiprtc_(open_hiprtc()),
        release_(release_of(hiprtc_.library.find("hiprtcCompileProgram"))) {
    require_architecture("hiprtc", release_);
  }

  std::string identity() const override { return "hiprtc " + release_; }

 private:
  CompileResult build(const Program& program) override {
    gpu::RtcProgram unit(hiprtc_, sources_with_addresses(program, gpu::Dialect::hiprtc));
    CompileResult result;
    if (unit.compile(options_for(program), result.log))
      result.binary.image = unit.bytes(hiprtc_.code_size, hiprtc_.code);
    return result;
  }

  Hiprtc hiprtc_;
  std::string release_;
};

class HipccCompiler final : public CodeObjectCompiler {
 public:
  explicit HipccCompiler(const DeviceInfo& target) : CodeObjectCompiler(target) {
    const auto found = rocm_toolkit().program("hipcc");
    if (!found) throw Unavailable("hipcc was not found", "put ROCm's bin folder on PATH, or set ROCM_PATH");
    hipcc_ = std::filesystem::absolute(*found);
    constexpr std::string_view label = "HIP version: ";
    // Given an architecture, hipcc does not go looking for a GPU.
    const ProcessResult banner = run({"--version", "--offload-arch=" + target.identity.arch}, TemporaryFolder());
    const std::size_t at = banner.out.find(label);
    if (at == std::string::npos) throw Unavailable(hipcc_ + " does not work: " + banner.err, "install ROCm again");
    release_ = split(banner.out.substr(at + label.size()), '\n').front();
    require_architecture("hipcc", release_);
  }

  std::string identity() const override {
    return "hipcc " + release_ + gpu::environment_flags({"HIPCC_COMPILE_FLAGS_APPEND"});
  }

 private:
  CompileResult build(const Program& program) override {
    const TemporaryFolder folder;
    const gpu::Sources sources = sources_with_addresses(program, gpu::Dialect::hipcc);
    write_file_atomically(folder / "variant.hip", sources.text);
    write_headers(sources.headers, folder.path());
    // hipcc hands its arguments to a shell. In a file they reach clang as they are.
    std::string arguments = "-I.\n";
    for (const std::string& option : options_for(program)) {
      for (const char c : option)
        arguments += c == '\\' || c == '"' || c == '\'' || c == ' ' ? std::string{'\\', c} : std::string{c};
      arguments += '\n';
    }
    write_file_atomically(folder / "options", arguments);
    const ProcessResult built =
        run({"--offload-arch=" + arch(), "@options", "--cuda-device-only", "--no-gpu-bundle-output", "-MMD", "-MF",
             "variant.d", "-c", "variant.hip", "-o", "variant.hsaco"},
            folder);
    CompileResult result{.log = built.out + built.err};
    if (!built.ok()) return result;
    result.binary.image = read_file(folder / "variant.hsaco");
    result.files_read = files_in_make_rule(read_file(folder / "variant.d"), folder.path());
    return result;
  }

  // Where nvcc is installed too, hipcc would otherwise compile for NVIDIA.
  ProcessResult run(std::vector<std::string> arguments, const TemporaryFolder& folder) const {
    arguments.insert(arguments.begin(), hipcc_);
    return run_process(arguments,
                       {.folder = folder.path(),
                        .environment = {{"HIP_PLATFORM", "amd"}, {"TMPDIR", folder.path()}, {"LC_ALL", "C"}}});
  }

  std::string hipcc_;
  std::string release_;
};

}  // namespace

std::unique_ptr<Compiler> make_compiler(const DeviceInfo& target) { return std::make_unique<HiprtcCompiler>(target); }

std::unique_ptr<Compiler> make_hipcc_compiler(const DeviceInfo& target) {
  return std::make_unique<HipccCompiler>(target);
}

}  // namespace warpfit::hip
