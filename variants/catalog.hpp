// The built-in problems.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/problem.hpp"

namespace warpfit {

std::vector<std::string> builtin_names();
std::optional<std::string_view> builtin_text(const std::string& name);
std::optional<Problem> builtin_problem(const std::string& name);

}  // namespace warpfit
