// Variables through which the environment adds options to every run of a compiler.
#pragma once

#include <initializer_list>
#include <string>

#include "system/process.hpp"

namespace warpfit::gpu {

// For the compiler's identity, since they change its code: " NAME=value" for each that is set.
inline std::string environment_flags(std::initializer_list<const char*> variables) {
  std::string text;
  for (const char* variable : variables) {
    if (const auto value = environment_variable(variable)) text += std::string(" ") + variable + "=" + *value;
  }
  return text;
}

}  // namespace warpfit::gpu
