// From a parsed source to its Survey.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "frontend/clang/translation_unit.hpp"

namespace warpfit::frontend {

// `named` are the kernels that the job asked for. The signatures of all other instances are added to `declarations`.
Survey survey_unit(const TranslationUnit& unit, const std::vector<std::pair<std::string, Cursor>>& named,
                   Declarations& declarations);

}  // namespace warpfit::frontend
