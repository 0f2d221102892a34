// What a program did with its kernels, over all its threads and processes.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "capture/integer_range.hpp"
#include "capture/launch_outcome.hpp"
#include "device/device_info.hpp"

namespace warpfit::capture {

// An argument that is passed by value, over several launches.
struct ArgumentUse {
  std::string bytes;   // At one of the launches. Empty for OpenCL's buffers and local memory.
  std::string varied;  // As long as `bytes`, and zero wherever that byte was the same at every launch.

  // Whether these bytes exist, and were the same at every launch.
  bool is_constant(std::size_t offset, std::size_t count) const;
};

// The launches of one kernel that had one shape.
struct ShapeUse {
  // The threads, block, offset, shared or local sizes, buffers' sizes, and which arguments alias. Only compared. It is
  // empty for the launches that a kernel made after its first `most_shapes` shapes, which are counted together.
  std::string shape;
  Dimensions threads = {1, 1, 1};
  Dimensions block = {0, 0, 0};  // Zeros where the driver was left to choose.
  std::uint64_t buffer_bytes = 0;
  bool is_first = false;  // Whether a process's first launch of the kernel had it.
  std::uint64_t launches = 0;
  std::uint64_t most_in_one_process = 0;
  double time_ms = 0;  // Launches that were not timed count as the mean of those that were.
  // In order. Empty where the runtime does not tell the arguments' sizes.
  std::vector<ArgumentUse> arguments;
};

// Kernels that share a name but differ in `code` are separate.
struct KernelUse {
  std::string name;  // As the source would write it, with its namespaces and template arguments.
  // The kernel's name, source or binary, headers, build options and device. Only compared.
  std::string code;
  std::string api;     // opencl, cuda or hip.
  std::string device;  // Its name.
  std::uint64_t launches = 0;
  double time_ms = 0;
  std::vector<ShapeUse> shapes;        // By falling time.
  std::vector<ArgumentUse> arguments;  // Over all shapes.
};

// The launches of one kernel while winners were being substituted.
struct KernelSubstitutions {
  std::string name;                                 // As in KernelUse.
  std::string code;                                 // As in KernelUse.
  std::map<LaunchOutcome, std::uint64_t> launches;  // No count is zero.
  // The rows of the bundle that replaced a launch, by index, with the values that each of their range guards met.
  std::map<std::size_t, std::vector<IntegerRange>> used_rows;
};

struct Tally;

// By falling time.
std::vector<KernelUse> sum_uses(const std::vector<Tally>& tallies);
// By name.
std::vector<KernelSubstitutions> sum_substitutions(const std::vector<Tally>& tallies);

}  // namespace warpfit::capture
