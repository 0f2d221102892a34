#include "scaffold/block_shapes.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"

namespace warpfit::scaffold {
namespace {

constexpr double element_bytes_of_tile = 4;

double threads_in(const BlockShape& shape) { return shape[0] * shape[1] * shape[2]; }

std::size_t thread_axes(const Footprint& uses) {
  return uses.axes[2].uses_thread_index ? 3 : uses.axes[1].uses_thread_index ? 2 : 1;
}

std::vector<BlockShape> usual_blocks(std::size_t axes) {
  if (axes == 3) return {{16, 4, 4}, {8, 8, 8}, {8, 8, 4}, {4, 4, 4}, {32, 4, 1}};
  if (axes == 2)
    return {{16, 16, 1}, {32, 8, 1}, {32, 32, 1}, {8, 8, 1}, {32, 4, 1}, {16, 8, 1}, {16, 4, 1}, {64, 4, 1}};
  return {{256, 1, 1}, {128, 1, 1}, {64, 1, 1}, {32, 1, 1}, {512, 1, 1}, {1024, 1, 1}, {16, 1, 1}};
}

// Nothing if it depends on more than the settings and the block, or is not a whole number of threads.
std::optional<double> threads_from(const Polynomial& value, const Sketch& sketch, const BlockShape& block) {
  const double number = value.evaluate([&](const std::string& name) {
    for (std::size_t axis = 0; axis < axis_count; ++axis) {
      if (name == block_symbol(axis)) return block[axis];
    }
    const Value* setting = sketch.settings.find(name);
    return setting != nullptr && setting->is_number() ? setting->as_double() : NAN;
  });
  return number >= 1 && number == std::floor(number) ? std::optional(number) : std::nullopt;
}

// A kernel that never reads the block's size has it built in, most likely as the step from one block to the next.
BlockShape block_of_steps(const Subject& subject, const Sketch& sketch, BlockShape shape) {
  for (std::size_t axis = 0; axis < axis_count; ++axis) {
    const AxisUse& use = subject.uses.axes[axis];
    const bool has_own_threads =
        use.uses_thread_index && (axis > 0 || thread_axes(subject.uses) > 1 || !subject.uses.axes[1].uses_block_index);
    if (!has_own_threads || use.uses_block_size) continue;
    const auto step = threads_from(sketch.axes[axis].step, sketch, shape);
    if (step > 1.0 && step <= most_block_threads) shape[axis] = *step;
  }
  return shape;
}

// OpenCL's devices let a kernel overrun local memory unnoticed, so there this is the only check.
bool overruns_shared_array(const Subject& subject, const Sketch& sketch, const BlockShape& shape) {
  const auto is_resized = [&](const std::string& name) {
    const Setting* setting = subject.chosen.setting(name);
    return setting != nullptr && sketch.settings.find(name) != nullptr && !(sketch.settings.at(name) == setting->value);
  };
  for (const auto& [name, use] : subject.uses.regions) {
    if (!use.is_shared || use.fixed_size == 0 || std::ranges::any_of(use.size_names, is_resized)) continue;
    for (const Polynomial& end : use.ends) {
      if (threads_from(end, sketch, shape) > static_cast<double>(use.fixed_size)) return true;
    }
  }
  return false;
}

// The numbers in the kernel that a side of its block may equal.
std::set<double> built_in_sides(const Subject& subject, const Sketch& sketch) {
  std::set<double> sides;
  for (const auto& [name, value] : subject.chosen.integer_macros().with(sketch.settings)) {
    if (value.is_int()) sides.insert(value.as_double());
  }
  for (const auto& [name, use] : subject.uses.regions) {
    const double element = use.widest_access > 0 ? static_cast<double>(use.widest_access) : element_bytes_of_tile;
    if (use.is_shared) sides.insert(std::floor(static_cast<double>(use.fixed_size) / element));
  }
  std::erase_if(sides, [](double side) { return side < 2 || side > most_block_threads; });
  return sides;
}

}  // namespace

std::optional<BlockShape> given_block(const Subject& subject) {
  BlockShape shape{};
  const std::vector<std::int64_t>& required = subject.chosen.kernel.required_block;
  for (std::size_t axis = 0; axis < axis_count; ++axis) {
    const auto host = subject.site.block(axis);
    if (required.size() != axis_count && !host) return std::nullopt;
    shape[axis] = required.size() == axis_count ? static_cast<double>(required[axis]) : host->number;
  }
  return shape;
}

std::optional<Expression> bounded_threads(const Subject& subject, const Sketch& sketch) {
  if (subject.chosen.kernel.most_threads.empty()) return std::nullopt;
  try {
    const Expression threads(join(split(subject.chosen.kernel.most_threads, '/'), "//"));
    return threads.evaluate(subject.chosen.integer_macros().with(sketch.settings)).is_int() ? std::optional(threads)
                                                                                            : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;  // It is C++ that a problem file cannot say.
  }
}

std::vector<BlockShape> likely_blocks(const Subject& subject, const Sketch& sketch) {
  const std::size_t axes = thread_axes(subject.uses);
  const std::vector<BlockShape> usual = usual_blocks(axes);
  const auto bound = bounded_threads(subject, sketch);
  const double most =
      bound ? bound->evaluate(subject.chosen.integer_macros().with(sketch.settings)).as_double() : most_block_threads;
  const BlockShape by_steps = block_of_steps(subject, sketch, usual.front());

  std::vector<BlockShape> shapes;
  if (bound && axes == 1) shapes.push_back({most, 1, 1});
  shapes.push_back(by_steps);
  shapes.insert(shapes.end(), usual.begin(), usual.end());
  for (const double side : built_in_sides(subject, sketch)) {
    shapes.push_back(axes == 1 ? BlockShape{side, 1, 1} : BlockShape{by_steps[0], side, by_steps[2]});
    if (axes == 2) shapes.push_back({side, side, 1});
  }
  // The threads may find their place in a way that could not be followed, or there may be only one.
  if (!subject.uses.axes[0].uses_thread_index && axes == 1) shapes.insert(shapes.end(), {{16, 16, 1}, {1, 1, 1}});

  std::vector<BlockShape> kept;
  for (const BlockShape& shape : shapes) {
    const bool is_allowed = threads_in(shape) >= 1 && threads_in(shape) <= std::min(most, most_block_threads);
    if (is_allowed && std::ranges::count(kept, shape) == 0) kept.push_back(shape);
  }
  const auto fits = [&](const BlockShape& shape) { return !overruns_shared_array(subject, sketch, shape); };
  if (subject.chosen.language == Language::opencl) std::ranges::stable_partition(kept, fits);
  if (kept.empty()) kept.push_back({1, 1, 1});
  return kept;
}

}  // namespace warpfit::scaffold
