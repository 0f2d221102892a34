// One proposal for how a launch follows its parameters, and the problem that it makes of the given launch.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "launch/given_launch.hpp"

namespace warpfit::settling {

// What the grid does along one axis when the block changes.
enum class GridRule : std::uint8_t {
  as_given,
  rounded_up,   // The same threads, rounded up to whole blocks: a kernel with a guard.
  exact,        // Exactly the same threads, so only blocks that divide them: one with no guard.
  same_blocks,  // One block for each row or item.
  never_fewer,  // Neither fewer threads nor fewer blocks, where the data cannot tell those two apart.
  any,          // The grid is a parameter of its own: a grid-stride loop.
};

struct AxisRule {
  GridRule grid = GridRule::as_given;
  std::string parameter;           // The one that is the block's size. Empty where that is fixed.
  std::string guessed_threads;     // Fewer than were given, where trying has shown that they are enough.
  std::vector<std::string> items;  // Parameters that multiply each thread's share of the work.
};

// A constant of the source's that must be equal to something about the block.
struct BlockMacro {
  enum class States : std::uint8_t { x, y, z, x_and_y, threads, half_the_threads };

  std::string name;
  States states = States::x;

  bool is_side(std::size_t axis) const;
  bool follows(std::size_t axis) const;
};

// How a result is compared, where element by element will not do.
struct ResultRule {
  std::string buffer;
  Combine combine = Combine::none;  // Otherwise its elements may come in any order.
  std::string least_count;          // For partial results in a buffer that the kernel fills to its end.
  bool keeps_expected = true;       // False where the file holds more than the partial results.

  bool is_partial() const { return combine != Combine::none; }
};

struct LaunchRule {
  std::array<AxisRule, 3> axes;
  std::vector<Parameter> parameters;  // Without the macros that only follow the block.
  std::vector<BlockMacro> macros;
  std::vector<ResultRule> results;
  // Where some parameters can only change together: the values that they may have.
  std::vector<Configuration> combinations;
  bool is_never_tall = false;     // The block's second side is at most its first.
  std::string grid_parameter;     // For GridRule::any.
  bool uses_formula = false;      // The request's, in place of `axes`.
  bool tables_grow = false;       // Shared memory that is no multiple of the block grows with it too.
  std::int64_t most_threads = 0;  // In a block, where that is under the device's limit.

  Parameter* parameter(const std::string& name);
  const Parameter* parameter(const std::string& name) const;
  // Adds it, or replaces the one of that name.
  void set(const Parameter& parameter);
  bool varies_block() const;
  bool varies_anything() const;
};

// Nothing varies. The constants that were asked for are parameters with only their defaults.
LaunchRule unchanged_launch(const GivenLaunch& given);

Problem problem_of(const GivenLaunch& given, const LaunchRule& rule);

// Gives the buffers their rules. `blocks` is the expression for how many blocks are launched.
void apply_result_rules(const std::vector<ResultRule>& results, const std::string& blocks, KernelSpec& kernel);

// Whether some of the launch's shared memory has a size that says nothing of the block, as a table has.
bool has_shared_table(const GivenLaunch& given);

}  // namespace warpfit::settling
