#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "backends/cuda/architectures.hpp"
#include "backends/cuda/compilers.hpp"
#include "backends/cuda/ptx_compiler.hpp"
#include "backends/gpu/environment_flags.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "device/backend.hpp"
#include "device/toolkit.hpp"
#include "source/prelude.hpp"
#include "source/preprocessed/unused_code.hpp"
#include "source/ptx/items.hpp"
#include "source/ptx/pruning.hpp"
#include "system/files.hpp"
#include "system/process.hpp"

namespace warpfit::cuda {
namespace {

namespace fs = std::filesystem;

// Of the source with its headers. <iostream> has less, and costs the compiler a few tenths of a second; Thrust has ten
// times as much. Below this, host code is compiled too, and its errors count.
constexpr std::size_t least_bytes_worth_trimming = std::size_t{1} << 20;

// nvcc puts eight digits that change from run to run into the names of what has internal linkage.
void zero_module_hashes(std::string& ptx) {
  constexpr std::size_t digits = 8;
  for (const std::string_view prefix : {"_INTERNAL_", "_GLOBAL__N__"}) {
    for (std::size_t at = ptx.find(prefix); at != std::string::npos; at = ptx.find(prefix, at)) {
      at += prefix.size();
      if (ptx.find_first_not_of("0123456789abcdef", at) == at + digits) ptx.replace(at, digits, digits, '0');
    }
  }
}

// Removes the line ".global .align 8 .u64 <variable> = generic(<name>);" and returns the name. The kernel has been
// emitted by now, so the cubin is the one that the user's own build makes.
std::string take_address(std::string& ptx, const std::string& variable) {
  const std::size_t at = ptx.find(" " + variable + " = ");
  if (at == std::string::npos) return "";
  const std::size_t line = ptx.rfind('\n', at);
  const std::size_t last = ptx.find_first_of(");", at);
  const std::size_t first = ptx.find_last_of("( ", last) + 1;
  std::string name = ptx.substr(first, last - first);
  ptx.erase(line, ptx.find('\n', at) - line);
  return name;
}

class NvccCompiler final : public PtxCompiler {
 public:
  explicit NvccCompiler(const DeviceInfo& target) : PtxCompiler(target.identity.arch) {
    const auto found = cuda_toolkit().program("nvcc");
    if (!found) throw Unavailable("nvcc was not found", "put the CUDA toolkit's bin folder on PATH, or set CUDA_HOME");
    nvcc_ = fs::absolute(*found);
    const ProcessResult banner = run_process({nvcc_, "--version"});
    release_ = release_in(banner.out);
    if (release_.empty()) throw Unavailable(nvcc_ + " does not work: " + banner.err, "install the CUDA toolkit again");
    if (!mentions(run_process({nvcc_, "--list-gpu-code"}).out,
                  fmt::format("sm_{}", capability_of(target.identity.arch)))) {
      throw Unavailable(fmt::format("nvcc {} cannot compile for {}", release_, target.identity.arch),
                        "put the nvcc of another CUDA toolkit first on PATH");
    }
    if (!driver_runs(target, std::stoi(release_))) {
      throw Unavailable(fmt::format("nvcc {} makes code that driver {} cannot load", release_, target.driver),
                        "put an nvcc of the driver's CUDA version first on PATH, or update the driver");
    }
  }

  std::string identity() const override {
    return "nvcc " + release_ + gpu::environment_flags({"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"});
  }

 private:
  Build build(const Program& program) override {
    const TemporaryFolder folder;
    if (program.language == Language::ptx) return assembled(taken_as_it_is(program), program, folder);

    const gpu::Sources sources = gpu::sources_for(program, gpu::Dialect::nvcc);
    write_file_atomically(folder / "variant.cu", sources.text + gpu::address_table(program));
    write_headers(sources.headers, folder.path());
    Build read;
    if (!run(program, {"-Xcompiler=-MMD,-MF,variant.d", "-E", "variant.cu", "-o", "variant.cup"}, folder, read.log))
      return read;
    read.files_read = files_in_make_rule(read_file(folder / "variant.d"), folder.path());

    // What precedes the source is cuda_runtime.h, parts of which the compiler looks for by itself.
    const std::string whole = read_file(folder / "variant.cup");
    const std::size_t start = std::min(whole.rfind("\n# 1 \"variant.cu\""), whole.size());
    if (whole.size() - start >= least_bytes_worth_trimming) {
      Build trimmed = compiled(preprocessed::without_unused_code(whole, start), read, program, folder);
      if (is_complete(trimmed)) return trimmed;
    }
    // Any error is that of the source as it was written.
    return compiled(whole, read, program, folder);
  }

  bool is_complete(const Build& built) const {
    if (makes_cubins()) return !built.cubin.empty();
    return !built.ptx.empty() && ptx_text::pruned_to(built.ptx, built.lowered).undefined.empty();
  }

  static Build taken_as_it_is(const Program& program) {
    using Kind = ptx_text::Item::Kind;
    const std::vector<ptx_text::Item> items = ptx_text::items_of(program.source.text);
    Build built{.ptx = program.source.text, .files_read = std::vector<std::string>()};
    try {
      for (const std::string& name : program.kernels)
        built.lowered.emplace_back(ptx_text::item_named(items, Kind::kernel, name).name);
      for (const std::string& name : program.symbols)
        built.lowered.emplace_back(ptx_text::item_named(items, Kind::variable, name).name);
    } catch (const InputError& error) {
      return {.log = fmt::format("{}: error: {}", program.source.name, error.what())};
    }
    return built;
  }

  // `text` has been through the preprocessor, which is what the extension .cup tells nvcc.
  Build compiled(const std::string& text, Build built, const Program& program, const TemporaryFolder& folder) const {
    write_file_atomically(folder / "variant.cup", text);
    if (!run(program, {"-ptx", "variant.cup", "-o", "variant.ptx"}, folder, built.log)) return built;
    built.ptx = read_file(folder / "variant.ptx");
    zero_module_hashes(built.ptx);
    for (const std::string& variable : gpu::address_variables(program))
      built.lowered.push_back(take_address(built.ptx, variable));
    return assembled(std::move(built), program, folder);
  }

  Build assembled(Build built, const Program& program, const TemporaryFolder& folder) const {
    if (built.ptx.empty() || !makes_cubins()) return built;
    // A module may hold many other kernels.
    built.ptx = ptx_text::pruned_to(built.ptx, built.lowered).text;
    write_file_atomically(folder / "variant.ptx", built.ptx);
    if (run(program, {"-cubin", "variant.ptx", "-o", "variant.cubin"}, folder, built.log))
      built.cubin = read_file(folder / "variant.cubin");
    return built;
  }

  // Returns whether the step succeeded.
  bool run(const Program& program, const std::vector<std::string>& step, const TemporaryFolder& folder,
           std::string& log) const {
    std::vector<std::string> command = options_for(program, gpu::Dialect::nvcc);
    // The last two only allow more, and a build that needs one seldom says so in the problem file.
    command.insert(command.begin(), {nvcc_, "-I.", "--expt-relaxed-constexpr", "--extended-lambda"});
    command.insert(command.end(), step.begin(), step.end());
    const ProcessResult result =
        run_process(command, {.folder = folder.path(), .environment = {{"TMPDIR", folder.path()}, {"LC_ALL", "C"}}});
    log += result.out + result.err;
    return result.ok();
  }

  std::string nvcc_;
  std::string release_;
};

}  // namespace

std::unique_ptr<Compiler> make_nvcc_compiler(const DeviceInfo& target) {
  return std::make_unique<NvccCompiler>(target);
}

}  // namespace warpfit::cuda
