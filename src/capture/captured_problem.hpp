// A kernel's saved launches as one Problem, whose launch is still exactly what the program asked for.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "capture/captured_sizes.hpp"
#include "capture/kernel_source.hpp"
#include "launch/settle_launch.hpp"

namespace warpfit::capture {

// Where the parts of a problem are, relative to its folder.
struct ProblemNames {
  std::string name;

  std::filesystem::path file() const { return name + ".toml"; }
  std::filesystem::path source_folder() const { return name + ".source"; }
  std::filesystem::path data_folder() const { return name + ".data"; }
  // It exists while the search for things to tune is unfinished.
  std::filesystem::path unfinished_mark() const { return data_folder() / "unfinished"; }
  static std::string data_file(const std::string& buffer) { return buffer + ".bin"; }
  static std::string expected_file(const std::string& buffer) { return buffer + ".expected.bin"; }
};

// One launch of this run of the program.
struct SavedLaunch {
  LaunchFacts facts;
  CapturedLaunch launch;
  std::string listed_shape;  // Empty unless a listing chose it.
  bool is_late = false;      // A listing chose it to follow an earlier one of its shape.
  double share = 0;
  // What stayed the same over the launches of its shape, and over all the kernel's. Empty where that is not known.
  std::vector<ArgumentUse> shape_arguments;
  std::vector<ArgumentUse> kernel_arguments;
};

// Puts the values of the source's defines among the launch's, since a program may build its kernel for each size.
void add_defines(const KernelSource& source, CapturedLaunch& launch);

// Whether the argument had these bytes at every one of those launches.
bool was_always(const ArgumentValue& value, const std::vector<ArgumentUse>& uses);

CapturedSizes sizes_of(const CaptureRecord& record);

// Makes each launch a size of the record, and returns where each stands in CaptureRecord::launches.
std::vector<std::size_t> add_launches(CaptureRecord& record, const KernelSource& source,
                                      const std::vector<SavedLaunch>& launches);

// `launch` is any of the record's, for its buffers and arguments. The files are to be in `folder`.
LaunchRequest launch_request_for(const CaptureRecord& record, const KernelSource& source, const SavedLaunch& launch,
                                 const std::filesystem::path& folder, const ProblemNames& names);

// For CaptureRecord::code_as_written. It reads the copies from beside the problem. Throws InputError.
std::string hash_of_code(const Problem& problem);

}  // namespace warpfit::capture
