// Reading a built-in's sizes and parameters. Each function throws InputError for a value that the built-in cannot take.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "workload/workload.hpp"

namespace warpfit {

constexpr std::int64_t divide_up(std::int64_t count, std::int64_t step) { return (count + step - 1) / step; }
constexpr std::int64_t round_up(std::int64_t count, std::int64_t step) { return divide_up(count, step) * step; }

// From `least` to 2^28, so that a kernel may hold one extent, and a tile past it, in an int.
std::int64_t extent_size(const Size& size, const std::string& name, std::int64_t least = 1);
// Whether the size is the word `yes`. The only other choice is `no`.
bool flag_size(const Size& size, const std::string& name, const std::string& no, const std::string& yes);
// The size `precision`: f32 or f64.
ElementType precision_size(const Size& size);
// For parameters, which --set can give any value.
void require_powers_of_two(const Configuration& config, const std::vector<std::string>& names, std::int64_t least = 1);
std::int64_t positive_parameter(const Configuration& config, const std::string& name);
// Refuses `copies` times `elements` of data that the device could not hold, beside the copy that restores it.
void require_room(const Instance& instance, ElementType type, std::int64_t elements, std::int64_t copies = 1);

}  // namespace warpfit
