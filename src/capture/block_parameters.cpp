#include "capture/block_parameters.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "core/text.hpp"

namespace warpfit::capture {
namespace {

struct AxisRange {
  std::int64_t lowest;
  std::int64_t usual;  // The most that a block which the driver chose is taken to have.
  std::int64_t highest;
};

// The powers of two that are worth trying: along the only axis, and along each of several.
constexpr AxisRange only_axis = {32, 128, 1024};
constexpr std::array<AxisRange, 3> each_axis = {{{8, 32, 256}, {1, 4, 32}, {1, 1, 8}}};

std::size_t dimensions_of(const CapturedSizes& sizes) {
  std::size_t dimensions = 1;
  for (const LaunchValues& values : sizes.captures) {
    for (std::size_t axis = dimensions; axis < 3; ++axis) {
      if (whole_value(values, axis_key("threads", axis)) > 1) dimensions = axis + 1;
    }
  }
  return dimensions;
}

// The largest blocks that divide the threads of every capture, from `highest` down.
std::vector<std::int64_t> dividing_blocks(const CapturedSizes& sizes, std::size_t axis, std::int64_t highest) {
  constexpr std::size_t most_blocks = 3;
  std::int64_t common = 0;
  for (const LaunchValues& values : sizes.captures)
    common = std::gcd(common, whole_value(values, axis_key("threads", axis)));
  std::vector<std::int64_t> blocks;
  for (std::int64_t block = highest; block > 0 && blocks.size() < most_blocks; --block) {
    if (common % block == 0) blocks.push_back(block);
  }
  return blocks;
}

std::vector<Value> values_to_try(const CapturedSizes& sizes, std::size_t axis, const AxisRange& range) {
  std::set<std::int64_t> blocks;
  for (std::int64_t block = range.lowest; block <= range.highest; block *= 2) blocks.insert(block);
  for (const LaunchValues& values : sizes.captures) {
    const std::int64_t seen = whole_value(values, axis_key("block", axis));
    // A driver chooses a divisor, so such a kernel need not check its bounds, and only a divisor may suit it.
    const std::vector<std::int64_t> more = seen != 0 ? std::vector{seen} : dividing_blocks(sizes, axis, range.usual);
    blocks.insert(more.begin(), more.end());
  }
  return {blocks.begin(), blocks.end()};
}

// The user's parameter that states this axis already: one that no other axis has, and best one named for the axis.
const Parameter* parameter_for_axis(const KernelSource& source, std::size_t axis, std::int64_t seen,
                                    const std::vector<std::string>& earlier_axes) {
  const Parameter* best = nullptr;
  int best_score = -1;
  for (const Parameter& parameter : source.parameters) {
    if (seen < 2 || parameter.default_value != Value(seen) ||
        std::ranges::count(source.block_parameters, parameter.name) == 0)
      continue;
    const int score = (lower_case(parameter.name).ends_with("xyz"[axis]) ? 2 : 0) +
                      (std::ranges::count(earlier_axes, parameter.name) == 0 ? 1 : 0);
    if (score > best_score) best = &parameter;
    best_score = std::max(score, best_score);
  }
  return best;
}

}  // namespace

BlockChoice choose_block(const KernelSource& source, const CapturedSizes& sizes, const Dimensions& required) {
  BlockChoice choice;
  std::vector<Parameter> given = source.parameters;
  const std::size_t dimensions = dimensions_of(sizes);
  const bool is_opencl = source.files.front().name.ends_with(".cl");
  for (std::size_t axis = 0; axis < dimensions; ++axis) {
    const AxisRange& range = dimensions == 1 ? only_axis : each_axis.at(axis);
    std::int64_t seen = whole_value(sizes.captures.front(), axis_key("block", axis));
    choice.was_left_to_driver = seen == 0;
    if (seen == 0) seen = dividing_blocks(sizes, axis, range.usual).front();
    choice.default_threads *= seen;
    if (const Parameter* stated = parameter_for_axis(source, axis, seen, choice.axes)) {
      choice.axes.push_back(stated->name);
      continue;
    }
    // A kernel that never asks for this index cannot share the axis among threads.
    if (axis > 0 && seen == 1 && !is_opencl && !source.mentions(std::string("threadIdx.") + "xyz"[axis])) {
      choice.axes.emplace_back("1");
      continue;
    }
    Parameter own{block_parameter_names.at(dimensions == 1 ? 0 : axis + 1), values_to_try(sizes, axis, range), seen};
    // The parameter reaches the source as a macro, so its name must mean nothing else there.
    while (source.mentions(own.name) ||
           std::ranges::count(source.defines, own.name, &std::pair<std::string, std::string>::first) > 0) {
      own.name = "LAUNCH_" + own.name;
    }
    if (required.at(axis) != 0) own.values = {seen};
    if (const auto same = std::ranges::find(given, own.name, &Parameter::name); same != given.end()) {
      own.values = same->values;
      if (std::ranges::count(own.values, Value(seen)) == 0) own.values.emplace_back(seen);
      given.erase(same);
    }
    choice.axes.push_back(own.name);
    choice.parameters.push_back(std::move(own));
  }
  choice.parameters.insert(choice.parameters.end(), given.begin(), given.end());
  return choice;
}

}  // namespace warpfit::capture
