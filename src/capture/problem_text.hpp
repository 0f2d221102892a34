// The problem file of a captured kernel.
#pragma once

#include <string>
#include <vector>

#include "capture/captured_sizes.hpp"

namespace warpfit::capture {

// Adds the source's macros to the launch's values, since a program may build its kernel anew for each size.
void add_defines(const KernelSource& source, CapturedLaunch& launch);

// Equal for launches that can be sizes of one problem.
std::string structure_hash(const KernelSource& source, const CapturedLaunch& launch);

// The file, in pieces of a line or a few. Another size changes some pieces and never their number, so the change can be
// made in a file that the user has edited.
std::vector<std::string> problem_pieces(const LaunchFacts& facts, const KernelSource& source,
                                        const CapturedLaunch& launch, const CapturedSizes& sizes);

std::string data_folder(const std::string& problem);
std::string data_file(const CapturedBuffer& buffer);
std::string expected_file(const CapturedBuffer& buffer);

}  // namespace warpfit::capture
