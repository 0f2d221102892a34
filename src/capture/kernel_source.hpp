// A captured kernel's code, made into files and settings that build it anywhere.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "capture/capture_kernels.hpp"
#include "capture/spool_folder.hpp"
#include "frontend/declarations.hpp"

namespace warpfit::capture {

struct KernelSource {
  std::string kernel;  // As [[launch]] spells it: "sim::flux<float, 4>", or a symbol of PTX.
  Language language = Language::cuda;
  // The source and then the user's headers, by paths that are relative to one folder, like `include_dirs`, the copies
  // of `originals`, and the files of `options`.
  std::vector<SourceFile> files;
  std::vector<std::string> include_dirs;
  std::vector<OriginalFile> originals;
  std::string root;  // The user's folder that this one mirrors.
  std::vector<std::pair<std::string, std::string>> defines;
  std::vector<std::string> build_macros;  // The names that the build gave with -D.
  std::vector<std::string> options;
  std::vector<std::string> forced_includes;
  KernelSignature signature;
  std::string hash;  // Of the code as the program has it, without the values of its defines.
  std::vector<std::string> notices;
};

// OpenCL's source is the program's own. CUDA's and HIP's is the first of these that defines the kernel: --source, a
// file of the compilation database, and for CUDA the program's PTX. Throws InputError if none does.
KernelSource find_kernel_source(const LaunchFacts& facts, const LaunchFolder& saved, const CaptureOptions& options,
                                const DeviceInfo& device);

// PTX does not tell every pointer from an integer, so its signature is final only once the launch has been saved.
KernelSignature signature_as_launched(const KernelSource& source, const LaunchFacts& facts);

}  // namespace warpfit::capture
