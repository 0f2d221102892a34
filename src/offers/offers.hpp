// What an unedited kernel has to tune beside its block: constants, launch bounds and constant arguments.
// `init` and `capture` both add these to the Problem that they build. Its source and headers must be on disk.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "core/problem.hpp"
#include "device/device_info.hpp"
#include "problem_file/problem_writer.hpp"
#include "tune/environment.hpp"

namespace warpfit {

// A number or a word that the kernel is compiled with, as a parameter. Its default is the value that it has now.
struct SourceParameter {
  Parameter parameter;
  std::optional<std::size_t> template_position;  // Where it is an argument of the kernel's template.
  // As in UsedName.
  bool sizes_array_or_loop = false;
  bool sizes_shared_memory = false;
  bool divides_work = false;
};

// Adds the parameter, and removes the define, the -D option or the template argument whose place it takes.
void add_source_parameter(Problem& problem, const SourceParameter& added);

// Adds those of --parameter, whatever each names: a template's parameter, a define or a -D option of the problem, a
// macro that the source leaves open, or a #define, constant or enumerator of its own, which sets `overrides`. The value
// that the kernel has now becomes the default. BLOCK, BLOCK_X, BLOCK_Y and BLOCK_Z need not be in the source.
// Returns notices for the user. Throws InputError for a name that cannot be tuned.
std::vector<std::string> add_asked_parameters(Problem& problem, const std::vector<Parameter>& asked,
                                              const DeviceInfo& device);

// Every integer macro, define, constant or template argument that the kernel uses and that is no parameter yet, with
// its present value alone. Empty if libclang cannot read the kernel.
std::vector<SourceParameter> used_constants(const Problem& problem, const DeviceInfo& device);
// Those of them that divide the work into tiles and size an array or a loop, each with other values to try. Nothing has
// been verified.
std::vector<SourceParameter> offer_constants(const Problem& problem, const DeviceInfo& device);

// Call it last, once the launch is settled. Adds MIN_BLOCKS where launch bounds change the code for a GPU, and
// CONSTANT_ARGUMENTS where the capture record has some and the kernel verifies when it is compiled for them.
void add_compiler_parameters(Problem& problem, ProblemComments& comments, const DeviceInfo& device,
                             const Environment& environment);

}  // namespace warpfit
