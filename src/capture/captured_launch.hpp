// One launch in a problem file's terms: raw bytes and addresses, read through the kernel's signature.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "capture/records.hpp"
#include "core/problem.hpp"
#include "frontend/declarations.hpp"

namespace warpfit::capture {

// What may differ from one size to the next, each as an expression with no names in it. The keys are arguments as the
// source names them ("n", "grid.nx"), and phrases with a space for the rest ("threads 0", "count x").
using LaunchValues = std::map<std::string, std::string>;

// For "threads", and for "block", which is 0 where the driver was left to choose.
std::string axis_key(const char* what, std::size_t axis);
constexpr const char* shared_key = "local shared memory";

// An identifier that is not yet taken: "grid.cells" is `cells`, or else `grid_cells`.
std::string claim_name(const std::string& path, std::set<std::string>& taken);

// An ArgumentSpec whose number is still a key of LaunchValues, since its expression depends on all the sizes.
struct CapturedValue {
  ArgumentSpec::Kind kind = ArgumentSpec::Kind::null;
  std::string name;
  std::string key;  // Empty for 0.
  std::vector<CapturedValue> members;
  std::string field;
};

struct CapturedPart {
  std::string key;  // Of its first byte.
  std::string type;
};

struct CapturedBuffer {
  std::string name;
  std::string type;
  Role role = Role::input;
  std::string symbol;
  std::vector<CapturedPart> parts;  // Where arrays of several types share it.
  std::filesystem::path before;
  std::filesystem::path after;  // Empty unless the launch changed it.
};

struct CapturedLaunch {
  std::vector<CapturedBuffer> buffers;
  std::vector<CapturedValue> arguments;
  std::vector<std::pair<std::string, CapturedValue>> variables;  // Those that hold pointers, by name.
  std::vector<ArgumentValue> numbers;                            // Among the arguments. Their names are their keys.
  // The numbers that are not floats, and each byte of what has no known parts, such as a union.
  std::vector<ArgumentValue> integer_arguments;
  std::vector<std::string> integers;        // The keys of the integer arguments, which may be sizes.
  std::vector<std::string> integer_macros;  // Likewise, for a program that builds its kernel for one size.
  LaunchValues values;
  std::vector<std::string> notices;
};

// Equal for launches that differ only in their values and their buffers' content.
std::string layout_hash(const CapturedLaunch& launch);

// What a CUDA or HIP program must save of its launch.
Records answer_for(const KernelSignature& signature);

// `folder` has the saved memory. Throws JobError, with the reason, if the launch could not be repeated from a file.
CapturedLaunch interpret_launch(const LaunchFacts& facts, const KernelSignature& signature,
                                const std::filesystem::path& folder);

}  // namespace warpfit::capture
