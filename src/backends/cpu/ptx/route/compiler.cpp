#include "backends/cpu/ptx/route/compiler.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "backends/cpu/include/warpfit_cpu/abi.h"
#include "backends/cpu/ptx/kernel.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace warpfit::cpu {
namespace {

// The macro may be defined anywhere in the source, so the compiler is asked. It answers with a variable in the PTX.
constexpr std::string_view early_exit_variable = "warpfit_allows_early_exit";

std::string early_exit_question() {
  return fmt::format("\n#ifdef WARPFIT_ALLOW_EARLY_EXIT\n__device__ int {};\n#endif\n", early_exit_variable);
}

// The name that the user knows a file by. The compiler's temporary files have none.
std::string users_name_for(const std::string& path, const Program& program) {
  const auto is = [&](const SourceFile& file) { return path == file.name || path.ends_with("/" + file.name); };
  if (is(program.source)) return program.source.name;
  for (const SourceFile& header : program.headers) {
    if (is(header)) return header.name;
  }
  std::error_code ignored;
  return std::filesystem::exists(path, ignored) ? std::filesystem::path(path).lexically_normal().string() : "";
}

// Line information brings temporary paths and random names with it, and an image must not depend on those.
std::string with_stable_line_information(const std::string& ptx, const Program& program) {
  std::string stable;
  bool in_section = false;
  for (const std::string& line : split(ptx, '\n')) {
    const std::string_view text = trim(line);
    const std::size_t open = line.find('"');
    if (in_section || text.starts_with(".section")) {
      in_section = !text.ends_with('}');
    } else if (text.starts_with(".file") && open != std::string::npos) {
      const std::string path = line.substr(open + 1, line.rfind('"') - open - 1);
      stable += fmt::format("{}\"{}\"\n", line.substr(0, open), users_name_for(path, program));
    } else {
      stable.append(line).push_back('\n');
    }
  }
  return stable;
}

class EmulatedCompiler final : public Compiler {
 public:
  EmulatedCompiler(std::unique_ptr<Compiler> vendor, bool sanitize) : vendor_(std::move(vendor)), sanitize_(sanitize) {}

  std::string identity() const override {
    return fmt::format("{} (PTX emulator{})", vendor_->identity(), sanitize_ ? ", sanitized" : "");
  }

  CompileResult compile(const Program& program) override {
    Program asked = program;
    asked.options.emplace_back("-lineinfo");
    // PTX from a program cannot answer, and has run on a GPU as it is.
    const bool is_ptx = program.language == Language::ptx;
    if (!is_ptx) asked.source.text += early_exit_question();
    CompileResult result = vendor_->compile(asked);
    if (result.status != Status::ok) return result;
    std::string& image = result.binary.image;
    const bool allows_early_exit = is_ptx || mentions(image, early_exit_variable);
    image = fmt::format("{}{}{}", allows_early_exit ? "" : checks_exits_mark, sanitize_ ? sanitized_mark : "",
                        with_stable_line_information(image, program));
    try {
      check_kernels(result.binary);
    } catch (const ptx::Error& error) {
      result.status = dynamic_cast<const ptx::TooLarge*>(&error) != nullptr ? Status::too_large : Status::compile_error;
      result.log = error.what();
      result.binary = {};
    }
    return result;
  }

  std::string listing(const Program& program, Listing kind) override {
    if (kind != Listing::ptx) throw JobError("with this compiler the cpu device has no machine code; ask for ptx");
    return vendor_->listing(program, kind);
  }

 private:
  // No assembler has seen this PTX, so the limits that it would check are checked here.
  static void check_kernels(Binary& binary) {
    const auto module = std::make_shared<const ptx::Module>(binary.image);
    for (KernelInfo& info : binary.kernels) {
      const ptx::Kernel kernel = ptx::decode(module, info.lowered);
      if (kernel.static_shared_bytes > warpfit_cpu::max_static_shared_bytes) {
        throw ptx::TooLarge(fmt::format("{} uses {} bytes of static shared memory; the limit is {}", info.name,
                                        kernel.static_shared_bytes, warpfit_cpu::max_static_shared_bytes));
      }
      info.shared_bytes = static_cast<std::int64_t>(kernel.static_shared_bytes);
      info.max_threads = static_cast<std::int64_t>(kernel.max_threads);
    }
  }

  std::unique_ptr<Compiler> vendor_;
  bool sanitize_;
};

}  // namespace

std::unique_ptr<Compiler> make_ptx_compiler(std::unique_ptr<Compiler> vendor, bool sanitize) {
  return std::make_unique<EmulatedCompiler>(std::move(vendor), sanitize);
}

}  // namespace warpfit::cpu
