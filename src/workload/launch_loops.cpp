#include "workload/launch_loops.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "data/buffer_data.hpp"

namespace warpfit {
namespace {

// Every launch's arguments are made before a variant runs, so that making them is not timed.
constexpr std::size_t most_unrolled_launches = 100'000;

Dimensions evaluate_dimensions(const std::vector<Expression>& expressions, const NamedValues& scope) {
  Dimensions dimensions = {1, 1, 1};
  for (std::size_t axis = 0; axis < expressions.size(); ++axis)
    dimensions.at(axis) = evaluate_whole(expressions[axis], scope);
  return dimensions;
}

LaunchShape evaluate_shape(const LaunchSpec& launch, const NamedValues& scope) {
  return {.grid = evaluate_dimensions(launch.grid, scope),
          .block = evaluate_dimensions(launch.block, scope),
          .shared_bytes = evaluate_whole(launch.shared, scope),
          .cooperative = launch.cooperative};
}

bool shares_loop(const LaunchSpec& launch, const LoopSpec& loop) {
  const auto without_spaces = [](std::string text) {
    std::erase(text, ' ');
    return text;
  };
  return launch.loop && launch.loop->variable == loop.variable &&
         without_spaces(launch.loop->values.text()) == without_spaces(loop.values.text());
}

}  // namespace

void for_each_launch(const std::vector<LaunchSpec>& launches, const NamedValues& scope, const LaunchVisitor& visit) {
  std::size_t unrolled = 0;
  for (std::size_t first = 0, end = 0; first < launches.size(); first = end) {
    end = first + 1;
    const std::optional<LoopSpec>& loop = launches[first].loop;
    if (!loop) {
      visit(first, evaluate_shape(launches[first], scope), scope);
      continue;
    }
    while (end < launches.size() && shares_loop(launches[end], *loop)) ++end;
    const std::vector<Value> turns = loop->values.evaluate_list(scope);
    unrolled += turns.size() * (end - first);
    if (unrolled > most_unrolled_launches) {
      throw InputError(loop->values.place(), fmt::format("the loops make {} launches, over the limit of {}", unrolled,
                                                         most_unrolled_launches));
    }
    NamedValues inner = scope;
    for (const Value& turn : turns) {
      inner.set(loop->variable, turn);
      for (std::size_t index = first; index < end; ++index) {
        const LaunchShape shape = evaluate_shape(launches[index], inner);
        if (std::ranges::min(shape.grid) != 0) visit(index, shape, inner);
      }
    }
  }
}

}  // namespace warpfit
