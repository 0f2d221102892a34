#include "scaffold/launch_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"

namespace warpfit::scaffold {
namespace {

// What a size is taken for before it has been chosen. It is larger than any block, as real sizes are.
constexpr double provisional_size = 4096;
// A buffer's integers are random and below 100, unless they are indexes.
constexpr double largest_default_integer = 99;
// A macro below this is more likely an order or a width than the extent of the data.
constexpr double smallest_extent_macro = 128;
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
constexpr double smallest_size = 16;

std::vector<Value> whole_values(const std::set<double>& numbers) {
  std::vector<Value> values;
  values.reserve(numbers.size());
  for (const double number : numbers) values.emplace_back(static_cast<std::int64_t>(number));
  return values;
}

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
  if (const auto end = suggested_end_of_range(input.name); end && is_floating(input.type->element)) return *end;
  return input.type->enumerators.empty() ? 1 : static_cast<double>(input.type->enumerators.front().value);
}

void LaunchPlan::classify_integers() {
  for (const KernelInput* input : inputs_.of_kind(KernelInput::Kind::integer)) {
    const std::string& name = input->name;
    if (integers_.at(name).constant() || std::ranges::count(sizes_, name, &PlannedSize::name) > 0) continue;
    const bool is_offset = footprint_.offsets.contains(name);
    const bool ends_a_buffer = std::ranges::any_of(footprint_.regions, [&](const auto& entry) {
      return std::ranges::any_of(entry.second.ends, [&](const Polynomial& end) { return end.has(name); });
    });
    const bool is_extent =
        footprint_.extents.contains(name) || ((suggests_extent(name) || ends_a_buffer) && !is_offset);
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

// The setting that must equal the block's threads along an axis, if there is one.
std::string LaunchPlan::tied_setting(std::size_t axis) const {
  const AxisUse& use = footprint_.axes[axis];
  const std::optional<HostValue> host = site_.block(axis);
  for (const Setting& setting : chosen_.settings) {
    if (host && setting.value.is_int() && host->macro == setting.source_name && setting.use != Setting::Use::size)
      return setting.name;
  }
  for (const Setting& setting : chosen_.settings) {
    if (!setting.value.is_int() || setting.use == Setting::Use::size) continue;
    const bool is_declared = setting.origin == Setting::Origin::declared;
    if (!is_declared && (!setting.in_kernel || (host && setting.origin != Setting::Origin::open &&
                                                host->number != setting.value.as_double())))
      continue;
    if (suggested_block_axis(setting.source_name) == axis || suggested_block_axis(setting.name) == axis)
      return setting.name;
  }
  for (const Setting& setting : chosen_.settings) {
    const bool is_step = !use.uses_block_size && use.step == Polynomial::named(setting.name);
    if (is_step && setting.use != Setting::Use::size &&
        (!host || setting.origin == Setting::Origin::open || host->number == setting.value.as_double()))
      return setting.name;
  }
  // As in `k<32, 6><<<grid, dim3(32, 6)>>>`, where the template's arguments shape a tile in shared memory.
  for (const Setting& setting : chosen_.settings) {
    const bool shapes_tile = std::ranges::any_of(footprint_.regions, [&](const auto& entry) {
      return entry.second.is_shared && std::ranges::count(entry.second.size_names, setting.source_name) > 0;
    });
    if (host && setting.template_position && shapes_tile && setting.value == Value(host->number) &&
        std::ranges::count(axes_, setting.name, &PlannedAxis::block_parameter) == 0)
      return setting.name;
  }
  return "";
}

// Whether the arrays of a declared size hold every index that depends on `symbol`.
bool LaunchPlan::fits_fixed_arrays(const std::string& symbol) const {
  constexpr double most_shared_bytes = 48 << 10;
  for (const auto& [name, use] : footprint_.regions) {
    if (use.fixed_size == 0 && !use.is_shared) continue;
    const bool grows_with_it = std::ranges::any_of(chosen_.settings, [&](const Setting& setting) {
      return setting.name == symbol && std::ranges::count(use.size_names, setting.source_name) > 0;
    });
    const double room = use.fixed_size > 0 ? static_cast<double>(use.fixed_size) : most_shared_bytes;
    for (const Polynomial& end : use.ends) {
      if (!grows_with_it && end.has(symbol) && evaluated(end) > room) return false;
    }
  }
  return true;
}

void LaunchPlan::choose_block(std::size_t axis) {
  const AxisUse& use = footprint_.axes[axis];
  PlannedAxis& planned = axes_[axis];
  const std::optional<HostValue> host = site_.block(axis);
  planned.threads = 1;
  if (!use.uses_thread_index && (!host || host->number == 1)) return;
  planned.block_parameter = tied_setting(axis);
  if (!planned.block_parameter.empty()) return;

  const auto dimensions = std::ranges::count(footprint_.axes, true, &AxisUse::uses_thread_index);
  double room = most_block_threads;
  for (std::size_t earlier = 0; earlier < axis; ++earlier) room /= evaluated(axes_[earlier].block());
  if (const std::vector<std::int64_t>& required = chosen_.kernel.required_block; axis < required.size()) {
    planned.threads = static_cast<double>(required[axis]);
  } else if (host) {
    planned.threads = host->number;
  } else {
    const double usual = dimensions == 1 ? 256 : dimensions == 2 ? 16 : axis == 0 ? 16 : 4;
    planned.threads = std::min(usual, std::floor(room));
    if (chosen_.kernel.most_threads > 0 && dimensions == 1)
      planned.threads = std::min(usual, static_cast<double>(chosen_.kernel.most_threads));
    const auto step = use.step && !use.uses_block_size ? use.step->constant() : std::nullopt;
    if (step > 1.0 && step <= room) {
      // Tiles in shared memory overlap by a halo, so the block is wider than its step.
      const bool has_tile =
          std::ranges::any_of(footprint_.regions, [](const auto& entry) { return entry.second.is_shared; });
      planned.threads = has_tile ? std::exp2(std::ceil(std::log2(*step))) : *step;
      if (!fits_fixed_arrays(block_symbol(axis))) planned.threads = *step;
    }
    const double first = planned.threads;
    while (planned.threads > 1 && !fits_fixed_arrays(block_symbol(axis))) planned.threads /= 2;
    if (!fits_fixed_arrays(block_symbol(axis))) planned.threads = first;
  }
}

void LaunchPlan::choose_grid(std::size_t axis) {
  const AxisUse& use = footprint_.axes[axis];
  PlannedAxis& planned = axes_[axis];
  if (!use.uses_block_index) return;
  const auto has_data = [](const Polynomial& value) {
    return std::ranges::any_of(value.names(), [](const std::string& name) { return name.starts_with('@'); });
  };
  if (use.extent && !has_data(*use.extent) && !has_data(*use.step)) {
    planned.extent = *use.extent;
    planned.step = *use.step;
    planned.is_guarded = true;
    // A limit that ends a whole block short of the size guards the halo after a tile. The tiles cover all of the size.
    const double shortfall = -planned.extent.evaluate([](const std::string&) { return 0.0; });
    if (const auto step = planned.step.constant(); step > 1.0 && shortfall >= step) {
      planned.extent = planned.extent + shortfall;
      planned.is_guarded = false;
    }
    return;
  }
  planned.step = use.step.value_or(use.uses_block_size ? Polynomial::named(block_symbol(axis)) : 1);
  const auto in_step = [&](const PlannedSize& size) { return planned.step.has(size.name); };
  if (std::ranges::any_of(sizes_, in_step) || has_data(planned.step)) planned.step = 1;
  const auto blocks = site_.grid(axis);
  const auto covered = blocks ? std::optional(blocks->number * evaluated(planned.step)) : std::nullopt;
  const auto is_taken = [&](const std::string& name) {
    return std::ranges::any_of(axes_, [&](const PlannedAxis& other) { return other.extent.has(name); }) ||
           std::ranges::any_of(footprint_.axes,
                               [&](const AxisUse& other) { return other.extent && other.extent->has(name); });
  };
  // Where the source's sizes are unknown, its launch still tells which of them the blocks cover.
  for (std::size_t i = 0; !covered && i < inputs_.arguments.size(); ++i) {
    const KernelInput& input = inputs_.arguments[i];
    if (input.kind != KernelInput::Kind::integer || input.host_value || is_taken(input.name) ||
        planned.step.has(input.name) || !site_.grid_follows(axis, i))
      continue;
    if (integers_.at(input.name).constant()) {
      if (input.type->size < sizeof(int)) continue;
      integers_[input.name] = Polynomial::named(input.name);
      sizes_.push_back({.name = input.name});
    }
    planned.extent = Polynomial::named(input.name);
    return;
  }
  const auto size = std::ranges::find_if(sizes_, [&](const PlannedSize& candidate) {
    return covered ? candidate.source_value == covered : !is_taken(candidate.name) && !candidate.source_value;
  });
  if (size != sizes_.end()) {
    planned.extent = Polynomial::named(size->name);
    return;
  }
  const bool is_only_axis = std::ranges::count(footprint_.axes, true, &AxisUse::uses_block_index) == 1;
  const std::string name = planned.step == Polynomial(1) ? "blocks" : "n";
  sizes_.push_back({.name = names_.take(is_only_axis ? name : name + "_" + "xyz"[axis]), .source_value = covered});
  planned.extent = Polynomial::named(sizes_.back().name);
}

// A program that sweeps over sizes starts with its smallest, and one block's work tells nothing of a GPU.
void LaunchPlan::forget_sizes_of_one_block() {
  const auto at_source_sizes = [this](const std::string& name) {
    const auto size = std::ranges::find(sizes_, name, &PlannedSize::name);
    return size != sizes_.end() && size->source_value ? *size->source_value : value_of(name);
  };
  for (const PlannedAxis& axis : axes_) {
    if (axis.extent.evaluate(at_source_sizes) > axis.step.evaluate(at_source_sizes)) return;
  }
  for (PlannedSize& size : sizes_) {
    if (std::ranges::any_of(axes_, [&](const PlannedAxis& axis) { return axis.extent.has(size.name); }))
      size.source_value.reset();
  }
}

void LaunchPlan::choose_block_values(std::size_t axis) {
  const AxisUse& use = footprint_.axes[axis];
  PlannedAxis& planned = axes_[axis];
  const bool is_tied = !planned.block_parameter.empty();
  const auto dimensions = std::ranges::count(footprint_.axes, true, &AxisUse::uses_thread_index);
  if (!is_tied && !use.uses_thread_index && (axis > 0 || dimensions > 0)) return;
  if (!is_tied) {
    // The launch alone uses it, so the source must not have a name like it.
    std::string name = dimensions <= 1 ? "BLOCK" : fmt::format("BLOCK_{}", "XYZ"[axis]);
    while (mentions(chosen_.user_text, name) || setting_named(name) != nullptr) name += "_THREADS";
    planned.block_parameter = names_.take(name);
    chosen_.settings.push_back({.name = planned.block_parameter,
                                .source_name = planned.block_parameter,
                                .origin = Setting::Origin::defaulted,
                                .value = static_cast<std::int64_t>(planned.threads),
                                .in_kernel = false});
  }
  Setting& setting = *setting_named(planned.block_parameter);
  const std::optional<HostValue> host = site_.block(axis);
  if (setting.origin == Setting::Origin::declared) {
    if (host && !setting.in_kernel && std::ranges::count(setting.values, Value(host->number)) > 0)
      setting.value = static_cast<std::int64_t>(host->number);
    return;
  }
  setting.use = Setting::Use::parameter;
  const bool moves_blocks = planned.step.has(block_symbol(axis)) || planned.step.has(setting.name);
  const bool has_result_per_block =
      std::ranges::any_of(footprint_.regions, [](const auto& entry) { return entry.second.has_result_per_block; });
  const bool shares_macro = host && std::ranges::count(chosen_.macros, host->macro) > 0;
  std::string reason;
  if (!is_tied && !chosen_.kernel.required_block.empty()) {
    reason = "the kernel requires this work-group size";
  } else if (!is_tied && shares_macro) {
    reason = fmt::format(
        "the kernel is written for {0} threads. To tune it, put that #define under #ifndef {0}, and run init again",
        host->macro);
  } else if (!setting.in_kernel && !use.uses_block_size) {
    reason = "the kernel never reads the block's size, so it is written for one";
  } else if (has_result_per_block && moves_blocks) {
    reason = "each block writes a result of its own, so another size gives other results";
  }
  const double usual = setting.value.as_double();
  std::set<double> values = {usual};
  const std::set<double> candidates = dimensions == 1 ? std::set<double>{warp_threads, 64, 128, 256, 512, 1024}
                                      : axis == 0     ? std::set<double>{8, 16, 32, 64}
                                                      : std::set<double>{1, 2, 4, 8, 16};
  const bool is_square = std::ranges::count(axes_, planned.block_parameter, &PlannedAxis::block_parameter) > 1;
  for (const double threads : is_square ? std::set<double>{8, 16, 32} : candidates) {
    // With no guard, the blocks must cover the source's own size exactly.
    const auto overshoots = [&](const PlannedSize& size) {
      return planned.extent.has(size.name) && std::fmod(size.source_value.value_or(0), threads) != 0;
    };
    if (!planned.is_guarded && moves_blocks && std::ranges::any_of(sizes_, overshoots)) continue;
    trial_values_[setting.name] = threads;
    if (reason.empty() && fits_fixed_arrays(setting.name) &&
        (setting.in_kernel || fits_fixed_arrays(block_symbol(axis))))
      values.insert(threads);
    trial_values_.erase(setting.name);
  }
  setting.values = whole_values(values);
  if (!reason.empty()) fixed_block_reason_ = reason;
}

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
  const bool is_index = (data.indexes_reads || data.indexes_writes || data.delimits_ranges) &&
                        !data.indexes_fixed_array && !data.counts_turns;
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
