// The blocks that a kernel may have been written for, where its source does not launch it.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "scaffold/sketch.hpp"

namespace warpfit::scaffold {

using BlockShape = std::array<double, axis_count>;

// What the source's own launch, or an attribute of the kernel, says.
std::optional<BlockShape> given_block(const Subject& subject);
// The likeliest first. Never empty.
std::vector<BlockShape> likely_blocks(const Subject& subject, const Sketch& sketch);
// The threads in __launch_bounds__, as an expression in macros and the template's parameters.
std::optional<Expression> bounded_threads(const Subject& subject, const Sketch& sketch);

}  // namespace warpfit::scaffold
