// What pip installed beside warpfit: libclang, and NVIDIA's compiler.
#pragma once

#include <string>
#include <vector>

namespace warpfit {

// `relative_path` in each folder of packages of the Python environment that this program is in. Usually there is none.
std::vector<std::string> in_python_packages(const std::string& relative_path);

}  // namespace warpfit
