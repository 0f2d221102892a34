#include "launch/block_values.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace warpfit::settling {
namespace {

// Of powers of two.
struct SideRange {
  std::int64_t lowest;
  std::int64_t highest;
};

constexpr std::int64_t warp_threads = 32;
constexpr std::int64_t largest_gpu_block = 1024;

// A processor runs a work-group as a loop, so a small or a tall one can be the fastest. CUDA on the cpu device only
// stands in for a GPU.
bool runs_groups_as_loops(const GivenLaunch& given) {
  return given.device().identity.is_cpu && given.kernel().language == Language::opencl;
}

SideRange range_of(const GivenLaunch& given, std::size_t axis) {
  constexpr std::array<SideRange, 3> on_a_gpu = {{{8, 256}, {1, 32}, {1, 8}}};
  constexpr std::array<SideRange, 3> on_a_processor = {{{1, 512}, {1, 64}, {1, 8}}};
  const bool is_only_axis = given.axes().size() == 1;
  if (runs_groups_as_loops(given)) return is_only_axis ? SideRange{1, largest_gpu_block} : on_a_processor.at(axis);
  if (is_only_axis) return {warp_threads, largest_gpu_block};
  // The grid's other axes may only count rows, each of which has a flat block.
  const bool is_flat = given.numbers().block.at(axis) == given.numbers().block_threads() && axis == 0;
  return is_flat ? SideRange{on_a_gpu[0].lowest, largest_gpu_block} : on_a_gpu.at(axis);
}

std::int64_t largest_divisor(std::int64_t threads, std::int64_t most) {
  std::int64_t divisor = std::min(threads, most);
  while (divisor > 1 && threads % divisor != 0) --divisor;
  return std::max<std::int64_t>(divisor, 1);
}

// For each power of two, the nearest block at or below it that divides the threads of some size.
std::set<std::int64_t> dividing_sides(const GivenLaunch& given, std::size_t axis,
                                      const std::set<std::int64_t>& powers) {
  std::set<std::int64_t> sides;
  for (std::size_t size = 0; size < given.sizes().size(); ++size) {
    for (const std::int64_t power : powers) {
      const std::int64_t divisor = largest_divisor(given.numbers(size).threads(axis), power);
      if (2 * divisor > power) sides.insert(divisor);
    }
  }
  return sides;
}

std::set<std::int64_t> usual_sides(const GivenLaunch& given, std::size_t axis, GridRule grid) {
  const SideRange range = range_of(given, axis);
  std::set<std::int64_t> powers;
  for (std::int64_t side = range.lowest; side <= std::min(range.highest, given.device().max_block.at(axis));
       side *= 2) {
    powers.insert(side);
  }
  if (grid == GridRule::exact) {
    std::set<std::int64_t> sides = dividing_sides(given, axis, powers);
    if (!given.has_only_these_sizes()) sides.merge(powers);
    return sides;
  }
  const bool covers_threads = grid == GridRule::rounded_up || grid == GridRule::never_fewer;
  if (covers_threads && given.has_only_these_sizes()) {
    std::int64_t most_threads = 1;
    for (std::size_t size = 0; size < given.sizes().size(); ++size) {
      most_threads = std::max(most_threads, given.numbers(size).threads(axis));
    }
    // One block of the first size that holds all the threads is as good as any larger.
    powers.erase(powers.lower_bound(2 * most_threads), powers.end());
  }
  return powers;
}

}  // namespace

std::vector<Value> block_values(const GivenLaunch& given, std::size_t axis, GridRule grid) {
  std::set<std::int64_t> sides;
  if (grid != GridRule::as_given) sides = usual_sides(given, axis, grid);
  for (std::size_t size = 0; size < given.sizes().size(); ++size) {
    sides.insert(given.numbers(size).block.at(axis));
    if (grid != GridRule::as_given) sides.insert(starting_block(given, axis, size));
  }
  return {sides.begin(), sides.end()};
}

std::vector<Value> grid_values(const GivenLaunch& given) {
  // From a few blocks for each multiprocessor of a small GPU, to many for each of a large one's.
  constexpr std::array<std::int64_t, 4> for_any_gpu = {16, 128, 1024, 8192};
  constexpr std::array<std::int64_t, 4> for_each_unit = {1, 4, 16, 64};
  const bool stands_in_for_a_gpu = given.is_on_cpu_device();
  std::set<std::int64_t> grids;
  for (const std::int64_t blocks : stands_in_for_a_gpu ? for_any_gpu : for_each_unit) {
    grids.insert(stands_in_for_a_gpu ? blocks : blocks * std::max<std::int64_t>(1, given.device().identity.units));
  }
  for (std::size_t size = 0; size < given.sizes().size(); ++size) grids.insert(given.numbers(size).grid[0]);
  // The size that is meant for a GPU has a default grid too.
  grids.insert(numbers_of(given.launch(), given.scope_for_a_gpu()).grid[0]);
  return {grids.begin(), grids.end()};
}

std::int64_t starting_block(const GivenLaunch& given, std::size_t axis, std::size_t size) {
  constexpr std::array<std::int64_t, 3> usual_sides_of_several = {16, 4, 1};
  constexpr std::int64_t usual_only_side = 128;
  const LaunchNumbers& numbers = given.numbers(size);
  if (!numbers.is_left_to_driver()) return numbers.block.at(axis);
  const std::int64_t usual = given.axes().size() == 1 ? usual_only_side : usual_sides_of_several.at(axis);
  return largest_divisor(numbers.threads(axis), usual);
}

std::int64_t least_useful_threads(const GivenLaunch& given) {
  std::int64_t least = runs_groups_as_loops(given) ? 1 : warp_threads;
  for (std::size_t size = 0; size < given.sizes().size(); ++size) {
    least = std::min(least,
                     starting_block(given, 0, size) * starting_block(given, 1, size) * starting_block(given, 2, size));
  }
  return least;
}

std::int64_t most_useful_threads(const GivenLaunch& given) {
  std::int64_t most = largest_gpu_block;
  for (std::size_t size = 0; size < given.sizes().size(); ++size) {
    most = std::max(most, given.numbers(size).block_threads());
  }
  return most;
}

}  // namespace warpfit::settling
