#include "launch/rule_comments.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"

namespace warpfit::settling {
namespace {

std::string_view grid_in_words(GridRule grid) {
  switch (grid) {
    case GridRule::rounded_up:
      return "the same threads, rounded up to whole blocks";
    case GridRule::exact:
      return "exactly the same threads, since spare ones are not known to be safe";
    case GridRule::same_blocks:
      return "the same number of blocks";
    case GridRule::never_fewer:
      return "no fewer threads and no fewer blocks, since this data cannot show which the kernel needs";
    case GridRule::any:
      return "any number of blocks";
    case GridRule::as_given:
      break;
  }
  return "";
}

std::string axis_in_words(const AxisRule& axis) {
  const std::string grid(grid_in_words(axis.grid));
  return axis.items.empty() ? grid : fmt::format("{}, divided among {} items", grid, join(axis.items, " * "));
}

std::string grid_comment(const GivenLaunch& given, const LaunchRule& rule) {
  if (!rule.combinations.empty()) return "Found by trying: the tiles and the block change together, as listed above.";
  if (rule.uses_formula) return "Found by trying: the grid and the block follow the kernel's constants.";
  std::vector<std::string> alike;
  std::vector<std::string> each;
  for (const std::size_t axis : given.axes()) {
    const std::string words = axis_in_words(rule.axes.at(axis));
    if (std::ranges::count(alike, words) == 0) alike.push_back(words);
    if (!words.empty()) each.push_back(fmt::format("along {}, {}", "xyz"[axis], words));
  }
  if (each.empty()) return "";
  return fmt::format("Found by trying: {}.", alike.size() == 1 ? alike.front() : join(each, "; "));
}

}  // namespace

ProblemComments comments_on(const GivenLaunch& given, const LaunchRule& rule) {
  ProblemComments comments;
  if (const std::string grid = grid_comment(given, rule); !grid.empty()) comments["launch.grid"] = grid;
  if (given.is_left_to_driver()) comments["launch.block"] = "A block of 0 leaves the choice to the driver.";
  for (const ResultRule& result : rule.results) {
    comments["buffers." + result.buffer] = result.combine == Combine::none
                                               ? "Found by trying: the order of its elements changes with the block."
                                               : "Found by trying: it holds one partial result for each block.";
  }
  return comments;
}

}  // namespace warpfit::settling
