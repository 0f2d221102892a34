// Values that a problem with data for each size chooses by size, as in "f32(0.1 if n == 400 else 0.2)". They belong to
// that size's data, so that adding a size makes no other stale.
#pragma once

#include <string>

#include "core/problem.hpp"

namespace warpfit {

// The kernel with each such choice replaced by its value at this size. One that has no data by size is unchanged.
KernelSpec with_choices_made(KernelSpec kernel, const Size& size);

// Of the choices that come out otherwise at `size` than at `usual`. Empty if there are none.
std::string choices_fingerprint(KernelSpec kernel, const Size& usual, const Size& size);

}  // namespace warpfit
