// Sizes near a tuned one that expose a variant which is right only where its tiles divide the data.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/value.hpp"

namespace warpfit {

// A kernel may need its extents to be multiples of something, so awkward sizes come in grades. At a granule of 1 every
// extent is odd, and at a granule of 16 it is an odd multiple of 16. These rise from 1, and are powers of two. There
// are none if the size has no extent: a whole number large enough to be divided among blocks.
std::vector<std::int64_t> granules_of(const Size& size);

// Each extent becomes the granule times the nearest odd prime on that side, which no tile larger than the granule
// divides. Extents that were equal come out different, since a variant may have mixed them up.
Size awkward_size_below(const Size& size, std::int64_t granule);
Size awkward_size_above(const Size& size, std::int64_t granule);

// For a kernel that takes no awkward size at all, such as one that needs powers of two.
Size with_extents_doubled(const Size& size);
// The smaller whole numbers, such as a stencil's radius, each less one. Nothing if there are none above 1.
std::optional<Size> with_small_numbers_lowered(const Size& size);

}  // namespace warpfit
