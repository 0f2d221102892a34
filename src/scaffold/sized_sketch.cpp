#include "scaffold/sized_sketch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <tuple>

#include "core/text.hpp"

namespace warpfit::scaffold {
namespace {

// What the integers of a buffer lie below, if they are flags or count the turns of a loop.
constexpr double flag_limit = 2;
constexpr double turns_limit = 16;

bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.' || c == '@';
}

// A name, a number, or one call.
bool is_operand(const std::string& text) {
  int depth = 0;
  return std::ranges::all_of(text, [&depth](char c) {
    depth += c == '(' ? 1 : c == ')' ? -1 : 0;
    return depth > 0 || c == ')' || is_name_character(c);
  });
}

}  // namespace

SizedSketch::SizedSketch(const Subject& subject, Sketch sketch)
    : subject_(&subject), sketch_(std::move(sketch)), footprint_(subject.uses) {
  for (const SketchAxis& axis : sketch_.axes) grid_sizes_.merge(sketch_.sources_of(axis.extent));
  choose_sizes();

  // With the launch and the sizes known, a trace can tell which of two limits is the tighter.
  std::map<std::string, double> numbers;
  for (const Quantity& quantity : sketch_.quantities) {
    if (quantity.kind == Quantity::Kind::constant) numbers[quantity.name] = quantity.number;
  }
  std::map<std::string, double> typical;
  for (std::size_t axis = 0; axis < axis_count; ++axis) {
    // The last block overshoots a guard.
    const bool is_guarded = footprint_.axes[axis].extent && sketch_.axes[axis].basis != SketchAxis::Basis::assumed;
    typical[grid_symbol(axis)] = blocks(axis, size_) + (is_guarded ? 1 : 0);
  }
  footprint_ = subject.trace(numbers, [&](const std::string& name) {
    const auto known = typical.find(name);
    return known != typical.end() ? known->second : typical[name] = value_of(name, size_);
  });
  choose_sizes();
}

double SizedSketch::step_of(const Sketch& sketch, std::size_t axis) {
  return sketch.axes[axis].step.evaluate([&](const std::string& name) {
    for (std::size_t other = 0; other < axis_count; ++other) {
      if (name == block_symbol(other)) return sketch.axes[other].threads;
    }
    if (const Value* setting = sketch.settings.find(name)) return setting->as_double();
    const Quantity* quantity = sketch.find(name);
    return quantity != nullptr && quantity->kind == Quantity::Kind::constant ? quantity->number : 1;
  });
}

double SizedSketch::value_of(const std::string& name, const Size& size) const {
  if (const Value* given = size.find(name)) return given->as_double();
  if (const Quantity* quantity = sketch_.find(name)) {
    if (quantity->kind != Quantity::Kind::formula) return quantity->number;
    NamedValues scope;
    for (const std::string& inner : quantity->formula.names())
      scope.set(inner, static_cast<std::int64_t>(value_of(inner, size)));
    return quantity->formula.evaluate(scope).as_double();
  }
  if (const Value* setting = sketch_.settings.find(name)) return setting->as_double();
  if (name.starts_with('@')) return value(integer_limit(name.substr(1)), size) - 1;
  const std::size_t axis = name.back() - 'x';
  return name == block_symbol(axis) ? sketch_.axes.at(axis).threads : blocks(axis, size);
}

double SizedSketch::value(const Polynomial& formula, const Size& size) const {
  return formula.evaluate([&](const std::string& name) { return value_of(name, size); });
}

double SizedSketch::blocks(std::size_t axis, const Size& size) const {
  return std::ceil(value(sketch_.axes.at(axis).extent, size) / value(sketch_.axes.at(axis).step, size));
}

Polynomial SizedSketch::integer_limit(const std::string& buffer) const {
  const RegionUse& use = subject_->uses.regions.at(buffer);
  if (use.indexes_fixed_array) return flag_limit;
  if (use.counts_turns) return turns_limit;
  const std::vector<const KernelInput*> buffers = subject_->inputs.of_kind(KernelInput::Kind::buffer);
  const auto input = std::ranges::find(buffers, buffer, &KernelInput::name);
  const bool holds_wide_integers = input != buffers.end() && (*input)->element().kind == SourceType::Kind::number &&
                                   !is_floating((*input)->element().element) && (*input)->element().size >= sizeof(int);
  if (use.holds_indexes() && holds_wide_integers) {
    // The likeliest is the largest of those that count the threads.
    const auto likelihood = [&](const Quantity& quantity) {
      return std::tuple(quantity.is_size(), sketch_.sources_of(sketch_.axes[0].extent).contains(quantity.name),
                        quantity.known.value_or(INFINITY));
    };
    const auto size = std::ranges::max_element(sketch_.quantities, {}, likelihood);
    if (size != sketch_.quantities.end() && size->is_size()) {
      const Polynomial count = Polynomial::named(size->name);
      return use.delimits_ranges ? count * usual_range_length + 1 : count;
    }
  }
  return use.holds_flags || sketch_.has_small_integers ? flag_limit : usual_integer_limit;
}

Polynomial SizedSketch::with_numbers(Polynomial formula, const NamedValues& kept) const {
  for (const std::string& name : formula.names()) {
    if (name.starts_with('@')) formula = formula.with(name, integer_limit(name.substr(1)) - 1);
    const Quantity* quantity = sketch_.find(name);
    if (quantity != nullptr && quantity->packed_stride) formula = formula.with(name, *quantity->packed_stride);
  }
  for (std::size_t axis = 0; axis < axis_count; ++axis) {
    const SketchAxis& planned = sketch_.axes[axis];
    const bool is_covered_exactly = planned.step == Polynomial(1) || planned.basis == SketchAxis::Basis::assumed;
    const auto blocks = planned.extent.divided_by(planned.step);
    if (is_covered_exactly && blocks) formula = formula.with(grid_symbol(axis), *blocks);
  }
  for (const std::string& name : formula.names()) {
    const Quantity* quantity = sketch_.find(name);
    const bool is_number =
        quantity != nullptr ? quantity->kind == Quantity::Kind::constant : !name.starts_with("gridDim");
    if (is_number && kept.find(name) == nullptr) formula = formula.with(name, value_of(name, {}));
  }
  return formula;
}

std::string SizedSketch::expanded(const std::string& text, const NamedValues& kept) const {
  std::string result;
  for (auto at = text.begin(); at != text.end();) {
    const auto end = std::find_if_not(at, text.end(), is_name_character);
    const std::string word(at, end == at ? at + 1 : end);
    at += std::ssize(word);
    const Quantity* quantity = sketch_.find(word);
    const bool is_call = at != text.end() && *at == '(';
    std::string meaning = word;
    if (is_call || kept.find(word) != nullptr) {
      result += word;
      continue;
    }
    if (quantity != nullptr && quantity->kind == Quantity::Kind::formula) {
      meaning = expanded(quantity->formula.text(), kept);
    } else if (word.starts_with("gridDim.")) {
      meaning = grid_text(word.back() - 'x');
    } else if (word.starts_with("blockDim.") || sketch_.settings.find(word) != nullptr ||
               (quantity != nullptr && !quantity->is_size())) {
      meaning = fmt::format("{:.0f}", value_of(word, {}));
    }
    const bool starts_argument = result.empty() || result.ends_with('(') || result.ends_with(", ");
    const bool ends_argument = at == text.end() || *at == ',' || *at == ')';
    const bool stands_alone = meaning == word || (starts_argument && ends_argument) || is_operand(meaning);
    result += stands_alone ? meaning : "(" + meaning + ")";
  }
  return result;
}

std::string SizedSketch::text(const Polynomial& formula) const { return text(formula, {}); }

std::string SizedSketch::text(const Polynomial& formula, const NamedValues& kept) const {
  return expanded(with_numbers(formula, kept).text(), kept);
}

std::string SizedSketch::blocks_text(const Polynomial& extent, const Polynomial& step, const NamedValues& kept) const {
  const Polynomial plain_step = with_numbers(step, kept);
  if (plain_step == Polynomial(1)) return text(extent, kept);
  const double number = plain_step.constant().value_or(0);
  const auto quotient = with_numbers(extent, kept).divided_by(plain_step);
  const bool is_whole_step = number >= 1 && number == std::floor(number);
  const bool is_one_ratio = quotient && quotient->terms().size() == 1;
  if (quotient && (!is_whole_step || is_one_ratio)) return text(*quotient, kept);
  return fmt::format("ceil_div({}, {})", text(extent, kept), text(plain_step, kept));
}

std::string SizedSketch::grid_text(std::size_t axis) const {
  std::string blocks = blocks_text(sketch_.axes.at(axis).extent, sketch_.axes.at(axis).step);
  // Blocks that wait for each other must all be resident, and a kernel that reads the grid's size adapts to it.
  if (!footprint_.has_grid_barrier || !footprint_.axes.at(axis).uses_grid_size) return blocks;
  return axis == 0 ? fmt::format("min({}, device.units)", blocks) : "1";
}

std::vector<Polynomial> SizedSketch::largest(const std::vector<Polynomial>& candidates) const {
  // The chosen sizes, and then each size in turn made far larger and far smaller.
  std::vector<Size> samples = {size_, cpu_size_};
  for (const auto& [name, number] : cpu_size_) {
    samples.push_back(cpu_size_.with({{name, number.as_int() * 64}}));
    samples.push_back(cpu_size_.with({{name, std::max<std::int64_t>(1, number.as_int() / 4)}}));
  }
  std::vector<Polynomial> kept;
  for (const Size& sample : samples) {
    const auto at_sample = [&](const Polynomial& formula) { return value(formula, sample); };
    const auto best = std::ranges::max_element(candidates, {}, at_sample);
    const auto is_as_large = [&](const Polynomial& known) { return at_sample(known) >= at_sample(*best); };
    if (best != candidates.end() && std::ranges::none_of(kept, is_as_large)) kept.push_back(*best);
  }
  return kept;
}

}  // namespace warpfit::scaffold
