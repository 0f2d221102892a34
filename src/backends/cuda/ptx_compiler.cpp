#include "backends/cuda/ptx_compiler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "backends/cuda/architectures.hpp"
#include "core/demangle.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "device/toolkit.hpp"
#include "source/ptx/kernel.hpp"
#include "source/ptx/pruning.hpp"
#include "system/files.hpp"
#include "system/process.hpp"

namespace warpfit::cuda {
namespace {

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

std::int64_t leading_number(std::string_view text) {
  std::int64_t number = 0;
  text = trim(text);
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// The 32 of "Used 32 registers"; 0 if the line has no such figure.
std::int64_t number_before(std::string_view line, std::string_view unit) {
  const std::size_t end = line.find(unit);
  if (end == std::string_view::npos) return 0;
  const std::string_view head = line.substr(0, end);
  return leading_number(head.substr(head.rfind(' ') + 1));
}

// ptxas reports on an entry function and then on the functions that it calls.
void read_resources(const std::vector<std::string>& log, KernelInfo& kernel) {
  bool inside = false;
  for (const std::string& line : log) {
    if (contains(line, "Compiling entry function")) inside = contains(line, "'" + kernel.lowered + "'");
    if (!inside) continue;
    kernel.spill_bytes += number_before(line, " bytes spill stores");
    kernel.stack_bytes = std::max({kernel.stack_bytes, number_before(line, " bytes stack frame"),
                                   number_before(line, " bytes cumulative stack size")});
    if (!contains(line, ": Used ")) continue;
    kernel.registers = static_cast<int>(number_before(line, " registers"));
    kernel.shared_bytes = number_before(line, " bytes smem");
  }
}

// PTX often writes a pointer as a plain .u64, and newer compilers write any scalar as .b32 or .b64, so those kinds stay
// unknown.
ParameterInfo::Kind kind_of_parameter(const ptx_text::Declaration& parameter) {
  using enum ParameterInfo::Kind;
  if (parameter.is_array) return aggregate;
  if (parameter.is_pointer) return pointer;
  if (parameter.type.is_float()) return floating;
  const bool is_open = parameter.type.kind == ptx_text::Type::Kind::bits || parameter.bytes == sizeof(std::uint64_t);
  return is_open ? unknown : integer;
}

// Returns false if the PTX has no such kernel.
bool read_declaration(const std::vector<ptx_text::Item>& items, KernelInfo& kernel) {
  const auto entry = std::ranges::find_if(items, [&kernel](const ptx_text::Item& item) {
    return item.kind == ptx_text::Item::Kind::kernel && item.has_body && item.name == kernel.lowered;
  });
  if (entry == items.end()) return false;
  const ptx_text::Kernel code(*entry);
  kernel.parameters.emplace();
  for (const ptx_text::Declaration& parameter : code.parameters)
    kernel.parameters->push_back({parameter.bytes, kind_of_parameter(parameter)});
  kernel.max_threads = code.max_threads();
  return true;
}

std::string without_report(const std::vector<std::string>& log) {
  std::string diagnostics;
  for (const std::string& line : log) {
    if (trim(line).starts_with("ptxas info") || contains(line, " bytes stack frame, ")) continue;
    diagnostics += line + "\n";
  }
  return std::string(trim(diagnostics));
}

// The compilers have no error code for a limit, so their wording is all there is.
bool is_over_a_limit(const std::vector<std::string>& log) {
  return std::ranges::any_of(log, [](const std::string& line) {
    if (contains(line, "Error: Formal parameter space overflowed")) return true;
    return trim(line).starts_with("ptxas") &&
           (contains(line, "uses too much") || contains(line, "Insufficient registers") ||
            contains(line, "Register allocation failed"));
  });
}

CompileResult undefined_function(const Program& program, const std::string& lowered) {
  return {Status::compile_error,
          fmt::format("{}: error: undefined symbol {}. A variant is one translation unit, so #include the file that "
                      "defines it, or name that file after -include in `options`",
                      program.source.name, demangled(lowered))};
}

}  // namespace

std::vector<std::string> PtxCompiler::options_for(const Program& program, gpu::Dialect dialect) const {
  const CompilerOptions given = CompilerOptions::of(program);
  std::vector<std::string> options = gpu::common_arguments(program, given);
  options.insert(options.end(), {"--ptxas-options=-v", "-DWARPFIT_WARP_SIZE=32"});
  if (given.fast_math) options.emplace_back("-use_fast_math");
  if (given.line_info) options.emplace_back("-lineinfo");
  for (const auto& [name, setting] : {std::pair{"-fmad=", given.fused_multiply_add},
                                      {"-ftz=", given.flush_to_zero},
                                      {"-prec-div=", given.precise_division}}) {
    if (setting) options.push_back(std::string(name) + (*setting ? "true" : "false"));
  }
  options.insert(options.end(), given.nvidia.begin(), given.nvidia.end());
  if (dialect == gpu::Dialect::nvcc) options.insert(options.end(), given.nvcc.begin(), given.nvcc.end());

  // The device decides the architecture, but its own special instructions (sm_90a) may be asked for.
  const std::string asked = program.language == Language::ptx ? program.source.text : join(given.architectures, " ");
  std::string arch = arch_;
  for (const char* variant : {"a", "f"}) {
    if (mentions(asked, arch_ + variant)) arch = arch_ + variant;
  }
  options.push_back("-arch=" + arch);
  return options;
}

CompileResult PtxCompiler::compile(const Program& program) {
  Build built = build(program);
  const std::vector<std::string> log = split(built.log, '\n');
  CompileResult result{.log = without_report(log), .files_read = std::move(built.files_read)};
  if (!makes_cubins()) {
    ptx_text::PrunedPtx pruned = ptx_text::pruned_to(built.ptx, built.lowered);
    if (!pruned.undefined.empty()) return undefined_function(program, pruned.undefined.front());
    built.ptx = std::move(pruned.text);
  }
  const std::string& image = makes_cubins() ? built.cubin : built.ptx;
  if (image.empty()) {
    constexpr std::string_view unresolved = "Unresolved extern function '";
    if (const std::size_t at = built.log.find(unresolved); at != std::string::npos)
      return undefined_function(program, split(built.log.substr(at + unresolved.size()), '\'').front());
    result.status = is_over_a_limit(log) ? Status::too_large : Status::compile_error;
    return result;
  }
  gpu::name_entries(program, built.lowered, result.binary);
  const std::vector<ptx_text::Item> items = ptx_text::items_of(built.ptx);
  for (KernelInfo& kernel : result.binary.kernels) {
    if (!read_declaration(items, kernel)) return gpu::not_a_kernel(kernel.name);
    read_resources(log, kernel);
    const std::int64_t by_registers = most_threads_with(kernel.registers);
    if (by_registers > 0 && (kernel.max_threads == 0 || by_registers < kernel.max_threads))
      kernel.max_threads = by_registers;
  }
  result.binary.image = image;
  return result;
}

std::string PtxCompiler::listing(const Program& program, Listing kind) {
  const Build built = build(program);
  if ((makes_cubins() ? built.cubin : built.ptx).empty())
    throw JobError("the variant does not build:\n" + without_report(split(built.log, '\n')));
  if (kind == Listing::ptx) return built.ptx;
  if (!makes_cubins()) throw JobError("this device runs PTX and has no machine code; ask for the PTX");

  const auto disassembler = cuda_toolkit().program("nvdisasm");
  if (!disassembler) {
    throw JobError(
        "NVIDIA's machine code is listed by nvdisasm, which is not on PATH or in the CUDA toolkit; install "
        "cuda-nvdisasm, or ask for the PTX");
  }
  const TemporaryFolder folder;
  write_file_atomically(folder / "variant.cubin", built.cubin);
  const ProcessResult listed = run_process({*disassembler, "--print-code", folder / "variant.cubin"});
  if (!listed.ok()) throw JobError("nvdisasm failed: " + listed.err);
  return listed.out;
}

std::string release_in(std::string_view banner) {
  const std::size_t start = banner.find(", V");
  if (start == std::string_view::npos) return "";
  const std::string_view rest = banner.substr(start + 3);
  return std::string(rest.substr(0, rest.find_first_not_of("0123456789.")));
}

}  // namespace warpfit::cuda
