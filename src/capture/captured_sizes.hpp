// Several captures of one kernel as the sizes of one problem: which values name a size, and how the rest follow.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "capture/captured_launch.hpp"

namespace warpfit::capture {

struct SizeName {
  std::string name;  // In [size].
  std::string key;   // In LaunchValues.
};

struct CapturedSizes {
  std::vector<SizeName> names;
  std::vector<LaunchValues> captures;  // The first is the default size.

  // Adds the launch, or replaces one of the same size, and returns its index. New names avoid those that are `taken`.
  std::size_t add(const CapturedLaunch& launch, std::set<std::string> taken);

  // "nx=64,ny=32", and "64x32".
  std::string size_text(std::size_t capture) const;
  std::string folder_name(std::size_t capture) const;

  // A constant, a size's name, or a choice by size.
  std::string expression(const std::string& key) const;
  // How many blocks of `block` threads cover the threads that were launched along this axis.
  std::string grid_expression(std::size_t axis, const std::string& block) const;
};

// Zero where the value is missing or not a whole number.
std::int64_t whole_value(const LaunchValues& values, const std::string& key);

}  // namespace warpfit::capture
