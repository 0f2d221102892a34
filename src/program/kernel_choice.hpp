// Which of a program's kernels are worth tuning.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "capture/kernel_use.hpp"

namespace warpfit::program {

struct KernelChoice {
  std::optional<std::int64_t> top;  // --top: this many of the heaviest.
  std::vector<std::string> names;   // --kernel: only these.
};

// `kernels` are in order of falling time. With no choice, the result is the fewest that make up 90% of that time, and
// at most ten. It holds their positions, rising. Throws InputError for a name that no kernel has.
std::vector<std::size_t> choose_kernels(const std::vector<capture::KernelUse>& kernels, const KernelChoice& choice);

// Why the other kernels were left out, as a reason for each of them.
std::string why_not_chosen(const KernelChoice& choice);

double total_time_ms(const std::vector<capture::KernelUse>& kernels);

}  // namespace warpfit::program
