// One launch in a problem file's terms: raw bytes and addresses, read through the kernel's signature.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "capture/kernel_source.hpp"
#include "capture/records.hpp"

namespace warpfit::capture {

// What may differ from one size to the next, each as an expression with no names in it. The keys are arguments as the
// source names them ("n", "grid.nx"), and phrases with a space for the rest ("threads 0", "count x").
using LaunchValues = std::map<std::string, std::string>;

// For "threads", and for "block", which is 0 where the driver was left to choose.
std::string axis_key(const char* what, std::size_t axis);
constexpr const char* shared_key = "local shared memory";

// Stands in a line of the problem file for the value of that key, until the sizes are known.
std::string value_marker(const std::string& key);
constexpr char marker_edge = '\x01';

// An identifier that is not yet taken: "grid.cells" is `cells`, or else `grid_cells`.
std::string claim_name(const std::string& path, std::set<std::string>& taken);

struct CapturedBuffer {
  std::string name;
  std::string type;
  Role role = Role::input;
  std::string symbol;
  std::vector<std::string> parts;  // Where arrays of several types share it.
  std::filesystem::path before;
  std::filesystem::path after;  // Empty unless the launch changed it.
};

struct CapturedLaunch {
  std::vector<CapturedBuffer> buffers;
  std::vector<std::string> arguments;       // In TOML, with markers.
  std::vector<std::string> variables;       // Lines of [variables], likewise: those that hold pointers.
  std::vector<std::string> integers;        // The keys of the integer arguments, which may be sizes.
  std::vector<std::string> integer_macros;  // Likewise, for a program that builds its kernel for one size.
  LaunchValues values;
  std::vector<std::string> notices;
};

// What a CUDA or HIP program must save of its launch.
Records answer_for(const KernelSignature& signature);

// `folder` has the saved memory. Throws JobError, with the reason, if the launch could not be repeated from a file.
CapturedLaunch interpret_launch(const LaunchFacts& facts, const KernelSignature& signature,
                                const std::filesystem::path& folder);

}  // namespace warpfit::capture
