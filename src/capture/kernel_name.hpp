// The names of kernels and device variables, as a program registers them and as a user types them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpfit::capture {

// As the source would write it: "_ZN3sim4fluxIfLi3EEEvPT_" is "sim::flux<float, 3>". Other names stay as they are.
std::string source_name(const std::string& registered);

// What tells the static kernels and variables of one file from another's, under nvcc's separable compilation. Empty for
// any other name.
std::string_view file_id_of(std::string_view registered);

struct KernelName {
  std::string qualified;                        // "sim::flux"
  std::string plain;                            // "flux"
  std::vector<std::string> template_arguments;  // "float", "3"
};

// Of a source_name().
KernelName split_kernel_name(std::string_view name);

// `wanted` may leave out the namespaces and the template arguments, or be the symbol itself.
bool kernel_matches(const std::string& symbol, std::string_view wanted);

}  // namespace warpfit::capture
