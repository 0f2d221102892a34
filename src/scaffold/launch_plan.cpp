#include "scaffold/launch_plan.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"

namespace warpfit::scaffold {
namespace {

// What a size is taken for before it has been chosen. It is larger than any block, as real sizes are.
constexpr double provisional_size = 4096;
// A macro below this is more likely an order or a width than the extent of the data.
constexpr double smallest_extent_macro = 128;
// An unknown number is usually guessed as 1, which is the least likely to upset a formula. But a kernel that only
// scales its data in place would then change nothing, and could not be verified.
constexpr double in_place_factor = 1.5;

}  // namespace

LaunchPlan::LaunchPlan(ChosenKernel& chosen, const KernelInputs& inputs, const LaunchSite& site, NamePool& names)
    : chosen_(chosen), inputs_(inputs), site_(site), names_(names) {
  // The first trace tells what each integer is for. The second has numbers in place of those that are not sizes.
  for (const KernelInput* input : inputs.of_kind(KernelInput::Kind::integer))
    integers_[input->name] = Polynomial::named(input->name);
  for (std::size_t axis = 0; axis < axis_count; ++axis)
    axes_[axis].threads = site.block(axis).value_or(HostValue{16}).number;
  footprint_ = trace(chosen.code());
  // An overlap that was taken for a size has made every position negative, so it is settled first.
  for (const KernelInput* input : inputs.of_kind(KernelInput::Kind::integer)) {
    if (footprint_.overlaps.contains(input->name)) integers_[input->name] = input->host_value.value_or(1);
  }
  if (!footprint_.overlaps.empty()) footprint_ = trace(chosen.code());
  classify_integers();
  rank_strides();
  classify_settings();
  footprint_ = trace(chosen.code());
  for (std::size_t axis = 0; axis < axis_count; ++axis) choose_block(axis);
  for (std::size_t axis = 0; axis < axis_count; ++axis) choose_grid(axis);
  has_grid_ = true;
  forget_sizes_of_one_block();
  for (std::size_t axis = 0; axis < axis_count; ++axis) choose_block_values(axis);
  // The third knows the launch, so it can tell which of two limits is the tighter.
  choose_sizes(false);
  footprint_.regions = trace(chosen.code()).regions;
  choose_sizes(true);
  choose_sizes(false);
}

Footprint LaunchPlan::trace(const SurveyedFunction& kernel) const {
  FootprintQuery query{.survey = &chosen_.source.survey, .kernel = &kernel, .typical = [this](const std::string& name) {
                         return value_of(name);
                       }};
  using Kind = KernelInput::Kind;
  for (const Kind kind : {Kind::integer, Kind::other_number, Kind::buffer, Kind::local_memory}) {
    for (const KernelInput* input : inputs_.of_kind(kind)) {
      Binding binding = input->binding;
      if (kind == Kind::integer) binding.integer = integers_.at(input->name);
      if (kind == Kind::other_number && input->type->kind != SourceType::Kind::number)
        binding.integer = other_value(*input);
      const std::vector<int>& own = chosen_.code().parameters;
      const auto position = static_cast<std::size_t>(std::ranges::find(own, binding.variable) - own.begin());
      if (position < std::min(own.size(), kernel.parameters.size())) binding.variable = kernel.parameters[position];
      query.bindings.push_back(std::move(binding));
    }
  }
  for (const Setting& setting : chosen_.settings) {
    if (setting.value.is_int())
      query.symbolic_constants[setting.source_name] = {setting.name, setting.value.as_double()};
  }
  return trace_footprint(query);
}

Setting* LaunchPlan::setting_named(const std::string& name) const {
  const auto found = std::ranges::find(chosen_.settings, name, &Setting::name);
  return found == chosen_.settings.end() ? nullptr : &*found;
}

double LaunchPlan::value_of(const std::string& name) const {
  if (const auto trial = trial_values_.find(name); trial != trial_values_.end()) return trial->second;
  for (std::size_t axis = 0; axis < axis_count; ++axis) {
    const PlannedAxis& planned = axes_[axis];
    if (name == block_symbol(axis)) return evaluated(planned.block());
    if (name != grid_symbol(axis)) continue;
    // A guarded launch overshoots, so the guard is always the tighter limit.
    if (!has_grid_) return provisional_size * provisional_size;
    return std::ceil(evaluated(planned.extent) / evaluated(planned.step)) + (planned.is_guarded ? 1 : 0);
  }
  if (name.starts_with('@')) {
    const auto limit = index_limit(name.substr(1));
    return limit ? evaluated(*limit) - 1 : largest_default_integer;
  }
  if (const Setting* setting = setting_named(name); setting != nullptr && setting->value.is_number()) {
    const bool is_unchosen_size = setting->use == Setting::Use::size && setting->origin == Setting::Origin::open;
    return is_unchosen_size ? provisional_size : setting->value.as_double();
  }
  return suggested_small_value(name).value_or(provisional_size);
}

double LaunchPlan::evaluated(const Polynomial& value) const {
  return value.evaluate([this](const std::string& name) { return value_of(name); });
}

double LaunchPlan::other_value(const KernelInput& input) const {
  if (input.host_value) return *input.host_value;
  if (!input.type->enumerators.empty()) return static_cast<double>(input.type->enumerators.front().value);
  if (!is_floating(input.type->element)) return 1;
  const bool has_pure_output =
      std::ranges::any_of(footprint_.regions, [](const auto& entry) { return entry.second.is_write_only(); });
  return suggested_end_of_range(input.name).value_or(has_pure_output ? 1 : in_place_factor);
}

void LaunchPlan::classify_integers() {
  for (const KernelInput* input : inputs_.of_kind(KernelInput::Kind::integer)) {
    const std::string& name = input->name;
    if (integers_.at(name).constant() || std::ranges::count(sizes_, name, &PlannedSize::name) > 0) continue;
    const bool is_offset = footprint_.offsets.contains(name);
    const bool ends_a_buffer = std::ranges::any_of(footprint_.regions, [&](const auto& entry) {
      return std::ranges::any_of(entry.second.ends, [&](const Polynomial& end) { return end.has(name); });
    });
    const bool measures_data = suggests_extent(name) || ends_a_buffer;
    // A border that is subtracted from a position also moves that position's limit, and still is no size.
    const bool is_extent = footprint_.extents.contains(name)
                               ? measures_data || !is_offset || footprint_.divisors.contains(name)
                               : measures_data && !is_offset;
    const auto small = input->host_value > smallest_size ? std::nullopt : suggested_small_value(name);
    if (is_extent && !small && input->type->size > 1 && input->host_value.value_or(0) >= 0) {
      sizes_.push_back({.name = name, .source_value = input->host_value > 0.0 ? input->host_value : std::nullopt});
    } else if (is_offset && !small) {
      // An offset that the source chose for its own sizes could lie beyond the smaller ones for a CPU.
      integers_[name] = std::abs(input->host_value.value_or(0)) < smallest_size ? input->host_value.value_or(0) : 0;
    } else {
      integers_[name] = input->host_value.value_or(small.value_or(1));
    }
  }
}

// In `x + y * pitch + z * plane`, two threads share an element unless each stride spans all that the smaller ones do.
void LaunchPlan::rank_strides() {
  for (PlannedSize& size : sizes_) {
    if (footprint_.limits.contains(size.name) || footprint_.divisors.contains(size.name)) continue;
    std::optional<int> rank;
    for (const std::vector<std::string>& strides : footprint_.strides) {
      if (std::ranges::count(strides, size.name) == 0 || strides.size() < 2) continue;
      const auto is_smaller = [&](const std::string& other) {
        const auto found = std::ranges::find(sizes_, other, &PlannedSize::name);
        return other.empty() || (found != sizes_.end() && (&*found < &size || footprint_.limits.contains(other)));
      };
      rank = std::max(rank.value_or(0), static_cast<int>(std::ranges::count_if(strides, is_smaller)));
    }
    // Strides of matrices with different widths also meet in one index, and nothing is gained by ranking those lower.
    size.rank = std::max(1, rank.value_or(1));
  }
}

// A setting becomes a parameter only with evidence: the user's word, a block size in the launch (see choose_block), a
// name that tuners use, or, where nothing defines it, its setting how much of the data a block takes.
void LaunchPlan::classify_settings() {
  for (Setting& setting : chosen_.settings) {
    if (setting.origin == Setting::Origin::declared || !setting.value.is_int() || !setting.in_kernel) continue;
    const bool is_open = setting.origin == Setting::Origin::open;
    const bool shapes_blocks = std::ranges::any_of(
        footprint_.axes, [&](const AxisUse& axis) { return axis.extent && axis.step->has(setting.name); });
    const double value = setting.value.as_double();
    const bool limits_grid = std::ranges::any_of(
        footprint_.axes, [&](const AxisUse& axis) { return axis.extent && axis.extent->has(setting.name); });
    if (!limits_grid && (suggests_tuning(setting.source_name) || (is_open && shapes_blocks))) {
      setting.use = Setting::Use::parameter;
      setting.values = whole_values(value > 8 ? std::set{std::floor(value / 2), value, value * 2}
                                              : std::set<double>{1, 2, 4, 8, value});
      if (!is_open && value <= 1 && !footprint_.extents.contains(setting.name) && !shapes_blocks)
        setting.values = whole_values({value, value + 1});
    } else if (!setting.template_position && footprint_.extents.contains(setting.name) &&
               (is_open ? !suggested_small_value(setting.name) : value >= smallest_extent_macro)) {
      setting.use = Setting::Use::size;
      setting.name = names_.take(lower_case(setting.name));
      sizes_.push_back({.name = setting.name, .source_value = is_open ? std::nullopt : std::optional(value)});
    }
  }
}

std::vector<Value> whole_values(const std::set<double>& numbers) {
  std::vector<Value> values;
  values.reserve(numbers.size());
  for (const double number : numbers) values.emplace_back(static_cast<std::int64_t>(number));
  return values;
}

}  // namespace warpfit::scaffold
