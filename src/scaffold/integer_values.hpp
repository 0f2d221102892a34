// Which of a kernel's integers are no sizes of its data, and what to give them. That follows from how the kernel uses
// each, and never from what it is called.
#pragma once

#include <optional>

#include "scaffold/footprint.hpp"
#include "scaffold/kernel_inputs.hpp"

namespace warpfit::scaffold {

// A smaller number in the source is more likely a width or an offset than an extent of the data.
constexpr double smallest_known_size = 16;
constexpr double usual_radius = 2;

// What the source's own launch passes, where that describes a real launch.
std::optional<double> known_value(const KernelInput& input, const Footprint& uses);
// The value of an integer that is no size, or nothing if it is one.
std::optional<double> constant_for(const KernelInput& input, const Footprint& uses);

}  // namespace warpfit::scaffold
