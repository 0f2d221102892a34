// __launch_bounds__, which no attribute of a host compiler can carry.
#pragma once

#include <string>

namespace warpfit::cpu {

// Moves each bound in preprocessed source into its kernel's body, where it becomes a label in the object file that
// ElfFile::max_threads_of() reads. Lines keep their numbers.
std::string with_bounds_as_labels(std::string preprocessed);

}  // namespace warpfit::cpu
