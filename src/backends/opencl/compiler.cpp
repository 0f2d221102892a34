#include "backends/opencl/compiler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "backends/opencl/compute_mode.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "device/compiler_options.hpp"
#include "device/device.hpp"
#include "source/prelude.hpp"
#include "source/source_lines.hpp"
#include "system/files.hpp"

namespace warpfit::opencl {
namespace {

namespace fs = std::filesystem;

// Drivers split their options at spaces and disagree about quotes, so such a folder is reached through a link. The
// build runs in `scratch`, whose name stays out of the options, since a driver's own cache is keyed by them.
std::string include_options(const Program& program, const TemporaryFolder& scratch) {
  write_headers(program.headers, scratch / "warpfit-headers");
  std::string options = "-I warpfit-headers";
  const std::vector<std::string> folders = include_folders(program);
  for (std::size_t i = 0; i < folders.size(); ++i) {
    std::string path = folders[i];
    if (path.find(' ') != std::string::npos) {
      path = fmt::format("warpfit-folder-{}", i);
      fs::create_directory_symlink(folders[i], scratch / path);
    }
    options += " -I " + path;
  }
  return options;
}

// All but the include folders.
std::vector<std::string> driver_options(const Program& program) {
  const CompilerOptions given = CompilerOptions::of(program);
  std::vector<std::string> options = given.opencl;
  if (given.fast_math || given.clang_fast_math) options.emplace_back("-cl-fast-relaxed-math");
  if (given.no_warnings) options.emplace_back("-w");
  for (const CompilerOptions::Macro& macro : given.macros) {
    if (macro.value) options.push_back(macro.option());
  }
  return options;
}

std::string build_options(const Program& program, const TemporaryFolder& scratch) {
  return fmt::format("-cl-kernel-arg-info {} {}", join(driver_options(program), " "),
                     include_options(program, scratch));
}

// Drivers look for headers in the working folder first, where they would take the place of the tracked ones.
class InFolder {
 public:
  explicit InFolder(const std::string& folder) { fs::current_path(folder); }
  InFolder(const InFolder&) = delete;
  InFolder& operator=(const InFolder&) = delete;
  ~InFolder() {
    std::error_code gone;
    fs::current_path(previous_, gone);
  }

 private:
  fs::path previous_ = fs::current_path();
};

// The place that line `number` of `text` stands for, by the line marks above it, as "file:line".
std::optional<std::string> marked_place(const std::string& text, std::size_t number) {
  std::optional<std::string> place;
  for (const SourceLine& line : source_lines(text)) {
    if (line.number >= number) break;
    const std::string_view mark = line.directive() == "line" ? line.operand() : "";
    const std::size_t quote = mark.find('"');
    std::size_t first = 0;
    if (quote == std::string_view::npos ||
        std::from_chars(mark.data(), mark.data() + mark.size(), first).ec != std::errc())
      continue;
    place = fmt::format("{}:{}", mark.substr(quote + 1, mark.size() - quote - 2), first + number - line.next_number());
  }
  return place;
}

// Oclgrind ignores line marks, and names the text that it was given.
std::string with_marked_places(const std::string& log, const std::string& text) {
  constexpr std::string_view given = "input.cl:";
  std::vector<std::string> lines = split(log, '\n');
  for (std::string& line : lines) {
    if (!line.starts_with(given)) continue;
    std::size_t number = 0;
    const char* rest = std::from_chars(line.data() + given.size(), line.data() + line.size(), number).ptr;
    if (const auto place = marked_place(text, number)) line = *place + rest;
  }
  return join(lines, "\n");
}

std::string binary_of(cl_program program) {
  std::string image(query<std::size_t>(api().GetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), '\0');
  char* place = image.data();
  check(api().GetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(place), static_cast<void*>(&place), nullptr),
        "clGetProgramInfo");
  return image;
}

std::string driver_identity(const DeviceInfo& info) {
  return fmt::format("opencl {} ({})", info.driver, info.identity.name);
}

class DriverCompiler final : public Compiler {
 public:
  DriverCompiler(std::shared_ptr<const Session> session, DeviceInfo info)
      : session_(std::move(session)), info_(std::move(info)) {}

  std::string identity() const override { return driver_identity(info_); }

  CompileResult compile(const Program& program) override {
    if (!program.symbols.empty()) {
      return {Status::compile_error,
              fmt::format("error: OpenCL cannot write the variable '{}'; pass it as a __constant argument",
                          program.symbols[0])};
    }
    const std::string text = full_text(program);
    const Built built = build(program, text);
    cl_program handle = built.executable.get();
    CompileResult result{.log = with_marked_places(built.log, text)};
    if (built.code == CL_INVALID_BUILD_OPTIONS || built.code == CL_INVALID_COMPILER_OPTIONS)
      result.log += "error: the driver refuses the options " + join(program.options, " ");
    if (built.code != CL_SUCCESS)
      return {exceeds_local_memory(result.log) ? Status::too_large : Status::compile_error, result.log};

    std::vector<std::string> defined = split(query_text(api().GetProgramInfo, handle, CL_PROGRAM_KERNEL_NAMES), ';');
    std::erase(defined, "");
    for (const std::string& name : program.kernels) {
      if (std::ranges::count(defined, name) == 0) {
        return {Status::compile_error,
                fmt::format("{}: error: {}", program.source.name, unknown_name("kernel", name, defined))};
      }
      const KernelInfo& kernel = result.binary.kernels.emplace_back(describe(handle, name));
      if (kernel.shared_bytes > info_.max_shared_bytes) {
        return {Status::too_large, fmt::format("{} uses {} bytes of local memory; the limit is {}", name,
                                               kernel.shared_bytes, info_.max_shared_bytes)};
      }
    }
    result.binary.image = binary_of(built.kept.get());
    return result;
  }

  std::string listing(const Program& /*program*/, Listing /*kind*/) override {
    throw JobError("OpenCL drivers give no listings");
  }

 private:
  struct Built {
    cl_int code = CL_SUCCESS;
    std::string log;
    Handle<cl_program> executable;
    Handle<cl_program> kept;  // The one whose binary is the image.
  };

  // Where the driver generates code at each launch, an executable's binary would also hold code for any shape of every
  // kernel in the source, which is never run. A compiled object holds none, and is linked in milliseconds. But it does
  // not record this option, which the linker must be given too.
  bool keeps_an_object(const std::string& options) const {
    return session_->generates_code_at_launch && options.find("-cl-denorms-are-zero") == std::string::npos;
  }

  Built build(const Program& program, const std::string& source) const {
    const TemporaryFolder scratch;
    const std::string options = build_options(program, scratch);
    const InFolder away(scratch.path());
    const char* text = source.c_str();
    const auto unit = own("clCreateProgramWithSource", api().ReleaseProgram, [&](cl_int* code) {
      return api().CreateProgramWithSource(session_->context.get(), 1, &text, nullptr, code);
    });
    const cl_device_id* device = &session_->device;
    if (keeps_an_object(options)) {
      const cl_int code =
          api().CompileProgram(unit.get(), 1, device, options.c_str(), 0, nullptr, nullptr, nullptr, nullptr);
      if (code != CL_SUCCESS) return {code, log_of(unit)};
      if (auto executable = linked(*session_, unit.get())) return {code, log_of(unit), std::move(executable), unit};
      // A failed link leaves no program to ask for the log, so a whole build says what is undefined.
    }
    const cl_int code = api().BuildProgram(unit.get(), 1, device, options.c_str(), nullptr, nullptr);
    return {code, log_of(unit), unit, unit};
  }

  std::string log_of(const Handle<cl_program>& program) const {
    return query_text(api().GetProgramBuildInfo, program.get(), session_->device, CL_PROGRAM_BUILD_LOG);
  }

  // As NVIDIA's and AMD's compilers put it.
  static bool exceeds_local_memory(const std::string& log) {
    return log.find("uses too much shared data") != std::string::npos ||
           (log.find("local memory") != std::string::npos && log.find("exceeds limit") != std::string::npos);
  }

  KernelInfo describe(cl_program program, const std::string& name) const {
    const Handle<cl_kernel> kernel = create_kernel(program, name);
    const auto ask = [&]<class Value>(Value /*type*/, cl_kernel_work_group_info property) {
      return static_cast<std::int64_t>(
          query<Value>(api().GetKernelWorkGroupInfo, kernel.get(), session_->device, property));
    };
    return {.name = name,
            .lowered = name,
            .stack_bytes = ask(cl_ulong{}, CL_KERNEL_PRIVATE_MEM_SIZE),
            .shared_bytes = ask(cl_ulong{}, CL_KERNEL_LOCAL_MEM_SIZE),
            .max_threads = ask(std::size_t{}, CL_KERNEL_WORK_GROUP_SIZE)};
  }

  std::shared_ptr<const Session> session_;
  DeviceInfo info_;
};

// An image that starts with this holds source: the text, options and include folders, then each header's name and text.
constexpr std::string_view source_image_mark = "warpfit: OpenCL source";
constexpr char image_separator = '\x1f';  // No source holds it.

// Opens no context. The process that measures builds each variant as it loads it.
class PostponingCompiler final : public Compiler {
 public:
  explicit PostponingCompiler(DeviceInfo info) : info_(std::move(info)) {}

  std::string identity() const override { return driver_identity(info_); }

  CompileResult compile(const Program& program) override {
    // The hash of the headers is only there to tell images apart.
    std::vector<std::string> parts = {std::string(source_image_mark) + program.includes_hash, full_text(program),
                                      join(driver_options(program), "\n"), join(include_folders(program), "\n")};
    for (const SourceFile& header : program.headers) parts.insert(parts.end(), {header.name, header.text});
    CompileResult result{.binary = {.image = join(parts, std::string(1, image_separator))}};
    for (const std::string& name : program.kernels) result.binary.kernels.push_back({.name = name, .lowered = name});
    return result;
  }

  std::string listing(const Program& /*program*/, Listing /*kind*/) override {
    throw JobError("OpenCL drivers give no listings");
  }

 private:
  DeviceInfo info_;
};

}  // namespace

std::unique_ptr<Compiler> make_compiler(cl_device_id device, const DeviceInfo& info) {
  if (allows_one_context(info)) return std::make_unique<PostponingCompiler>(info);
  return std::make_unique<DriverCompiler>(std::make_shared<const Session>(device), info);
}

std::optional<Binary> built_if_postponed(const std::shared_ptr<const Session>& session, const DeviceInfo& info,
                                         const Binary& binary) {
  if (!binary.image.starts_with(source_image_mark)) return std::nullopt;
  const std::vector<std::string> parts = split(binary.image, image_separator);
  Program program{.language = Language::opencl,
                  .source = {"the source", parts.at(1)},
                  .include_dirs = split(parts.at(3), '\n'),
                  .options = split(parts.at(2), '\n')};
  std::erase(program.include_dirs, "");
  for (std::size_t i = 4; i + 1 < parts.size(); i += 2) program.headers.push_back({parts[i], parts[i + 1]});
  for (const KernelInfo& kernel : binary.kernels) program.kernels.push_back(kernel.name);
  CompileResult result = DriverCompiler(session, info).compile(program);
  if (result.status == Status::ok) return std::move(result.binary);
  throw DeviceError(result.status == Status::too_large ? DeviceError::Kind::refused : DeviceError::Kind::build,
                    result.log);
}

}  // namespace warpfit::opencl
