// One line for each alternative of Problem::body. An alternative with no line here is a compile error.
#pragma once

#include "problems/problem_kind.hpp"

namespace warpfit {

std::unique_ptr<ProblemKind> make_kind(const Problem& problem, const std::monostate& space_alone);
std::unique_ptr<ProblemKind> make_kind(const Problem& problem, const KernelSpec& kernel);
std::unique_ptr<ProblemKind> make_kind(const Problem& problem, const FamilySpec& family);
std::unique_ptr<ProblemKind> make_kind(const Problem& problem, const CommandSpec& command);

}  // namespace warpfit
