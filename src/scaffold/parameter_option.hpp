// The `--parameter P=V,V` option of the commands that write a problem file.
#pragma once

#include <string>
#include <vector>

#include "core/parameter.hpp"

namespace warpfit {

// In the order given, each with its first value as the default. Throws InputError.
std::vector<Parameter> parse_parameter_options(const std::vector<std::string>& options);

}  // namespace warpfit
