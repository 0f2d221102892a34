// The two sets of data on which a variant is verified.
#pragma once

#include <cstddef>
#include <cstdint>

namespace warpfit {

enum class DataSet : std::uint8_t {
  own,        // The problem's, on which variants are timed too.
  perturbed,  // Made from that, with nothing at rest, so that work which is left out shows.
};

inline constexpr std::size_t data_sets = 2;

}  // namespace warpfit
