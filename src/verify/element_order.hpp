// An order of a buffer's elements, for comparing results that threads append as they come.
#pragma once

#include <cstddef>
#include <span>

#include "data/buffer_layout.hpp"

namespace warpfit {

// By their integers, which are exact, and then by the values of their floats, so that rounding moves an element little.
Bytes sorted_elements(const ElementLayout& element, std::span<const std::byte> content);

}  // namespace warpfit
