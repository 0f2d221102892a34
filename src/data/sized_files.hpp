// Data files whose names take sizes, as in file = "x_{n}.npy".
#pragma once

#include <string>

#include "core/problem.hpp"

namespace warpfit {

// The file that is read at this size.
std::string path_at(const FileFill& file, const Size& size);
// A hash of the files that only this size reads; empty if the problem has none. Throws InputError if one is missing.
std::string data_fingerprint(const KernelSpec& kernel, const Size& size);

}  // namespace warpfit
