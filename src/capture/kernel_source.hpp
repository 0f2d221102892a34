// A captured kernel's code, made into files and settings that build it anywhere.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "capture/spool_folder.hpp"
#include "core/parameter.hpp"
#include "frontend/declarations.hpp"

namespace warpfit::capture {

// What the user says of the source.
struct SourceOptions {
  std::string file;   // --source
  std::string build;  // -p
  std::vector<std::string> defines;
  std::vector<std::string> include_dirs;
  std::vector<Parameter> parameters;
};

struct KernelSource {
  std::string name;    // "flux", which names the problem too.
  std::string kernel;  // As [[launch]] spells it: "sim::flux<float, ROWS>".
  // The source and then the user's headers, by paths that are relative to one folder, like `include_dirs`.
  std::vector<SourceFile> files;
  std::vector<std::string> include_dirs;
  std::vector<std::pair<std::string, std::string>> defines;
  std::vector<std::string> options;
  std::vector<Parameter> parameters;  // Those of --parameter. The program's own value is the default, if it has one.
  std::vector<std::string> block_parameters;  // Those of them that seem to state the block's size.
  KernelSignature signature;
  std::string hash;  // Of the code as the program has it, whatever was made a parameter.
  std::vector<std::string> notices;

  // Where the files go, beside the problem file.
  std::string folder() const { return name + ".source"; }
  bool mentions(const std::string& text) const;
};

// The parameters that a block's size is given: one name for a block of one dimension, and then one for each axis.
inline const std::vector<std::string> block_parameter_names = {"BLOCK", "BLOCK_X", "BLOCK_Y", "BLOCK_Z"};

// Throws InputError if the source is missing, or does not define the kernel.
KernelSource read_kernel_source(const LaunchFacts& facts, const LaunchFolder& spool, const SourceOptions& options);

}  // namespace warpfit::capture
