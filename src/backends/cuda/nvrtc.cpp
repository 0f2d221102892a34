#include <fcntl.h>
#include <fmt/core.h>
#include <nvrtc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <iterator>

#include "backends/cuda/architectures.hpp"
#include "backends/cuda/compilers.hpp"
#include "backends/cuda/ptx_compiler.hpp"
#include "backends/gpu/rtc_program.hpp"
#include "core/text.hpp"
#include "device/backend.hpp"
#include "device/toolkit.hpp"
#include "source/prelude.hpp"
#include "system/files.hpp"
#include "system/shared_library.hpp"

namespace warpfit::cuda {
namespace {

namespace fs = std::filesystem;

struct Nvrtc {
  using Handle = nvrtcProgram;
  static constexpr nvrtcResult success = NVRTC_SUCCESS;
  // In a folder that does not exist, or else `#include "a.h"` would look in the working folder first.
  static constexpr const char* source_name = "/warpfit/variant.cu";

  explicit Nvrtc(const std::string& path) : library({path}) {
    library.bind(create, "nvrtcCreateProgram");
    library.bind(destroy, "nvrtcDestroyProgram");
    library.bind(compile, "nvrtcCompileProgram");
    library.bind(log_size, "nvrtcGetProgramLogSize");
    library.bind(log, "nvrtcGetProgramLog");
    library.bind(error_string, "nvrtcGetErrorString");
    library.bind(add_name, "nvrtcAddNameExpression");
    library.bind(lowered_name, "nvrtcGetLoweredName");
    library.bind(ptx_size, "nvrtcGetPTXSize");
    library.bind(ptx, "nvrtcGetPTX");
    library.bind(cubin_size, "nvrtcGetCUBINSize");
    library.bind(cubin, "nvrtcGetCUBIN");
    library.bind(version, "nvrtcVersion");
    library.bind(arch_count, "nvrtcGetNumSupportedArchs");
    library.bind(archs, "nvrtcGetSupportedArchs");
    version(&major, &minor);
  }

  bool knows(const std::string& arch) const {
    int count = 0;
    arch_count(&count);
    std::vector<int> known(static_cast<std::size_t>(count));
    archs(known.data());
    return std::ranges::count(known, capability_of(arch)) > 0;
  }

  fs::path folder() const { return library_holding(library.find("nvrtcVersion")).parent_path(); }

  SharedLibrary library;
  int major = 0;
  int minor = 0;
  decltype(&nvrtcCreateProgram) create = nullptr;
  decltype(&nvrtcDestroyProgram) destroy = nullptr;
  decltype(&nvrtcCompileProgram) compile = nullptr;
  decltype(&nvrtcGetProgramLogSize) log_size = nullptr;
  decltype(&nvrtcGetProgramLog) log = nullptr;
  decltype(&nvrtcGetErrorString) error_string = nullptr;
  decltype(&nvrtcAddNameExpression) add_name = nullptr;
  decltype(&nvrtcGetLoweredName) lowered_name = nullptr;
  decltype(&nvrtcGetPTXSize) ptx_size = nullptr;
  decltype(&nvrtcGetPTX) ptx = nullptr;
  decltype(&nvrtcGetCUBINSize) cubin_size = nullptr;
  decltype(&nvrtcGetCUBIN) cubin = nullptr;
  decltype(&nvrtcVersion) version = nullptr;
  decltype(&nvrtcGetNumSupportedArchs) arch_count = nullptr;
  decltype(&nvrtcGetSupportedArchs) archs = nullptr;
};

// Newest first, unless CUDA_HOME names a CUDA 12 toolkit, as a cluster's module does.
std::array<int, 2> majors_to_try() {
  const Toolkit named({"CUDA_HOME"}, "", {});
  const bool names_twelve = named.library_candidates("libnvrtc.so.12").size() > 1;
  return names_twelve ? std::array{12, 13} : std::array{13, 12};
}

Nvrtc find_nvrtc(const DeviceInfo& target) {
  const Toolkit places = cuda_toolkit();
  std::string reason = "NVRTC (libnvrtc.so.13 or libnvrtc.so.12) was not found";
  std::string remedy = "install the CUDA toolkit, or set CUDA_HOME to its folder";
  for (const int major : majors_to_try()) {
    for (const std::string& candidate : places.library_candidates(fmt::format("libnvrtc.so.{}", major))) {
      try {
        Nvrtc nvrtc(candidate);
        if (!nvrtc.knows(target.identity.arch)) {
          reason = fmt::format("NVRTC {}.{} cannot compile for {}", nvrtc.major, nvrtc.minor, target.identity.arch);
          remedy = fmt::format("set CUDA_HOME to {}",
                               capability_of(target.identity.arch) < 75 ? "a CUDA 12 toolkit" : "a newer toolkit");
        } else if (!driver_runs(target, major)) {
          reason =
              fmt::format("NVRTC {}.{} makes code that driver {} cannot load", nvrtc.major, nvrtc.minor, target.driver);
          remedy = "set CUDA_HOME to a toolkit of the driver's CUDA version, or update the driver";
        } else {
          return nvrtc;
        }
      } catch (const LibraryError&) {
        continue;
      }
    }
  }
  throw Unavailable(reason, remedy);
}

// The headers that came with this NVRTC are the ones that match it.
std::optional<fs::path> header_folder(const Nvrtc& nvrtc) {
  std::error_code ignored;
  for (const char* beside : {"../include", "../../include", "../../cuda_runtime/include"}) {
    fs::path folder = (nvrtc.folder() / beside).lexically_normal();
    if (fs::exists(folder / "cuda_fp16.h", ignored)) return folder;
  }
  if (const auto header = cuda_toolkit().find("include/cuda_fp16.h")) return header->parent_path();
  return std::nullopt;
}

// Collects what this process writes to standard error for as long as it lives.
class CapturedErrors {
 public:
  CapturedErrors() { dup2(file_, STDERR_FILENO); }
  CapturedErrors(const CapturedErrors&) = delete;
  CapturedErrors& operator=(const CapturedErrors&) = delete;
  ~CapturedErrors() {
    dup2(original_, STDERR_FILENO);
    close(original_);
    close(file_);
  }

  std::string text() const { return read_file(fmt::format("/proc/self/fd/{}", file_)); }

 private:
  int file_ = memfd_create("nvrtc", MFD_CLOEXEC);
  int original_ = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
};

// With this, NVRTC's front end prints the name of each header as it opens it. Headers in memory have relative names.
constexpr const char* list_headers_option = "-Xcudafe=-H";

std::vector<std::string> headers_on_disk(const std::string& listing) {
  std::vector<std::string> files;
  for (const std::string& line : split(listing, '\n')) {
    if (trim(line).starts_with('/')) files.emplace_back(trim(line));
  }
  return files;
}

// These take seconds to parse, and precompiled a tenth of that. For lighter headers it costs as much as it saves.
bool has_heavy_header(const std::string& includes) {
  return std::ranges::any_of(std::array{"cub/", "thrust/", "cooperative_groups", "cuda/"},
                             [&includes](const char* name) { return includes.find(name) != std::string::npos; });
}

class NvrtcCompiler final : public PtxCompiler {
 public:
  explicit NvrtcCompiler(const DeviceInfo& target) : PtxCompiler(target.identity.arch), nvrtc_(find_nvrtc(target)) {
    // NVRTC opens this by its bare name, which works off the loader's path only if it is open already.
    const fs::path builtins = nvrtc_.folder() / fmt::format("libnvrtc-builtins.so.{}.{}", nvrtc_.major, nvrtc_.minor);
    if (fs::exists(builtins)) builtins_.emplace(std::vector<std::string>{builtins});

    // NVRTC's own cache starts the driver, and a hit in it leaves ptxas's report out of the log.
    if (std::pair(nvrtc_.major, nvrtc_.minor) >= std::pair(12, 9)) own_options_.emplace_back("--no-cache");
    if (const auto headers = header_folder(nvrtc_)) {
      own_options_.push_back("-I" + headers->string());
      own_options_.push_back("-I" + (*headers / "cccl").string());
    }
    // nvrtcVersion() leaves out the update, and updates change the code.
    Build empty = build({.source = {.name = Nvrtc::source_name}});
    // The option is not documented, so this release may not have it.
    if (!empty.files_read) {
      lists_headers_ = false;
      empty = build({});
    }
    if (empty.ptx.empty()) throw Unavailable("NVRTC does not work: " + empty.log, "install the CUDA toolkit again");
    release_ = release_in(empty.ptx);
  }

  std::string identity() const override { return "nvrtc " + release_; }

 private:
  Build build(const Program& program) override {
    gpu::Sources sources = gpu::sources_for(program, gpu::Dialect::nvrtc);
    const bool can_precompile = std::pair(nvrtc_.major, nvrtc_.minor) >= std::pair(12, 8);
    const std::string includes = can_precompile ? leading_includes(program) : "";
    if (!has_heavy_header(includes)) return build(program, sources, {});

    // NVRTC keeps what precedes the pragma for this process's later compiles. No line mark may come before it, so the
    // includes are repeated there, and their guards skip them where the source has them.
    gpu::Sources with_stop = sources;
    with_stop.text.insert(with_stop.program_start, includes + "#pragma nv_hdrstop\n");
    if (!precompiled_) precompiled_.emplace();
    Build built = build(program, with_stop,
                        {"-pch", "-pch-dir=" + precompiled_->path(), "-pch-messages=false", "-pch-verbose=false"});
    if (!built.ptx.empty()) has_precompiled_ = true;
    // Until it has worked once, a failure may be due to the precompiling, so a plain compile gives the verdict.
    return has_precompiled_ ? built : build(program, sources, {});
  }

  Build build(const Program& program, const gpu::Sources& sources, std::vector<std::string> options) const {
    std::ranges::copy(options_for(program, gpu::Dialect::nvrtc), std::back_inserter(options));
    options.insert(options.end(), own_options_.begin(), own_options_.end());
    std::vector<std::string> names = program.kernels;
    for (const std::string& symbol : program.symbols) names.push_back("&" + symbol);

    gpu::RtcProgram unit(nvrtc_, sources);
    for (const std::string& name : names) unit.check(nvrtc_.add_name(unit.handle(), name.c_str()));
    Build built;
    std::optional<CapturedErrors> listing;
    if (lists_headers_ && program.source.name.starts_with('/')) {
      options.emplace_back(list_headers_option);
      listing.emplace();
    }
    if (!unit.compile(options, built.log)) return built;
    // Every compile opens this built-in file last, so a listing without it is not to be trusted.
    if (listing && listing->text().find("__nv_name_map") != std::string::npos)
      built.files_read = headers_on_disk(listing->text());
    for (const std::string& name : names) {
      const char* lowered = nullptr;
      unit.check(nvrtc_.lowered_name(unit.handle(), name.c_str(), &lowered));
      built.lowered.emplace_back(lowered);
    }
    built.ptx = unit.text(nvrtc_.ptx_size, nvrtc_.ptx);
    built.cubin = unit.bytes(nvrtc_.cubin_size, nvrtc_.cubin);
    return built;
  }

  Nvrtc nvrtc_;
  std::optional<SharedLibrary> builtins_;
  // Without -default-device, even a constexpr function needs __device__. nvcc always has __int128.
  std::vector<std::string> own_options_ = {"-default-device", "--device-int128"};
  std::string release_;
  bool lists_headers_ = true;
  std::optional<TemporaryFolder> precompiled_;
  bool has_precompiled_ = false;
};

}  // namespace

std::unique_ptr<Compiler> make_nvrtc_compiler(const DeviceInfo& target) {
  return std::make_unique<NvrtcCompiler>(target);
}

std::vector<std::string> libraries_beside_nvrtc(const DeviceInfo& target, const std::string& name) {
  // cuSPARSE kept its major version from CUDA 12 to 13.
  const auto file_of = [&name](int major) { return fmt::format("lib{}.so.{}", name, name == "cusparse" ? 12 : major); };
  std::vector<std::string> candidates;
  try {
    const Nvrtc nvrtc = find_nvrtc(target);
    const std::string file = file_of(nvrtc.major);
    // pip gives each library of CUDA 12 a folder of its own.
    candidates = {nvrtc.folder() / file, (nvrtc.folder() / "../.." / name / "lib" / file).lexically_normal()};
    std::ranges::copy(cuda_toolkit().library_candidates(file), std::back_inserter(candidates));
  } catch (const Unavailable&) {
    for (const int major : majors_to_try()) {
      if (driver_runs(target, major))
        std::ranges::copy(cuda_toolkit().library_candidates(file_of(major)), std::back_inserter(candidates));
    }
  }
  return candidates;
}

}  // namespace warpfit::cuda
