// Several captures of one kernel as the sizes of one problem: which values name a size, and how the rest follow.
#pragma once

#include <cstdint>
#include <functional>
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

  // Adds the launch and returns its index. It takes the place of a capture of the same size for which `replaces` holds.
  // Others of the same size are told apart by a further size, `launch`. New names avoid those that are `taken`.
  std::size_t add(const CapturedLaunch& launch, std::set<std::string> taken,
                  const std::function<bool(std::size_t)>& replaces);

  Size size(std::size_t capture) const;
  // "64x32".
  std::string folder_name(std::size_t capture) const;

  // A constant, a size's name, or a choice by size.
  std::string expression(const std::string& key) const;
  // The same for the launch's grid along an axis, in blocks, or in threads where the driver chose the block.
  std::string grid_expression(std::size_t axis) const;
  // The threads that the sizes seem to ask for along an axis, before they were rounded up to whole blocks: "nx * ny",
  // or "ceil_div(n, 4)". Only the sizes with these keys are used. Where none fit, all the threads that were launched.
  std::string guessed_threads(std::size_t axis, const std::set<std::string>& steady_keys) const;
};

// Zero where the value is missing or not a whole number.
std::int64_t whole_value(const LaunchValues& values, const std::string& key);

}  // namespace warpfit::capture
