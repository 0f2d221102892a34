#include "scaffold/footprint_log.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "core/text.hpp"

namespace warpfit::scaffold {
namespace {

// What is assumed of a loop whose turns depend on the data, or cannot be told.
constexpr double unknown_loop_turns = 16;

std::string only_name(const Polynomial& value) { return *value.names().begin(); }

// Keeps only the larger of two that differ by a constant.
void add_extreme(std::vector<Polynomial>& extremes, const Polynomial& value, double direction) {
  for (Polynomial& known : extremes) {
    if (const auto difference = (value - known).constant()) {
      if (*difference * direction > 0) known = value;
      return;
    }
  }
  extremes.push_back(value);
}

Polynomial without_varying(Polynomial value) {
  for (const std::string& name : value.names()) {
    if (Bounds::varies(name)) value = value.with(name, 0);
  }
  return value;
}

}  // namespace

FootprintLog::FootprintLog(Bounds& bounds, const FoldedAxes& folded) : bounds_(bounds), footprint_{.folded = folded} {
  const auto below = [&](const std::string& count) {
    return only_name(bounds_.add({.lows = {0}, .highs = {Polynomial::named(count) - 1}}));
  };
  for (std::size_t axis = 0; axis < axis_count; ++axis) block_index_[axis] = below(grid_symbol(axis));
  for (std::size_t axis = 0; axis < axis_count; ++axis) thread_index_[axis] = below(block_symbol(axis));
}

Polynomial FootprintLog::launch_value(std::string_view name, std::size_t axis) {
  if (footprint_.folded.at(axis) && name == "blockIdx") return 0;
  if (footprint_.folded.at(axis) && name == "gridDim") return 1;
  AxisUse& use = footprint_.axes.at(axis);
  use.uses_thread_index |= name == "threadIdx";
  use.uses_block_index |= name == "blockIdx";
  use.uses_block_size |= name == "blockDim";
  use.uses_grid_size |= name == "gridDim";
  if (name == "threadIdx") return Polynomial::named(thread_index_[axis]);
  if (name == "blockIdx") return Polynomial::named(block_index_[axis]);
  return Polynomial::named(name == "blockDim" ? block_symbol(axis) : grid_symbol(axis));
}

// In terms of thread indexes, loop counters and loaded numbers, as far as estimates go.
Polynomial FootprintLog::estimated(Polynomial value) {
  for (bool changed = true; std::exchange(changed, false);) {
    for (const std::string& name : value.names()) {
      if (!Bounds::varies(name) || !bounds_.at(name).estimate) continue;
      value = value.with(name, *bounds_.at(name).estimate);
      changed = true;
    }
  }
  return value;
}

void FootprintLog::access(const std::string& region, const std::optional<Polynomial>& offset, std::size_t bytes,
                          bool writes, const Conditions& conditions) {
  RegionUse& use = footprint_.regions[region];
  (writes ? use.is_written : use.is_read) = true;
  use.widest_access = std::max(use.widest_access, bytes);
  const auto highest = offset ? bounds_.highest(*offset, conditions) : std::nullopt;
  if (highest) add_extreme(use.ends, *highest + static_cast<double>(bytes), 1);
  use.is_unsure |= !highest;
  if (!offset) return;
  if (const auto lowest = bounds_.lowest(*offset, conditions); lowest && bounds_.typical(*lowest) < 0) {
    add_extreme(use.starts, *lowest, -1);
  }
  const Polynomial position = estimated(*offset);
  note_symbols(position, conditions);
  for (const Polynomial& condition : conditions) {
    if (std::ranges::count(loop_conditions_, condition) == 0) note_tested_coordinate(condition);
  }
  note_index_data(position, use, writes);
  if (use.is_shared) return;
  note_strides(position, use);
  const auto moves_with = [&](const auto& names) {
    return std::ranges::any_of(names, [&](const std::string& name) { return position.has(name); });
  };
  use.is_written_by_block |= writes && moves_with(block_index_) && !moves_with(thread_index_);
  use.is_written_by_thread |= writes && moves_with(thread_index_);
  const auto element_bytes = static_cast<double>(std::max<std::size_t>(use.element_bytes, 1));
  const Polynomial elements = position * (1.0 / static_cast<double>(std::max<std::size_t>(bytes, 1)));
  for (std::size_t axis = 0; axis < axis_count; ++axis) {
    note_axis(axis, elements, conditions);
    // A vector load reads several of the elements that the index counts.
    const Polynomial stride = without_varying(position.coefficient_of(block_index_[axis])) * (1 / element_bytes);
    std::optional<Polynomial>& known = footprint_.axes[axis].stride;
    const bool takes_over = !known || (writes && !has_written_stride_[axis]);
    if (!takes_over || bounds_.typical(stride) <= 0) continue;
    known = stride;
    has_written_stride_[axis] = writes;
  }
}

void FootprintLog::note_symbols(const Polynomial& offset, const Conditions& conditions) {
  for (const auto& [powers, coefficient] : offset.terms()) {
    const bool has_position = Bounds::varies(Polynomial(powers, 1));
    auto& symbols = has_position ? footprint_.extents : footprint_.offsets;
    for (const auto& [name, power] : powers) {
      symbols.insert(name);
      if (has_position) footprint_.multipliers.insert(name);
    }
  }
  footprint_.subtracted.merge(offset.lessening_names());
  std::set<std::string> strides;
  for (const std::string& name : offset.names()) {
    if (!Bounds::varies(name) || std::ranges::count(block_index_, name) > 0) continue;
    std::set<std::string> factors = offset.coefficient_of(name).names();
    std::erase_if(factors, [](const std::string& factor) { return !is_identifier(factor); });
    if (factors.size() <= 1) strides.insert(factors.empty() ? "" : *factors.begin());
  }
  footprint_.strides.emplace(strides.begin(), strides.end());
  for (const std::string& block : block_index_) {
    const Polynomial step = offset.coefficient_of(block);
    const auto is_positive = [](const auto& term) { return term.second > 0; };
    const bool is_difference =
        std::ranges::any_of(step.terms(), is_positive) && !std::ranges::all_of(step.terms(), is_positive);
    if (is_difference) footprint_.overlaps.merge(step.lessening_names());
  }
  for (const Polynomial& condition : conditions) {
    if (!Bounds::varies(condition)) continue;
    const Polynomial limit = without_varying(estimated(condition));
    const bool is_upper_limit = bounds_.typical(condition - without_varying(condition)) < 0;
    for (const auto& [powers, coefficient] : limit.terms()) {
      for (const auto& entry : powers) {
        if (coefficient > 0 && is_upper_limit) footprint_.limits.insert(entry.first);
        (coefficient > 0 && is_upper_limit ? footprint_.extents : footprint_.offsets).insert(entry.first);
      }
    }
  }
}

// A thread's place along x comes first, then what it works out from that, the other axes, and last its own loops.
std::size_t FootprintLog::depth_of(const std::string& position) const {
  if (position == thread_index_[0]) return 0;
  for (std::size_t axis = 0; axis < axis_count; ++axis) {
    if (position == thread_index_[axis] || position == block_index_[axis]) return 2 + axis;
  }
  return turns_by_counter_.contains(position) ? 2 + axis_count : 1;
}

void FootprintLog::note_strides(const Polynomial& offset, RegionUse& use) {
  for (const auto& [powers, coefficient] : offset.terms()) {
    std::vector<std::string> positions;
    std::vector<std::string> symbols;
    for (const auto& [name, power] : powers) {
      if (Bounds::varies(name)) positions.push_back(name);
      if (is_identifier(name) && power > 0) symbols.push_back(name);
    }
    if (symbols.size() > 1 && !positions.empty()) footprint_.joint_multipliers.insert(symbols.begin(), symbols.end());
    if (symbols.size() != 1 || positions.size() != 1 || coefficient < 1) continue;
    const StrideUse here{coefficient, depth_of(positions.front())};
    StrideUse& known = use.strides.try_emplace(symbols.front(), here).first->second;
    known = {std::min(known.unit_bytes, here.unit_bytes), std::min(known.depth, here.depth)};
  }
}

void FootprintLog::note_tested_coordinate(const Polynomial& test) {
  const Polynomial coordinate = estimated(test);
  const auto is_counter = [this](const std::string& name) { return turns_by_counter_.contains(name); };
  std::set<std::string> moving = coordinate.names();
  std::erase_if(moving, [this](const std::string& name) {
    return !Bounds::varies(name) || !bounds_.at(name).loaded_from.empty();
  });
  const auto position = std::ranges::find_if_not(moving, is_counter);
  if (position == moving.end()) return;
  const bool falls_with_position = bounds_.typical(coordinate.coefficient_of(*position)) < 0;
  const Polynomial rising = coordinate * (falls_with_position ? -1 : 1);
  const Polynomial edge = without_varying(rising);

  for (const std::string& name : moving) {
    const Polynomial factor = rising.coefficient_of(name);
    if (factor.terms().size() != 1 || bounds_.typical(factor) < 0) continue;
    for (const auto& [symbol, power] : factor.terms().begin()->first) {
      if (power > 0) footprint_.steps.insert(symbol);
    }
    // A counter that moves by a whole tile or block walks along the data, and so is no window.
    const bool moves_by_taps = factor.terms().begin()->second == 1 && !factor.has(block_symbol(0));
    if (!is_counter(name) || !moves_by_taps) continue;
    for (const std::string& symbol : turns_by_counter_.at(name).names()) {
      if (!edge.has(symbol)) footprint_.windows.insert(symbol);
    }
  }
}

void FootprintLog::note_clamp(const Polynomial& a, const Polynomial& b) {
  if (Bounds::varies(a) == Bounds::varies(b)) return;
  const auto& [coordinate, edge] = Bounds::varies(a) ? std::tie(a, b) : std::tie(b, a);
  note_tested_coordinate(edge - coordinate);
  if (edge.constant()) return;
  // As in `min(first + window, height)`.
  const Polynomial added = without_varying(estimated(coordinate));
  for (const std::string& symbol : added.names()) {
    if (added.coefficient_of(symbol) == Polynomial(1)) footprint_.windows.insert(symbol);
  }
  note_symbols(0, {edge - (coordinate - added)});
}

// Of the guards around one access the tightest decides how many blocks are of use, and of all accesses the loosest.
void FootprintLog::note_axis(std::size_t axis, const Polynomial& offset, const Conditions& conditions) {
  AxisUse& use = footprint_.axes.at(axis);
  const auto blocks = [&](const AxisUse& guard) {
    return bounds_.typical(*guard.extent) / bounds_.typical(*guard.step);
  };
  AxisUse tightest;
  for (const Polynomial& exact : conditions) {
    const Polynomial condition = estimated(exact);
    const AxisUse guard{.step = without_varying(condition.coefficient_of(block_index_[axis])) * -1,
                        .extent = without_varying(condition) + 1};
    if (bounds_.typical(*guard.step) <= 0 || guard.extent->has(grid_symbol(axis)) || guard.step->has(grid_symbol(axis)))
      continue;
    if (axis > 0 && guard.step->has(grid_symbol(0))) footprint_.folded[axis] = true;
    // A limit on `y * width + x` says how many rows there are, and nothing of the blocks along a row.
    const bool has_wider_axis = std::ranges::any_of(block_index_, [&](const std::string& other) {
      return -bounds_.typical(condition.coefficient_of(other)) > bounds_.typical(*guard.step);
    });
    const bool compares_positions = std::ranges::any_of(condition.names(), [&](const std::string& name) {
      return Bounds::varies(name) && bounds_.typical(condition.coefficient_of(name)) > 0;
    });
    if (has_wider_axis || compares_positions || bounds_.typical(*guard.extent) <= 1) continue;
    if (!tightest.extent || blocks(guard) < blocks(tightest)) tightest = guard;
  }
  if (tightest.extent && (!use.extent || blocks(tightest) > blocks(use))) {
    use.step = tightest.step;
    use.extent = tightest.extent;
  }
  if (use.extent || !offset.has(block_index_[axis])) return;
  // With no guard, the step is the index's own, in units of what a thread adds to it.
  const Polynomial per_block = without_varying(offset.coefficient_of(block_index_[axis]));
  const auto per_thread = per_block.divided_by(without_varying(offset.coefficient_of(thread_index_[axis])));
  if (per_thread && bounds_.typical(*per_thread) >= 1 && (!use.step || !has_thread_step_[axis])) {
    use.step = per_thread;
    has_thread_step_[axis] = true;
  }
}

void FootprintLog::note_index_data(const Polynomial& offset, RegionUse& target, bool writes) {
  for (const std::string& name : offset.names()) {
    if (!Bounds::varies(name) || bounds_.at(name).loaded_from.empty()) continue;
    RegionUse& source = footprint_.regions[bounds_.at(name).loaded_from];
    if (source.is_counter && target.is_shared) continue;
    if (source.is_counter && writes) target.appended_by.insert(bounds_.at(name).loaded_from);
    (writes ? source.indexes_writes : source.indexes_reads) = true;
    source.indexes_fixed_array |= target.fixed_size > 0 || target.is_shared;
  }
}

void FootprintLog::note_equality(const Polynomial& a, const Polynomial& b) {
  const std::set<std::string> names = (a - b).names();
  if (names.size() != 1 || !Bounds::varies(*names.begin())) return;
  const std::string& source = bounds_.at(*names.begin()).loaded_from;
  if (!source.empty()) footprint_.regions[source].holds_flags = true;
}

void FootprintLog::add_uses(const std::string& from, const std::string& to) {
  const RegionUse other = footprint_.regions[from];
  RegionUse& use = footprint_.regions[to];
  use.is_read |= other.is_read;
  use.is_written |= other.is_written;
  use.is_unsure |= other.is_unsure;
  use.widest_access = std::max(use.widest_access, other.widest_access);
  for (const Polynomial& end : other.ends) add_extreme(use.ends, end, 1);
  for (const Polynomial& start : other.starts) add_extreme(use.starts, start, -1);
}

void FootprintLog::enter_loop(const Polynomial& turn, const Conditions& conditions) {
  const std::string counter = only_name(turn);
  bool depends_on_data = false;
  for (const Polynomial& condition : conditions) {
    if (!condition.has(counter)) continue;
    note_symbols(0, {condition});
    loop_conditions_.push_back(condition);
    std::vector<std::string> sources;
    double balance = 0;
    for (const std::string& name : condition.names()) {
      if (!Bounds::varies(name) || bounds_.at(name).loaded_from.empty()) continue;
      sources.push_back(bounds_.at(name).loaded_from);
      balance += bounds_.typical(condition.coefficient_of(name));
    }
    for (const std::string& source : sources) {
      RegionUse& use = footprint_.regions[source];
      (balance == 0 ? use.delimits_ranges : use.counts_turns) = true;
      depends_on_data = true;
    }
  }
  auto last = bounds_.highest(turn, conditions);
  if (last && last->constant()) last = std::floor(*last->constant());
  if (last) bounds_.at(counter).highs = {*last};
  turns_.push_back(last && !depends_on_data ? *last + 1 : unknown_loop_turns);
  turns_by_counter_[counter] = turns_.back();
  footprint_.loop_nests.push_back(turns_);
}

// The counter has then passed its last turn.
void FootprintLog::leave_loop(const Polynomial& turn) {
  for (Polynomial& last : bounds_.at(only_name(turn)).highs) last = last + 1;
  turns_.pop_back();
}

}  // namespace warpfit::scaffold
