// What a kernel does with its arguments, in terms of its sizes and its launch. It is found by running the kernel's
// syntax tree on symbols. That gives formulas, which a run cannot, but they are only proposals: trial runs check them.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "frontend/survey.hpp"
#include "scaffold/polynomial.hpp"

namespace warpfit::scaffold {

constexpr std::size_t axis_count = 3;
constexpr double warp_threads = 32;
constexpr double most_block_threads = 1024;

// The symbols that stand for the launch's shape, and for the largest integer that a buffer holds.
std::string block_symbol(std::size_t axis);
std::string grid_symbol(std::size_t axis);
std::string largest_value_symbol(const std::string& buffer);
bool depends_on_data(const Polynomial& value);
// The name under which `extern __shared__` arrays appear among the regions.
constexpr std::string_view dynamic_shared_region = "extern __shared__";

// The path of an array's element. The first has the array's own, since a pointer to either is the same.
std::string element_key(const std::string& array, std::size_t index);

// What an argument, a field of one, or a device variable holds.
struct Binding {
  int variable = -1;  // Indexes Survey::variables.
  std::string path;   // ".grid.nx" for a field, else empty.
  std::optional<Polynomial> integer;
  std::string region;  // The buffer that it points to.
  std::size_t element_bytes = 0;
  bool is_shared = false;  // It is OpenCL's local memory.
  bool is_array = false;   // It is the region itself.
};

// An integer that by itself multiplies a position in a buffer.
struct StrideUse {
  double unit_bytes = 0;
  std::size_t depth = 0;  // Lower for a position that changes between threads that are nearer to each other.
};

// A buffer, or an array of shared or constant memory.
struct RegionUse {
  bool is_read = false;
  bool is_written = false;
  bool is_unsure = false;          // An index had no bound, or the pointer went to code that was not followed.
  std::vector<Polynomial> ends;    // In bytes. The largest is where the accesses end.
  std::vector<Polynomial> starts;  // Those that lie before the pointer.
  std::map<std::string, StrideUse> strides;
  std::size_t element_bytes = 0;  // Of a buffer, as the kernel is given it.
  std::size_t widest_access = 0;
  std::size_t fixed_size = 0;           // Of an array whose size the source declares.
  std::vector<std::string> size_names;  // The names in that declaration.
  bool is_shared = false;
  bool is_written_by_block = false;  // A whole block writes to one place.
  bool is_written_by_thread = false;
  bool is_atomic = false;
  // How its integers are used.
  bool indexes_reads = false;
  bool indexes_writes = false;
  bool indexes_fixed_array = false;
  bool delimits_ranges = false;  // As the row offsets of a sparse matrix do.
  bool counts_turns = false;
  bool holds_flags = false;           // They are tested for being a constant.
  bool is_counter = false;            // Threads add to it atomically, and so may each get a number of their own.
  std::set<std::string> appended_by;  // The counters whose numbers tell threads where to write in this region.

  bool has_result_per_block() const { return is_written_by_block && !is_written_by_thread; }
  bool holds_indexes() const { return indexes_reads || indexes_writes || delimits_ranges || counts_turns; }
};

struct AxisUse {
  bool uses_thread_index = false;
  bool uses_block_index = false;
  bool uses_block_size = false;
  bool uses_grid_size = false;
  std::optional<Polynomial> step;    // How far the kernel's position moves from one block to the next.
  std::optional<Polynomial> extent;  // The position at which a guard stops the threads.
  std::optional<Polynomial> stride;  // How many elements the results move from one block to the next.
};

// Along such an axis the blocks only continue a row of blocks, as in `blockIdx.y * gridDim.x + blockIdx.x`, so one will
// do.
using FoldedAxes = std::array<bool, axis_count>;

struct Footprint {
  std::map<std::string, RegionUse> regions;
  std::array<AxisUse, axis_count> axes;
  FoldedAxes folded{};
  std::set<std::string> extents;            // Symbols that limit a position or multiply one.
  std::set<std::string> offsets;            // Symbols that are added to an index, or are a lower limit.
  std::set<std::string> divisors;           // Symbols that a position is divided by, so they are the lengths of rows.
  std::set<std::string> multipliers;        // Those of `extents` that multiply a position.
  std::set<std::string> joint_multipliers;  // Those that do so together, as `nx` and `ny` do in `z * nx * ny`.
  std::set<std::string> subtracted;         // Symbols that an index only falls with, as with the padding of an image.
  std::set<std::string> shorten_rows;       // Symbols that the length of a row only falls with: a window, or its step.
  std::set<std::string> row_terms;          // Symbols that the length of a row is computed from, beside others.
  // Of a coordinate that is tested against the edge of the data, such as `y * step + k < height` for `k < window`.
  std::set<std::string> steps;
  std::set<std::string> windows;
  std::set<std::string> team_sizes;  // Symbols that the block's size is divided by.
  std::set<std::string> limits;      // Those of `extents` that limit a position.
  std::set<std::vector<std::string>>
      strides;                     // For each access, the lone symbols that multiply its positions. "" is 1.
  std::set<std::string> overlaps;  // Symbols that shorten the step from one block to the next.
  std::vector<std::vector<Polynomial>> loop_nests;  // The turns of the loops around each innermost loop.
  bool needs_positive_data = false;                 // It takes roots or logarithms, or divides.
  bool has_grid_barrier = false;

  // Whether some index could not be followed, so that an integer with no known use may still have one.
  bool is_partial() const;
  // As `rows` does in `(plane * rows + row) * cols`, where `cols` is a stride.
  bool only_counts_rows(const std::string& symbol) const;
  bool limits_grid(const std::string& symbol) const;
  // It is in the step from one block to the next, along an axis that has a guard.
  bool moves_guarded_blocks(const std::string& symbol) const;
  bool bounds_a_loop(const std::string& symbol) const;
};

struct FootprintQuery {
  const Survey* survey = nullptr;
  const SurveyedFunction* kernel = nullptr;
  std::vector<Binding> bindings;
  // The macros and template parameters that stay symbols, with their values in the surveyed source.
  std::map<std::string, double> symbolic_constants;
  Polynomial::Valuation typical;
};

Footprint trace_footprint(const FootprintQuery& query);

}  // namespace warpfit::scaffold
