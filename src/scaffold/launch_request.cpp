#include "scaffold/launch_request.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "scaffold/block_shapes.hpp"

namespace warpfit::scaffold {
namespace {

// The launch in terms of the kernel's macros and template parameters, where the source shows a relation that holds at
// their present values.
class FormulaFinder {
 public:
  explicit FormulaFinder(const SizedSketch& sized) : sized_(sized), subject_(sized.subject()), sketch_(sized.sketch()) {
    NamedValues macros;
    for (const auto& [name, value] : subject_.chosen.integer_macros()) {
      if (subject_.chosen.setting(name) == nullptr) macros.set(name, value);
    }
    for (const auto& [name, value] : macros.with(sketch_.settings)) {
      if (value.is_int()) constants_.set(name, value);
    }
    const auto typical = [this](const std::string& name) {
      const double value = sized_.value(Polynomial::named(name), sized_.size().with(constants_));
      return name.starts_with("gridDim") ? value + 1 : value;
    };
    uses_ = subject_.trace({}, typical, macros);
  }

  std::optional<LaunchFormula> find(const LaunchSpec& launch) const {
    LaunchFormula formula{.grid = launch.grid, .block = launch.block};
    for (std::size_t axis = 0; axis < launch.block.size(); ++axis) {
      if (const auto threads = block_formula(axis)) formula.block[axis] = *threads;
    }
    for (std::size_t axis = 0; axis < launch.grid.size(); ++axis) {
      if (const auto blocks = grid_formula(axis, formula.block)) formula.grid[axis] = *blocks;
    }
    for (const auto* list : {&formula.grid, &formula.block}) {
      for (const Expression& expression : *list) {
        for (const std::string& name : expression.names()) {
          if (const Value* value = constants_.find(name)) formula.constants.set(name, *value);
        }
      }
    }
    return formula.constants.empty() ? std::nullopt : std::optional(formula);
  }

 private:
  double value_of(const Polynomial& formula, const Size& size) const {
    return sized_.value(formula, size.with(constants_));
  }

  // In constants and the block's size.
  Polynomial step_along(std::size_t axis) const {
    const AxisUse& use = uses_.axes[axis];
    const bool is_guarded = use.extent && !depends_on_data(*use.step);
    return is_guarded ? *use.step : unguarded_step(use, axis, sketch_);
  }

  std::optional<Expression> block_formula(std::size_t axis) const {
    const Value threads(sketch_.axes[axis].threads);
    const auto equals_threads = [&](const std::string& name) {
      return constants_.find(name) != nullptr && constants_.at(name) == threads;
    };
    if (const auto host = subject_.site.block(axis); host && equals_threads(host->macro))
      return Expression(host->macro);
    auto bound = bounded_threads(subject_, sketch_);
    const bool is_whole_block = axis == 0 && sketch_.axes[1].threads == 1 && sketch_.axes[2].threads == 1;
    if (bound && is_whole_block && bound->evaluate(constants_) == threads) return bound;
    for (const std::string& name : step_along(axis).names()) {
      if (equals_threads(name) && !uses_.axes[axis].uses_block_size) return Expression(name);
    }
    return std::nullopt;
  }

  std::optional<Expression> grid_formula(std::size_t axis, const std::vector<Expression>& block) const {
    const SketchAxis& planned = sketch_.axes[axis];
    const auto host =
        planned.basis == SketchAxis::Basis::host ? host_grid_text(subject_, axis, constants_) : std::nullopt;
    if (host) {
      Expression blocks(sized_.expanded(*host, constants_));
      const auto is_named = [&](const auto& constant) {
        return std::ranges::count(blocks.names(), constant.first) > 0;
      };
      if (std::ranges::any_of(constants_, is_named)) return blocks;
    }
    Polynomial step = step_along(axis);
    for (std::size_t other = 0; other < block.size(); ++other) {
      if (constants_.find(block[other].text()) != nullptr)
        step = step.with(block_symbol(other), Polynomial::named(block[other].text()));
    }
    const auto is_constant = [this](const std::string& name) { return constants_.find(name) != nullptr; };
    if (planned.basis == SketchAxis::Basis::unused || std::ranges::none_of(step.names(), is_constant))
      return std::nullopt;
    const double now = value_of(step, sized_.size());
    if (now < 1) return std::nullopt;
    const bool has_same_step = now == value_of(planned.step, sized_.size());
    const std::string covered =
        has_same_step ? sized_.text(planned.extent) : fmt::format("({}) * {:.0f}", sized_.grid_text(axis), now);
    return Expression(fmt::format("ceil_div({}, {})", covered, sized_.text(step, constants_)));
  }

  const SizedSketch& sized_;
  const Subject& subject_;
  const Sketch& sketch_;
  NamedValues constants_;
  Footprint uses_;
};

// Up to the guard where there is one, and otherwise all of them.
Expression needed_threads(const SizedSketch& sized, std::size_t axis) {
  const SketchAxis& planned = sized.sketch().axes[axis];
  const Polynomial threads = Polynomial::named(block_symbol(axis));
  const auto step_of_thread = planned.step.divided_by(threads);
  const bool is_in_whole_blocks = planned.basis == SketchAxis::Basis::unused || sized.footprint().has_grid_barrier;
  if (is_in_whole_blocks) return Expression(sized.text(Polynomial::named(grid_symbol(axis)) * threads));
  return Expression(sized.blocks_text(planned.extent, *step_of_thread));
}

}  // namespace

LaunchRequest launch_request(const SizedSketch& sized, Problem problem, const DeviceInfo& device) {
  LaunchRequest request{.problem = std::move(problem), .device = device};
  const LaunchSpec& launch = std::get<KernelSpec>(request.problem.body).launches.front();
  for (std::size_t axis = 0; axis < launch.grid.size(); ++axis) request.threads.push_back(needed_threads(sized, axis));
  request.formula = FormulaFinder(sized).find(launch);
  return request;
}

}  // namespace warpfit::scaffold
