// The sketch that the source suggests: its quantities, its block, and what the grid covers.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "scaffold/block_shapes.hpp"
#include "scaffold/integer_values.hpp"
#include "scaffold/packed_strides.hpp"
#include "scaffold/sized_sketch.hpp"
#include "scaffold/sketch.hpp"

namespace warpfit::scaffold {
namespace {

using QuantityKind = Quantity::Kind;
using AxisBasis = SketchAxis::Basis;

constexpr double smallest_extent_macro = 128;
// For what the source leaves open.
constexpr int usual_items = 4;
constexpr int usual_tile_depth = 8;

// The host's variables that are passed as integers, each with the name of the first argument that it becomes.
std::map<HostVariable, std::string> passed_variables(const Subject& subject) {
  std::map<HostVariable, std::string> passed;
  for (const KernelInput* input : subject.inputs.of_kind(KernelInput::Kind::integer)) {
    if (!input->argument) continue;
    if (const auto variable = subject.site.argument_variable(*input->argument, input->binding.path))
      passed.emplace(*variable, input->name);
  }
  return passed;
}

bool names_variable(const SyntaxNode& node, int variable) {
  if (node.kind == SyntaxNode::Kind::variable && node.id == variable) return true;
  return std::ranges::any_of(node.children,
                             [variable](const SyntaxNode& child) { return names_variable(child, variable); });
}

class FirstSketch {
 public:
  explicit FirstSketch(const Subject& subject)
      : subject_(subject), uses_(subject.uses), names_(subject.names), host_names_(passed_variables(subject)) {}

  Sketch make() {
    for (const Setting& setting : subject_.chosen.settings) add_setting(setting);
    for (const KernelInput* input : subject_.inputs.of_kind(KernelInput::Kind::integer)) add_argument(*input);
    for (const KernelInput* input : subject_.inputs.of_kind(KernelInput::Kind::integer)) follow_host(*input);
    pack_strides();
    for (std::size_t axis = 0; axis < axis_count; ++axis) sketch_.axes[axis].step = step_along(axis);
    choose_block();
    for (std::size_t axis = 0; axis < axis_count; ++axis) choose_extent(axis);
    keep_divisors_of_formulas_small();
    widen_unguarded_rows();
    forget_sizes_of_one_block();
    if (uses_.needs_positive_data) sketch_.float_data = Sketch::FloatData::one_to_two;
    return std::move(sketch_);
  }

 private:
  // In `x + y * pitch + z * plane`, two threads share an element unless each stride spans all that the smaller ones do.
  bool spans_another_stride(const std::string& name) const {
    return std::ranges::any_of(uses_.strides, [&](const std::vector<std::string>& strides) {
      const auto is_smaller = [&](const std::string& other) {
        return other != name && (other.empty() || sketch_.find(other) != nullptr || uses_.limits.contains(other));
      };
      return std::ranges::count(strides, name) > 0 && std::ranges::count_if(strides, is_smaller) > 1;
    });
  }

  std::size_t grid_axes() const { return std::ranges::count(uses_.axes, true, &AxisUse::uses_block_index); }

  // A tile's side is about as large as a block's, and what a thread repeats is small.
  int open_value(const std::string& name) const {
    const bool has_rows_of_threads = uses_.axes[1].uses_thread_index;
    const int side = has_rows_of_threads ? 16 : grid_axes() > 1 ? 32 : 256;
    for (const AxisUse& axis : uses_.axes) {
      const Polynomial step = axis.step.value_or(axis.stride.value_or(1));
      if (!step.has(name)) continue;
      const auto is_other_factor = [&](const std::string& other) {
        return other != name && (subject_.chosen.setting(other) != nullptr || other.starts_with("blockDim"));
      };
      const bool repeats = axis.uses_block_size || uses_.bounds_a_loop(name);
      return repeats && std::ranges::any_of(step.names(), is_other_factor) ? usual_items : side;
    }
    const bool sizes_tile = std::ranges::any_of(uses_.regions, [&](const auto& entry) {
      return entry.second.is_shared && std::ranges::count(entry.second.size_names, name) > 0;
    });
    if (!sizes_tile) return usual_items;
    return side == 32 ? usual_tile_depth : side;
  }

  void add_setting(const Setting& setting) {
    const bool is_open = setting.origin == Setting::Origin::open && setting.value.is_int();
    const bool may_be_size = setting.value.is_int() && !setting.template_position && !setting.is_asked;
    const bool is_large = may_be_size && !is_open && setting.value.as_double() >= smallest_extent_macro;
    const auto in_step = [&](const AxisUse& axis) { return axis.step && axis.step->has(setting.name); };
    const bool measures_data = uses_.limits_grid(setting.name) ||
                               (is_large && uses_.extents.contains(setting.name) && !sizes_fixed_array(setting.name));
    if (may_be_size && (is_open || is_large) && measures_data && std::ranges::none_of(uses_.axes, in_step)) {
      sketch_.quantities.push_back(
          {.name = names_.take(lower_case(setting.name)),
           .kind = uses_.limits.contains(setting.name) ? QuantityKind::length : QuantityKind::pitch,
           .known = is_open ? std::nullopt : std::optional(setting.value.as_double()),
           .macro = setting.name});
      // The footprint knows it by the macro's name.
      sketch_.quantities.push_back(
          {.name = setting.name, .kind = QuantityKind::formula, .formula = Expression(sketch_.quantities.back().name)});
      return;
    }
    sketch_.settings.set(setting.name, is_open && !setting.is_asked ? open_value(setting.name) : setting.value);
  }

  bool sizes_fixed_array(const std::string& name) const {
    return std::ranges::any_of(
        uses_.regions, [&](const auto& entry) { return std::ranges::count(entry.second.size_names, name) > 0; });
  }

  QuantityKind kind_of_size(const std::string& name) const {
    if (!uses_.extents.contains(name) || uses_.limits.contains(name) || uses_.divisors.contains(name))
      return QuantityKind::length;
    if (grid_axes() == 1 && uses_.only_counts_rows(name)) return QuantityKind::length;
    if (spans_another_stride(name)) return QuantityKind::plane;
    const bool is_row_of_a_thread = grid_axes() == 1 && uses_.axes[0].stride.value_or(1).has(name);
    return is_row_of_a_thread ? QuantityKind::length : QuantityKind::pitch;
  }

  void add_argument(const KernelInput& input) {
    if (sketch_.find(input.name) != nullptr) return;
    const std::optional<double> constant = constant_for(input, uses_);
    sketch_.quantities.push_back({.name = input.name,
                                  .kind = constant ? QuantityKind::constant : kind_of_size(input.name),
                                  .number = constant.value_or(0),
                                  .known = known_value(input, uses_)});
  }

  // An argument that the host code computes from others keeps that relation at every size.
  void follow_host(const KernelInput& input) {
    if (!input.argument || sketch_.find(input.name)->kind == QuantityKind::formula) return;
    HostVariables others;
    for (const auto& [variable, name] : passed_variables(subject_)) {
      if (name != input.name && !depends_on(name, input.name)) others.insert(variable);
    }
    const auto formula = subject_.site.argument_formula(*input.argument, input.binding.path, others);
    if (!formula || !formula->uses_any(others)) return;
    std::string text;
    for (const HostFormula::Piece& piece : formula->pieces) text += piece.variable ? name_for(piece) : piece.text;
    const Expression expression(text);
    const auto is_circular = [&](const std::string& name) { return depends_on(name, input.name); };
    if (std::ranges::any_of(expression.names(), is_circular)) return;
    Quantity& quantity = *sketch_.find(input.name);
    quantity.kind = QuantityKind::formula;
    quantity.formula = expression;
  }

  void pack_strides() {
    std::set<std::string> open;
    for (const KernelInput* input : subject_.inputs.of_kind(KernelInput::Kind::integer)) {
      const Quantity& quantity = *sketch_.find(input->name);
      const auto follows_it = [&](const Quantity& other) {
        return other.kind == QuantityKind::formula && depends_on(other.name, quantity.name);
      };
      if (quantity.is_size() && !quantity.known && std::ranges::none_of(sketch_.quantities, follows_it))
        open.insert(quantity.name);
    }
    for (const auto& [name, stride] : packed_strides(uses_, open)) {
      const auto is_circular = [&](const std::string& other) { return depends_on(other, name); };
      if (std::ranges::any_of(stride.names(), is_circular)) continue;
      *sketch_.find(name) = {
          .name = name, .kind = QuantityKind::formula, .formula = Expression(stride.text()), .packed_stride = stride};
    }
  }

  bool depends_on(const std::string& name, const std::string& other) const {
    return sketch_.sources_of(Polynomial::named(name)).contains(other);
  }

  std::string name_for(const HostFormula::Piece& piece) {
    if (const auto named = host_names_.find(*piece.variable); named != host_names_.end()) return named->second;
    if (piece.value && *piece.value < smallest_known_size) return fmt::format("{}", *piece.value);
    sketch_.quantities.push_back({.name = names_.take(piece.text), .known = piece.value});
    return host_names_[*piece.variable] = sketch_.quantities.back().name;
  }

  // What the host subtracts or divides by is a window or a step, and what the grid is computed from is a size.
  void keep_divisors_of_formulas_small() {
    std::set<std::string> shrinking;
    for (const Quantity& derived : sketch_.quantities) {
      if (derived.kind != QuantityKind::formula || derived.packed_stride) continue;
      for (const std::string& name : derived.formula.names()) {
        const Quantity* source = sketch_.find(name);
        if (source != nullptr && !source->known && source->kind != QuantityKind::formula && shrinks_with(derived, name))
          shrinking.insert(name);
      }
    }
    for (Quantity& quantity : sketch_.quantities) {
      if (shrinking.contains(quantity.name) && !uses_.divisors.contains(quantity.name)) {
        quantity.kind = QuantityKind::constant;
        quantity.number = usual_radius;
      }
    }
    for (const SketchAxis& axis : sketch_.axes) {
      const std::set<std::string> sources = sketch_.sources_of(axis.extent);
      for (Quantity& quantity : sketch_.quantities) {
        if (!sources.contains(quantity.name) || shrinking.contains(quantity.name)) continue;
        const bool is_unused = !uses_.offsets.contains(quantity.name) && !uses_.extents.contains(quantity.name);
        const bool is_small = quantity.known && *quantity.known < smallest_known_size;
        if (quantity.is_size() || (is_unused && !is_small)) quantity.kind = QuantityKind::length;
      }
    }
  }

  // With no guard, nothing tells which sizes the grid's sides belong to. No row may then be shorter than any of them.
  void widen_unguarded_rows() {
    if (grid_axes() < 2 || std::ranges::count(sketch_.axes, AxisBasis::assumed, &SketchAxis::basis) == 0) return;
    for (Quantity& quantity : sketch_.quantities) {
      if (quantity.kind == QuantityKind::length && !uses_.bounds_a_loop(quantity.name) && !is_taken(quantity.name))
        quantity.kind = QuantityKind::pitch;
    }
  }

  // A program that sweeps over sizes starts with its smallest, and one block's work tells nothing of a GPU.
  void forget_sizes_of_one_block() {
    const SizedSketch sized(subject_, sketch_);
    for (std::size_t axis = 0; axis < axis_count; ++axis) {
      if (sized.value(Polynomial::named(grid_symbol(axis)), sized.size()) > 1) return;
    }
    for (Quantity& quantity : sketch_.quantities) {
      if (!quantity.known || quantity.kind == QuantityKind::formula || !is_taken(quantity.name)) continue;
      if (!quantity.is_size() && uses_.offsets.contains(quantity.name)) continue;
      quantity.known.reset();
      quantity.kind = QuantityKind::length;
    }
  }

  static bool shrinks_with(const Quantity& derived, const std::string& name) {
    // Each of the others takes a turn at being far larger, so that some difference or quotient is not zero.
    NamedValues small;
    for (const std::string& each : derived.formula.names()) small.set(each, 2);
    return std::ranges::any_of(derived.formula.names(), [&](const std::string& large) {
      const auto at = [&](int value) {
        return derived.formula.evaluate(small.with({{large, 1000}}).with({{name, value}}));
      };
      try {
        return large != name && at(8) < at(2);
      } catch (const InputError&) {
        return false;
      }
    });
  }

  bool is_guarded(std::size_t axis) const {
    const AxisUse& use = uses_.axes[axis];
    return use.extent && !depends_on_data(*use.extent) && !depends_on_data(*use.step);
  }

  Polynomial step_along(std::size_t axis) const {
    return is_guarded(axis) ? *uses_.axes[axis].step : unguarded_step(uses_.axes[axis], axis, sketch_);
  }

  void choose_block() {
    const std::optional<BlockShape> given = given_block(subject_);
    // A launch that uses a guessed setting says nothing of its own.
    const bool uses_guess = std::ranges::any_of(subject_.chosen.settings, [this](const Setting& setting) {
      const Value* value = sketch_.settings.find(setting.name);
      return value != nullptr && !(*value == setting.value);
    });
    sketch_.is_block_given = given && !uses_guess;
    const BlockShape shape = sketch_.is_block_given ? *given : likely_blocks(subject_, sketch_).front();
    for (std::size_t axis = 0; axis < axis_count; ++axis) sketch_.axes[axis].threads = shape[axis];
  }

  bool is_taken(const std::string& name) const {
    const auto counts_blocks = [&](const SketchAxis& axis) { return sketch_.sources_of(axis.extent).contains(name); };
    return uses_.limits_grid(name) || std::ranges::any_of(sketch_.axes, counts_blocks);
  }

  // With no guard, the size that the blocks most likely cover.
  const Quantity* covered_size(std::size_t axis, std::optional<double> covered) const {
    const auto first_that = [&](const auto& suits) -> const Quantity* {
      const auto found = std::ranges::find_if(sketch_.quantities, [&](const Quantity& quantity) {
        return quantity.kind != QuantityKind::formula && !is_taken(quantity.name) && suits(quantity);
      });
      return found == sketch_.quantities.end() ? nullptr : &*found;
    };
    if (covered) return first_that([&](const Quantity& quantity) { return quantity.known == covered; });
    const auto is_row_of_next_axis = [&](const Quantity& quantity) {
      const auto strides = [&](const AxisUse& use) { return use.stride && use.stride->has(quantity.name); };
      return !quantity.known && quantity.is_size() && !strides(uses_.axes[axis]) &&
             std::ranges::any_of(uses_.axes, strides);
    };
    if (const Quantity* row = first_that(is_row_of_next_axis)) return row;
    const auto counts_nothing_else = [&](const Quantity& quantity) {
      return !quantity.known && quantity.is_size() && quantity.kind != QuantityKind::plane &&
             uses_.multipliers.contains(quantity.name) && !uses_.bounds_a_loop(quantity.name) &&
             !uses_.divisors.contains(quantity.name) && !uses_.axes[axis].stride.value_or(1).has(quantity.name);
    };
    if (const Quantity* free = first_that(counts_nothing_else)) return free;
    return first_that([&](const Quantity& quantity) { return !quantity.known && is_never_read(quantity.name); });
  }

  bool is_never_read(const std::string& name) const {
    const std::vector<const KernelInput*> integers = subject_.inputs.of_kind(KernelInput::Kind::integer);
    const auto input = std::ranges::find(integers, name, &KernelInput::name);
    return input != integers.end() && !names_variable(subject_.chosen.code().body, (*input)->binding.variable);
  }

  void choose_extent(std::size_t axis) {
    SketchAxis& planned = sketch_.axes[axis];
    const auto blocks = subject_.site.grid(axis);
    if (is_guarded(axis)) {
      planned.extent = *uses_.axes[axis].extent;
      planned.basis = AxisBasis::guard;
      return;
    }
    const bool is_used = uses_.axes[axis].uses_block_index || (uses_.is_partial() && !uses_.folded[axis]);
    if (is_used && follow_host_grid(subject_, axis, sketch_)) return;
    if (!uses_.axes[axis].uses_block_index && (!is_used || !blocks || blocks->number == 1)) return;

    std::optional<double> covered;
    if (blocks && blocks->number > 1) covered = blocks->number * SizedSketch::step_of(sketch_, axis);
    const Quantity* size = covered_size(axis, covered);
    if (size == nullptr) return sketch_.invent_extent(axis, names_, covered);
    sketch_.find(size->name)->kind = QuantityKind::length;
    planned.extent = Polynomial::named(size->name);
    planned.basis = covered ? AxisBasis::host : AxisBasis::assumed;
  }

  const Subject& subject_;
  const Footprint& uses_;
  NamePool names_;
  std::map<HostVariable, std::string> host_names_;
  Sketch sketch_;
};

}  // namespace

Sketch first_sketch(const Subject& subject) { return FirstSketch(subject).make(); }

Polynomial unguarded_step(const AxisUse& use, std::size_t axis, const Sketch& sketch) {
  std::vector<Polynomial> steps;
  for (std::optional<Polynomial> step : {use.step, use.stride}) {
    if (!step || depends_on_data(*step)) continue;
    // With the lengths of its rows taken out, a stride counts rows.
    for (const std::string& name : step->names()) {
      const Quantity* quantity = sketch.find(name);
      const bool is_row_length = quantity != nullptr && quantity->kind != Quantity::Kind::constant;
      if (is_row_length || name.starts_with("gridDim")) step = step->with(name, 1);
    }
    // A stride in bytes leaves a fraction of an element.
    if (step->constant().value_or(1) < 1) step = 1;
    if (use.step || step->terms().size() == 1) steps.push_back(*step);
  }
  if (steps.empty()) return use.uses_block_size && use.uses_block_index ? Polynomial::named(block_symbol(axis)) : 1;
  // Either may still hold a factor that belongs to one thread, such as the fields of its element.
  constexpr double typical_factor = 32;
  const auto typical = [](const Polynomial& step) {
    return step.evaluate([](const std::string&) { return typical_factor; });
  };
  return std::ranges::min(steps, {}, typical);
}

std::optional<std::string> host_grid_text(const Subject& subject, std::size_t axis, const NamedValues& macros) {
  std::map<HostVariable, std::string> names = passed_variables(subject);
  HostVariables passed;
  for (const auto& entry : names) passed.insert(entry.first);
  const auto formula = subject.site.grid_formula(axis, passed);
  if (!formula || !formula->uses_any(passed)) return std::nullopt;

  for (std::size_t other = 0; other < axis_count; ++other) {
    if (const auto variable = subject.site.block_variable(other)) names.emplace(*variable, block_symbol(other));
  }
  std::string text;
  for (const HostFormula::Piece& piece : formula->pieces) {
    const bool is_passed = piece.variable && passed.contains(*piece.variable);
    if (!is_passed && macros.find(piece.macro) != nullptr) {
      text += piece.macro;
    } else if (!piece.variable) {
      text += piece.text;
    } else if (names.contains(*piece.variable)) {
      text += names.at(*piece.variable);
    } else if (piece.value) {
      text += fmt::format("{}", *piece.value);
    } else {
      return std::nullopt;
    }
  }
  return text;
}

bool follow_host_grid(const Subject& subject, std::size_t axis, Sketch& sketch) {
  const std::optional<std::string> text = host_grid_text(subject, axis, {});
  if (!text) return false;
  const std::string name = std::string("host_grid.") + "xyz"[axis];
  sketch.quantities.push_back(
      {.name = name, .kind = Quantity::Kind::formula, .formula = Expression(*text), .is_invented = true});
  sketch.axes[axis].extent = Polynomial::named(name);
  sketch.axes[axis].step = 1;
  sketch.axes[axis].basis = SketchAxis::Basis::host;
  return true;
}

}  // namespace warpfit::scaffold
