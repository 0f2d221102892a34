// The part of a LaunchPlan that chooses the sizes, and states counts in terms of them.
#include <algorithm>
#include <cmath>

#include "scaffold/launch_plan.hpp"

namespace warpfit::scaffold {
namespace {

// Of a loop that only repeats its work.
constexpr double usual_repeats = 8;
// Of a size that only splits a flat position into rows and planes.
constexpr double usual_row = 64;

struct SizeLimits {
  double bytes;
  double turns;  // Of the innermost loop, over all threads.
};
// A few milliseconds on a GPU, and a fraction of a second on an emulator. The source's own sizes may be much larger.
constexpr SizeLimits guessed_limits{0x1p27, 0x1p31};
constexpr SizeLimits source_limits{0x1p31, 0x1p38};
constexpr SizeLimits cpu_limits{0x1p22, 0x1p16};
constexpr double largest_guessed_size = 0x1p22;
constexpr double largest_source_size = 0x1p30;

}  // namespace

// Every size is as large as the source makes it, or as the limits allow. Sizes that are cut are all cut to one number,
// so that a row's pitch stays at least its width.
void LaunchPlan::choose_sizes(bool for_cpu) {
  const bool all_known =
      std::ranges::all_of(sizes_, [](const PlannedSize& size) { return size.source_value.has_value(); });
  const SizeLimits limits = for_cpu ? cpu_limits : all_known ? source_limits : guessed_limits;
  const bool has_unknown_count = std::ranges::any_of(footprint_.regions, [](const auto& entry) {
    return entry.second.is_unsure && !entry.second.is_shared && entry.second.fixed_size == 0;
  });
  std::map<std::string, double> caps;
  for (const PlannedSize& size : sizes_) {
    const auto has_it = [&](const Polynomial& value) { return value.has(size.name); };
    const bool shapes_data = std::ranges::any_of(axes_, has_it, &PlannedAxis::extent) ||
                             footprint_.divisors.contains(size.name) ||
                             std::ranges::any_of(footprint_.regions, [&](const auto& entry) {
                               return entry.second.is_unsure || std::ranges::any_of(entry.second.ends, has_it);
                             });
    double cap = size.source_value.value_or(shapes_data ? largest_guessed_size : usual_repeats);
    const bool sets_grid = std::ranges::any_of(axes_, has_it, &PlannedAxis::extent);
    if (footprint_.divisors.contains(size.name) && !sets_grid && (for_cpu || !size.source_value))
      cap = std::min(cap, usual_row);
    if (for_cpu && has_unknown_count && sizes_.size() > 1) cap = std::min(cap, usual_row);
    if (for_cpu && !shapes_data) cap = std::min(cap, usual_repeats);
    const auto fits = [&](double value) {
      for (const PlannedSize& other : sizes_) trial_values_[other.name] = value;
      return fits_fixed_arrays(size.name);
    };
    if (!size.source_value && fits(1)) {
      while (!fits(cap)) cap /= 2;
    }
    caps[size.name] = cap;
  }
  // With no guard, a size below a block's step would make rows overlap.
  double least = smallest_size;
  for (const PlannedAxis& axis : axes_) {
    if (!axis.is_guarded)
      least = std::max(least,
                       evaluated(without_parameters(axis.step.with(block_symbol(&axis - axes_.data()), axis.block()))));
  }
  for (double most = largest_source_size;; most /= 2) {
    for (const PlannedSize& size : sizes_) {
      const double cap = size.rank > 1 && !size.source_value ? largest_source_size : caps[size.name];
      trial_values_[size.name] =
          std::min(cap, std::pow(std::min(most, size.source_value ? most : caps[size.name]), size.rank));
    }
    double threads = 1;
    for (const PlannedAxis& axis : axes_)
      threads *= std::ceil(evaluated(axis.extent) / evaluated(axis.step)) * evaluated(axis.block());
    double turns = 1;
    for (const std::vector<Polynomial>& nest : footprint_.loop_nests) {
      double product = 1;
      for (const Polynomial& loop : nest) product *= std::max(1.0, evaluated(loop));
      turns = std::max(turns, product);
    }
    double bytes = 0;
    for (const auto& [name, use] : footprint_.regions) {
      double end = use.is_unsure ? evaluated(generous_count()) * sizeof(float) : 0;
      for (const Polynomial& candidate : use.ends) end = std::max(end, evaluated(candidate));
      bytes += use.fixed_size > 0 ? 0 : end;
    }
    if ((bytes <= limits.bytes && threads * turns <= limits.turns) || most / 2 < least) break;
  }
  for (PlannedSize& size : sizes_) (for_cpu ? size.cpu_value : size.value) = trial_values_[size.name];
}

std::optional<Polynomial> LaunchPlan::index_limit(const std::string& buffer) const {
  const auto use = footprint_.regions.find(buffer);
  if (use == footprint_.regions.end() || sizes_.empty()) return std::nullopt;
  const RegionUse& data = use->second;
  const bool is_index = data.holds_indexes() && !data.indexes_fixed_array && !data.counts_turns;
  const auto inputs = inputs_.of_kind(KernelInput::Kind::buffer);
  const auto input = std::ranges::find(inputs, buffer, &KernelInput::name);
  if (!is_index || input == inputs.end()) return std::nullopt;
  const SourceType& element = (*input)->element();
  if (element.kind != SourceType::Kind::number || is_floating(element.element) || element.size < sizeof(int))
    return std::nullopt;
  const auto covered =
      std::ranges::find_if(sizes_, [&](const PlannedSize& size) { return axes_[0].extent.has(size.name); });
  return Polynomial::named(covered != sizes_.end() ? covered->name : sizes_.front().name);
}

Polynomial LaunchPlan::generous_count() const {
  Polynomial threads = 2;
  for (std::size_t axis = 0; axis < axis_count; ++axis) {
    threads = threads * Polynomial::named(grid_symbol(axis)) * Polynomial::named(block_symbol(axis));
  }
  return threads;
}

Polynomial LaunchPlan::in_parameters(const Polynomial& value) const {
  Polynomial result = value;
  for (const std::string& name : value.names()) {
    if (!name.starts_with('@')) continue;
    const auto limit = index_limit(name.substr(1));
    result = result.with(name, limit ? *limit - 1 : largest_default_integer);
  }
  for (std::size_t axis = 0; axis < axis_count; ++axis) {
    const PlannedAxis& planned = axes_[axis];
    const bool divides = !planned.is_guarded && std::ranges::all_of(sizes_, [&](const PlannedSize& size) {
      const double widest = evaluated(without_parameters(planned.step.with(block_symbol(axis), planned.block())));
      return !planned.extent.has(size.name) ||
             (std::fmod(size.value, widest) == 0 && std::fmod(size.cpu_value, widest) == 0);
    });
    const Polynomial covered = divides ? planned.extent : planned.extent + planned.step - 1;
    // A step such as BLOCK - 2 cannot divide a polynomial, so half of its value stands in for it.
    result =
        result.with(grid_symbol(axis),
                    covered.divided_by(planned.step).value_or(covered * (2 / std::max(1.0, evaluated(planned.step)))));
  }
  // A grid's size that is still there is a divisor, and is at least 1.
  for (std::size_t axis = 0; axis < axis_count; ++axis)
    result = result.with(grid_symbol(axis), 1).with(block_symbol(axis), axes_[axis].block());
  for (const Setting& setting : chosen_.settings) {
    if (setting.use == Setting::Use::fixed && setting.value.is_int())
      result = result.with(setting.name, setting.value.as_double());
  }
  return result;
}

// Each term takes the values of the parameters that make it largest.
Polynomial LaunchPlan::without_parameters(const Polynomial& value) const {
  Polynomial result;
  for (const auto& [powers, coefficient] : value.terms()) {
    Polynomial term(powers, coefficient);
    for (const auto& [name, power] : powers) {
      const Setting* setting = setting_named(name);
      if (setting == nullptr || setting->use == Setting::Use::size) continue;
      const std::vector<Value> values = setting->values.empty() ? std::vector{setting->value} : setting->values;
      const Value& extreme = (power > 0) == (coefficient > 0) ? *std::max_element(values.begin(), values.end())
                                                              : *std::min_element(values.begin(), values.end());
      term = term.with(name, extreme.is_number() ? std::max(extreme.as_double(), power < 0 ? 1.0 : 0.0) : 1);
    }
    result = result + term;
  }
  return result;
}

Polynomial LaunchPlan::in_sizes(const Polynomial& value) const { return without_parameters(in_parameters(value)); }

std::vector<Polynomial> LaunchPlan::largest(std::vector<Polynomial> candidates) const {
  // The chosen sizes, and then each size in turn made far larger and far smaller.
  std::vector<std::map<std::string, double>> samples(2);
  for (const PlannedSize& size : sizes_) {
    samples[0][size.name] = size.value;
    samples[1][size.name] = size.cpu_value;
  }
  for (const PlannedSize& size : sizes_) {
    for (const double factor : {64.0, 1 / 4.0}) {
      samples.push_back(samples[1]);
      samples.back()[size.name] = std::max(1.0, size.cpu_value * factor);
    }
  }
  std::vector<Polynomial> kept;
  for (const auto& sample : samples) {
    const auto at_sample = [&](const Polynomial& value) {
      return value.evaluate(
          [&](const std::string& name) { return sample.contains(name) ? sample.at(name) : value_of(name); });
    };
    const auto best = std::ranges::max_element(candidates, {}, at_sample);
    const auto is_as_large = [&](const Polynomial& known) { return at_sample(known) >= at_sample(*best); };
    if (best != candidates.end() && std::ranges::none_of(kept, is_as_large)) kept.push_back(*best);
  }
  return kept;
}

}  // namespace warpfit::scaffold
