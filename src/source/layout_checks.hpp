// Holds the layouts that libclang found against the compiler that really builds the kernel.
#pragma once

#include <string>
#include <vector>

#include "device/compiler.hpp"

namespace warpfit {

struct LayoutFacts {
  std::string type;
  // Constant expressions. They may use WARPFIT_OFFSET(type, field), since NVRTC has no offsetof.
  std::vector<std::string> conditions;
};

// Adds an assertion for each condition to the end of the source.
SourceEdit layout_checks(const Program& program, const std::vector<LayoutFacts>& facts);

}  // namespace warpfit
