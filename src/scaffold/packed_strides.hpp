// Values for the strides of a tensor that is passed with one for each dimension, as in `x[row * row_stride + plane *
// plane_stride + col]`. The likeliest tensor is packed: each stride spans exactly the dimensions inside it.
#pragma once

#include <map>
#include <set>
#include <string>

#include "scaffold/footprint.hpp"

namespace warpfit::scaffold {

// For those of the `open` integers that are such strides, in terms of the other integers and the launch. A lone pitch
// in elements is not among them, since it is a size that users know.
std::map<std::string, Polynomial> packed_strides(const Footprint& uses, const std::set<std::string>& open);

}  // namespace warpfit::scaffold
