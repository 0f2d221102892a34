#include "scaffold/footprint.hpp"

#include <algorithm>

#include "scaffold/kernel_trace.hpp"

namespace warpfit::scaffold {
namespace {

// A guard on `i / width` stops `i` itself at `height * width`.
void count_whole_positions(AxisUse& axis) {
  if (!axis.extent || axis.step->terms().size() != 1) return;
  Polynomial::Powers divisors;
  for (const auto& [name, power] : axis.step->terms().begin()->first) {
    if (power < 0) divisors[name] = -power;
  }
  axis.extent = *axis.extent * Polynomial(divisors, 1);
  axis.step = *axis.step * Polynomial(divisors, 1);
}

}  // namespace

std::string block_symbol(std::size_t axis) { return std::string("blockDim.") + "xyz"[axis]; }
std::string grid_symbol(std::size_t axis) { return std::string("gridDim.") + "xyz"[axis]; }
std::string largest_value_symbol(const std::string& buffer) { return "@" + buffer; }

bool depends_on_data(const Polynomial& value) {
  return std::ranges::any_of(value.names(), [](const std::string& name) { return name.starts_with('@'); });
}

bool Footprint::is_partial() const {
  return std::ranges::any_of(regions, [](const auto& entry) {
    const RegionUse& use = entry.second;
    return use.is_unsure && !use.is_shared && use.fixed_size == 0 && use.appended_by.empty();
  });
}

bool Footprint::only_counts_rows(const std::string& symbol) const {
  const auto is_a_stride = [&symbol](const auto& entry) { return entry.second.strides.contains(symbol); };
  return joint_multipliers.contains(symbol) && std::ranges::none_of(regions, is_a_stride);
}

bool Footprint::limits_grid(const std::string& symbol) const {
  return std::ranges::any_of(axes, [&](const AxisUse& axis) { return axis.extent && axis.extent->has(symbol); });
}

bool Footprint::moves_guarded_blocks(const std::string& symbol) const {
  return std::ranges::any_of(axes, [&](const AxisUse& axis) { return axis.extent && axis.step->has(symbol); });
}

bool Footprint::bounds_a_loop(const std::string& symbol) const {
  return std::ranges::any_of(loop_nests, [&](const std::vector<Polynomial>& nest) {
    return std::ranges::any_of(nest, [&](const Polynomial& turns) { return turns.has(symbol); });
  });
}

std::string element_key(const std::string& array, std::size_t index) {
  return index == 0 ? array : array + "." + std::to_string(index);
}

Footprint trace_footprint(const FootprintQuery& query) {
  Footprint footprint = KernelTrace(query, {}).run();
  if (footprint.folded != FoldedAxes()) footprint = KernelTrace(query, footprint.folded).run();
  for (AxisUse& axis : footprint.axes) count_whole_positions(axis);
  return footprint;
}

}  // namespace warpfit::scaffold
