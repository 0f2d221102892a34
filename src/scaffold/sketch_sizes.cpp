// The part of a SizedSketch that chooses the sizes. Those of one kind get one value, so that a row's pitch is at least
// its length even where nothing tells which row it belongs to.
#include <algorithm>
#include <cmath>

#include "scaffold/sized_sketch.hpp"

namespace warpfit::scaffold {

struct SizedSketch::Limits {
  double bytes;
  double turns;        // Of the innermost loop, over all threads.
  double most_turns;   // Past this, even the usual length of a loop is cut.
  double longest;      // Of a size that the grid does not cover.
  double more_blocks;  // Than the least that show whether a launch is right.
  bool keeps_known;    // The source's own values stay as they are.
};

namespace {

constexpr double largest_guessed_size = 0x1p22;
constexpr double smallest_extent = 4;
// A tile's depth usually divides this.
constexpr double usual_length = 32;
// Of a size that only splits a flat position into rows and planes.
constexpr double longest_row = 64;
constexpr double most_dynamic_shared_bytes = 32 << 10;
// By the number of axes. The variants with the largest blocks and tiles must still have several.
constexpr std::array<double, axis_count> least_blocks = {16, 4, 2};
constexpr std::array<double, axis_count> least_extent = {4096, 128, 32};

std::int64_t whole(double number) { return static_cast<std::int64_t>(number); }

double power_of_two_within(double number) { return std::exp2(std::floor(std::log2(std::max(number, 1.0)))); }

}  // namespace

void SizedSketch::choose_sizes() {
  // A few milliseconds on a GPU, and a fraction of a second on an emulator. The source's own sizes may be much larger.
  constexpr Limits guessed{0x1p27, 0x1p31, 0x1p34, largest_guessed_size, 32, true};
  constexpr Limits cut{0x1p31, 0x1p38, 0x1p40, largest_guessed_size, 32, false};
  const double longest_on_cpu = footprint_.is_partial() ? longest_row : most_block_threads;
  const Limits cpu{0x1p21, 0x1p16, 0x1p21, longest_on_cpu, sketch_.has_few_blocks ? 0.25 : 1, false};

  array_limits_.clear();
  Size smallest;
  for (const Quantity& quantity : sketch_.quantities) {
    if (quantity.is_size())
      smallest.set(quantity.name, whole(std::min(smallest_extent, quantity.known.value_or(INFINITY))));
  }
  for (const Quantity& quantity : sketch_.quantities) {
    if (!quantity.is_size() || quantity.known || !fits_fixed_arrays(quantity.name, smallest)) continue;
    double most = largest_guessed_size;
    while (!fits_fixed_arrays(quantity.name, smallest.with({{quantity.name, whole(most)}}))) most /= 2;
    if (most < largest_guessed_size) array_limits_[quantity.name] = most;
  }

  size_ = largest_within(guessed);
  if (const Cost cost = cost_at(size_); cost.bytes > cut.bytes || cost.turns > cut.turns) size_ = largest_within(cut);
  cpu_size_ = largest_within(cpu);
}

bool SizedSketch::is_too_large_for_cpu() const {
  // The turns of a loop are only an estimate, so this leaves a doubtful case to the trial run.
  constexpr Cost hopeless{0x1p28, 0x1p32};
  const Cost cost = cost_at(cpu_size_);
  return cost.bytes > hopeless.bytes || cost.turns > hopeless.turns;
}

Size SizedSketch::largest_within(const Limits& limits) const {
  const auto cost_of = [&](double extent, double length) { return cost_at(sizes_at(extent, length, limits)); };
  const auto length_for = [&](double extent) { return std::clamp(extent, usual_length, limits.longest); };
  const auto fits = [&](double extent) {
    const Cost cost = cost_of(extent, length_for(extent));
    return cost.bytes <= limits.bytes && cost.turns <= limits.turns;
  };
  double extent = smallest_extent;
  while (extent < largest_guessed_size && fits(2 * extent)) extent *= 2;

  double length = length_for(extent);
  while (length > smallest_extent && cost_of(extent, length).turns > limits.most_turns) length /= 2;
  // A row that a block's threads share costs no more turns until it is longer than the block.
  const double turns = cost_of(extent, length).turns;
  while (length < std::min(limits.longest, most_block_threads)) {
    const Cost longer = cost_of(extent, 2 * length);
    if (longer.turns > turns || longer.bytes > limits.bytes) break;
    length *= 2;
  }
  return sizes_at(extent, length, limits);
}

double SizedSketch::most_of(const Quantity& quantity, const Limits& limits) const {
  const auto array_limit = array_limits_.find(quantity.name);
  const double most = array_limit != array_limits_.end() ? array_limit->second : INFINITY;
  return limits.keeps_known || quantity.known ? quantity.known.value_or(most) : most;
}

Size SizedSketch::sizes_at(double extent, double length, const Limits& limits) const {
  Size size;
  for (const Quantity& quantity : sketch_.quantities) {
    if (!quantity.is_size()) continue;
    const double wanted = grid_sizes_.contains(quantity.name) ? extent : length;
    const bool stays = limits.keeps_known && quantity.known;
    size.set(quantity.name, whole(stays ? *quantity.known : std::min(wanted, most_of(quantity, limits))));
  }
  span_several_blocks(size, limits);
  fit_rows(size, length, limits);
  return size;
}

void SizedSketch::span_several_blocks(Size& size, const Limits& limits) const {
  const auto is_used = [](const SketchAxis& axis) { return axis.basis != SketchAxis::Basis::unused; };
  const std::size_t rank = std::max<std::size_t>(1, std::ranges::count_if(sketch_.axes, is_used)) - 1;
  for (std::size_t axis = 0; axis < axis_count; ++axis) {
    const SketchAxis& planned = sketch_.axes[axis];
    const std::set<std::string> sources = sketch_.sources_of(planned.extent);
    const bool has_one_row_each = planned.threads == 1 && axis > 0;
    const double for_extent =
        has_one_row_each ? 0 : least_extent[rank] / std::max(planned.threads, step_of(sketch_, axis));
    const double for_each_axis = std::pow(limits.more_blocks, 1.0 / static_cast<double>(rank + 1));
    const double wanted = std::max(2.0, std::max(least_blocks[rank], for_extent) *
                                            (for_each_axis < 1 ? for_each_axis : std::floor(for_each_axis)));
    while (blocks(axis, size) < wanted) {
      const Quantity* smallest = nullptr;
      for (const Quantity& quantity : sketch_.quantities) {
        if (!quantity.is_size() || !sources.contains(quantity.name)) continue;
        const double now = size.at(quantity.name).as_double();
        const bool can_grow = now < std::min(most_of(quantity, limits), largest_guessed_size);
        if (can_grow && (smallest == nullptr || now < size.at(smallest->name).as_double())) smallest = &quantity;
      }
      if (smallest == nullptr) break;
      size.set(smallest->name, whole(std::min(2 * size.at(smallest->name).as_double(), most_of(*smallest, limits))));
    }

    // With no guard, a last block that reached past the extent would write into the next row.
    const Quantity* only = sources.size() == 1 ? sketch_.find(*sources.begin()) : nullptr;
    if (only == nullptr || !only->is_size() || only->known || planned.basis != SketchAxis::Basis::assumed) continue;
    const double step = std::max(1.0, std::ceil(step_of(sketch_, axis)));
    size.set(only->name, whole(std::ceil(size.at(only->name).as_double() / step) * step));
  }
}

// Pitches span the rows that the grid covers, and the rows that a flat position is split into must fit in the grid.
void SizedSketch::fit_rows(Size& size, double length, const Limits& limits) const {
  double widest = 1;
  double positions = 1;
  for (const SketchAxis& axis : sketch_.axes) {
    const double extent = value(axis.extent, size);
    positions *= extent;
    for (const std::string& name : sketch_.sources_of(axis.extent))
      widest = std::max({widest, extent, value_of(name, size)});
  }
  const auto splits_position = [&](const Quantity& quantity) {
    return quantity.is_size() && footprint_.divisors.contains(quantity.name) && !grid_sizes_.contains(quantity.name);
  };
  const auto rows = static_cast<double>(std::ranges::count_if(sketch_.quantities, splits_position));
  const double row = std::clamp(power_of_two_within(std::pow(positions, 1 / (rows + 1))), smallest_extent, longest_row);
  const double side = sketch_.axes[1].basis == SketchAxis::Basis::unused ? length : widest;

  for (const Quantity& quantity : sketch_.quantities) {
    if (!quantity.is_size() || grid_sizes_.contains(quantity.name) || (limits.keeps_known && quantity.known)) continue;
    double number = size.at(quantity.name).as_double();
    if (quantity.kind == Quantity::Kind::pitch) number = widest;
    if (quantity.kind == Quantity::Kind::plane) number = side * side;
    if (splits_position(quantity)) number = std::min(number, row);
    size.set(quantity.name, whole(std::min(number, most_of(quantity, limits))));
  }
  match_edges_to_rows(size, limits);
}

// Where a flat position is split into coordinates, a size that spans one of them is as long as their rows.
void SizedSketch::match_edges_to_rows(Size& size, const Limits& limits) const {
  double row = 0;
  for (const auto& [name, value] : size) {
    if (footprint_.divisors.contains(name)) row = std::max(row, value.as_double());
  }
  if (row == 0 || sketch_.axes[1].basis != SketchAxis::Basis::unused) return;
  for (const Quantity& quantity : sketch_.quantities) {
    const bool spans_a_coordinate =
        footprint_.limits.contains(quantity.name) || footprint_.only_counts_rows(quantity.name);
    const bool is_edge = spans_a_coordinate && !footprint_.bounds_a_loop(quantity.name);
    const bool is_free =
        !quantity.known && !grid_sizes_.contains(quantity.name) && !footprint_.divisors.contains(quantity.name);
    if (quantity.kind == Quantity::Kind::length && is_edge && is_free)
      size.set(quantity.name, whole(std::min(row, most_of(quantity, limits))));
  }
}

// Whether shared memory, and the arrays of a declared size, hold every index that depends on the size.
bool SizedSketch::fits_fixed_arrays(const std::string& name, const Size& size) const {
  for (const auto& [region, use] : footprint_.regions) {
    // What the grid covers is spread over the blocks, so a bound that ties it to one block's memory is only loose.
    if (use.is_shared ? grid_sizes_.contains(name) : use.fixed_size == 0) continue;
    const double room = use.fixed_size > 0 ? static_cast<double>(use.fixed_size) : most_dynamic_shared_bytes;
    std::vector<Polynomial> ends = use.ends;
    if (sketch_.fitted_ends.contains(region)) ends.push_back(sketch_.fitted_ends.at(region).bytes);
    for (const Polynomial& end : ends) {
      if (sketch_.sources_of(end).contains(name) && value(end, size) > room) return false;
    }
  }
  return true;
}

SizedSketch::Cost SizedSketch::cost_at(const Size& size) const {
  double threads = 1;
  for (std::size_t axis = 0; axis < axis_count; ++axis) threads *= blocks(axis, size) * sketch_.axes[axis].threads;
  Cost cost{.turns = threads};
  for (const std::vector<Polynomial>& nest : footprint_.loop_nests) {
    double turns = threads;
    for (const Polynomial& loop : nest) turns *= std::max(1.0, value(loop, size));
    cost.turns = std::max(cost.turns, turns);
  }
  for (const auto& [region, use] : footprint_.regions) {
    if (use.fixed_size > 0 || use.is_shared) continue;
    const auto fitted = sketch_.fitted_ends.find(region);
    double bytes = use.is_unsure ? threads * sizeof(float) : 0;
    if (fitted != sketch_.fitted_ends.end()) bytes = value(fitted->second.bytes, size);
    for (const Polynomial& end : use.ends) bytes = std::max(bytes, value(end, size));
    cost.bytes += bytes;
  }
  return cost;
}

}  // namespace warpfit::scaffold
