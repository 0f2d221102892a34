// Which launches a recording run saves.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "capture/kernel_use.hpp"

namespace warpfit::capture {

// The first process to reach it saves it.
struct WantedLaunch {
  std::string kernel;      // As kernel_matches() takes it.
  std::string code;        // A KernelUse's, or empty for any.
  std::string shape;       // A ShapeUse's, or empty for any.
  std::uint64_t skip = 0;  // This many launches that fit pass first, in that process.
};

struct RecordingRequest {
  std::vector<WantedLaunch> launches;
  // A launch is refused, before anything is written, if its memory could take the spool past this.
  std::uint64_t most_bytes = std::numeric_limits<std::uint64_t>::max();
};

constexpr std::uint64_t usual_most_saved_bytes = std::uint64_t{8} << 30U;

// For each kernel of a listing: the first launch of its heaviest shape, a late one of that shape, the kernel's very
// first, and the first of each other common shape. The result is in that order for each kernel. What does not fit in
// `most_bytes` is left out, the least telling first. A kernel whose heaviest shape does not fit has no launch.
RecordingRequest choose_launches(const std::vector<KernelUse>& kernels,
                                 std::uint64_t most_bytes = usual_most_saved_bytes);

}  // namespace warpfit::capture
