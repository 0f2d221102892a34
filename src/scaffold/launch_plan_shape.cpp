// The part of a LaunchPlan that chooses the block, its other values to try, and the grid.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "scaffold/launch_plan.hpp"

namespace warpfit::scaffold {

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

}  // namespace warpfit::scaffold
