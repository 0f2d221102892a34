#include "launch/launch_rule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "launch/block_values.hpp"
#include "launch/expression_text.hpp"

namespace warpfit::settling {
namespace {

// Whether the bytes could be an element for each thread, and a halo of a few more along each axis.
bool is_tile_with_halo(std::int64_t bytes, const LaunchNumbers& given) {
  constexpr std::int64_t widest_halo = 32;
  constexpr std::int64_t widest_element = 32;
  for (std::int64_t halo = 1; halo <= widest_halo; ++halo) {
    const std::int64_t padded_rows = given.block_threads() / given.block[0] * (given.block[0] + halo);
    std::int64_t padded_all_round = 1;
    for (const std::int64_t side : given.block) padded_all_round *= side > 1 ? side + halo : 1;
    for (std::int64_t element = 1; element <= widest_element; element *= 2) {
      if (bytes == element * padded_rows || bytes == element * padded_all_round) return true;
    }
  }
  return false;
}

// Whether the kernel is told how many elements there are. A small argument would fit by chance.
bool is_counted_by_an_argument(std::int64_t bytes, const GivenLaunch& given) {
  constexpr std::int64_t least_telling_count = 16;
  return std::ranges::any_of(given.launch().args, [&](const ArgumentSpec& argument) {
    if (argument.kind != ArgumentSpec::Kind::scalar) return false;
    const Value count = argument.value.evaluate(given.scope(0));
    return count.is_int() && count.as_int() > least_telling_count && bytes % count.as_int() == 0;
  });
}

bool is_table(std::int64_t bytes, const GivenLaunch& given) {
  const LaunchNumbers& numbers = given.numbers();
  if (numbers.is_left_to_driver()) return bytes > 0;
  if (bytes % numbers.block_threads() == 0) return false;
  return !is_tile_with_halo(bytes, numbers) || is_counted_by_an_argument(bytes, given);
}

class RuleWriter {
 public:
  RuleWriter(const GivenLaunch& given, const LaunchRule& rule)
      : given_(given), rule_(rule), problem_(given.request().problem) {}

  Problem write() {
    problem_.space.parameters.clear();
    for (const Parameter& parameter : rule_.parameters) add_parameter(parameter);
    for (const BlockMacro& macro : rule_.macros) add_follower(macro);
    put_back_unused_offers();
    set_grid_and_block();
    if (rule_.varies_block()) limit_threads();
    if (!rule_.combinations.empty()) require_a_combination();
    add_defaults_by_size();
    grow_shared_memory();
    std::vector<std::string> grid;
    for (const Expression& blocks : launch().grid) grid.push_back(blocks.text());
    apply_result_rules(rule_.results, product_text(grid), kernel());
    return std::move(problem_);
  }

 private:
  KernelSpec& kernel() { return std::get<KernelSpec>(problem_.body); }
  LaunchSpec& launch() { return kernel().launches.front(); }

  void require(const std::string& condition) {
    if (std::ranges::count(problem_.space.constraints, condition, &Expression::text) > 0) return;
    problem_.space.constraints.emplace_back(condition);
  }

  void add_parameter(const Parameter& parameter) {
    const Constant* constant = given_.constant(parameter.name);
    if (constant == nullptr || constant->origin == Constant::Origin::asked) {
      problem_.space.parameters.push_back(parameter);
      return;
    }
    SourceParameter source = constant->source;
    source.parameter.values = parameter.values;
    add_source_parameter(problem_, source);
  }

  std::string formula_text(const std::vector<Expression>& dimensions, std::size_t axis) const {
    NamedValues numbers;
    for (const auto& [name, value] : given_.request().formula->constants) {
      if (rule_.parameter(name) == nullptr) numbers.set(name, value);
    }
    return axis < dimensions.size() ? with_values_for_names(dimensions[axis].text(), numbers) : "1";
  }

  std::string block_text(std::size_t axis) const {
    const std::string& parameter = rule_.axes.at(axis).parameter;
    if (!parameter.empty()) return parameter;
    if (rule_.uses_formula) return formula_text(given_.request().formula->block, axis);
    const bool has_one_thread = std::ranges::count(given_.axes(), axis) == 0;
    return has_one_thread && axis > 0 ? "1" : given_.block_text(axis);
  }

  std::string threads_text() const { return product_text({block_text(0), block_text(1), block_text(2)}); }

  std::string stated_text(const BlockMacro& macro) const {
    for (std::size_t axis = 0; axis < rule_.axes.size(); ++axis) {
      if (macro.is_side(axis)) return block_text(axis);
    }
    return macro.states == BlockMacro::States::threads ? threads_text() : threads_text() + " // 2";
  }

  std::vector<Value> values_over_all_blocks(const Expression& stated) const {
    std::vector<NamedValues> scopes = {given_.scope(0)};
    for (const std::string& name : stated.names()) {
      const Parameter* parameter = rule_.parameter(name);
      if (parameter == nullptr) continue;
      std::vector<NamedValues> wider;
      for (const NamedValues& scope : scopes) {
        for (const Value& value : parameter->values) wider.push_back(scope.with({{name, value}}));
      }
      scopes = std::move(wider);
    }
    std::set<Value> values;
    for (const NamedValues& scope : scopes) values.insert(stated.evaluate(scope));
    return {values.begin(), values.upper_bound(given_.device().max_threads)};
  }

  // A -D macro becomes an expression in [defines]. Only a parameter can replace any other constant.
  void add_follower(const BlockMacro& macro) {
    const Expression stated(stated_text(macro));
    const auto is_parameter = [this](const std::string& name) { return rule_.parameter(name) != nullptr; };
    if (stated.text() == macro.name || std::ranges::none_of(stated.names(), is_parameter)) return;
    if (macro.states == BlockMacro::States::half_the_threads) require(threads_text() + " >= 2");

    const Constant& constant = *given_.constant(macro.name);
    Parameter follower = constant.source.parameter;
    if (constant.origin != Constant::Origin::asked) follower.values = values_over_all_blocks(stated);
    std::erase_if(problem_.space.parameters, [&](const Parameter& other) { return other.name == macro.name; });
    add_parameter(follower);
    if (constant.is_define) {
      std::erase_if(problem_.space.parameters, [&](const Parameter& other) { return other.name == macro.name; });
      kernel().defines.push_back({macro.name, stated});
    } else {
      require(fmt::format("{} == {}", macro.name, stated.text()));
    }
  }

  void put_back_unused_offers() {
    for (const Parameter& offer : given_.request().offers) {
      if (problem_.space.defaults().find(offer.name) != nullptr) continue;
      const Value& value = offer.default_value;
      if (mentions(launch().kernel, offer.name)) {
        launch().kernel = with_values_for_names(launch().kernel, {{offer.name, value}});
      } else if (!offer.overrides && std::ranges::count(kernel().defines, offer.name, &NamedExpression::name) == 0) {
        kernel().defines.push_back(
            {offer.name, Expression(value.is_string() ? "'" + value.text() + "'" : value.text())});
      }
    }
  }

  std::int64_t given_items(const std::vector<std::string>& items) const {
    std::int64_t product = 1;
    for (const std::string& name : items) product *= rule_.parameter(name)->default_value.as_int();
    return product;
  }

  // The threads or blocks that the grid must cover, at the given items for each thread.
  std::string covered_text(std::size_t axis) const {
    const AxisRule& rule = rule_.axes.at(axis);
    if (rule.grid == GridRule::same_blocks) return given_.grid_text(axis);
    if (!rule.guessed_threads.empty()) return rule.guessed_threads;
    return rule.grid == GridRule::exact ? given_.launched_threads(axis) : given_.needed_threads(axis);
  }

  // A GPU's largest grids would take the cpu device minutes.
  void limit_idle_threads(std::size_t axis) {
    require(fmt::format("device.backend != 'cpu' or {} * {} <= {}", rule_.grid_parameter, block_text(axis),
                        product_text({"4", given_.launched_threads(axis)})));
  }

  std::string grid_text(std::size_t axis) {
    if (rule_.uses_formula) return formula_text(given_.request().formula->grid, axis);
    const AxisRule& rule = rule_.axes.at(axis);
    if (rule.grid == GridRule::as_given) return given_.grid_text(axis);
    if (rule.grid == GridRule::any) {
      if (given_.is_on_cpu_device()) limit_idle_threads(axis);
      return rule_.grid_parameter;
    }

    std::vector<std::string> factors = rule.items;
    if (rule.grid != GridRule::same_blocks) {
      factors.push_back(given_.is_left_to_driver() ? fmt::format("max({}, 1)", block_text(axis)) : block_text(axis));
    }
    const std::string work = undivided_text(covered_text(axis), given_items(rule.items));
    const std::string each_block = product_text(factors);
    if (rule.grid == GridRule::exact) require(fmt::format("{} % {} == 0", as_operand(work), as_operand(each_block)));
    const std::string blocks = ceil_div_text(work, each_block);
    return rule.grid == GridRule::never_fewer ? fmt::format("max({}, {})", given_.grid_text(axis), blocks) : blocks;
  }

  void set_grid_and_block() {
    std::vector<Expression> grid;
    std::vector<Expression> block;
    for (std::size_t axis = 0; axis < given_.dimensions(); ++axis) {
      grid.emplace_back(grid_text(axis));
      block.emplace_back(block_text(axis));
    }
    launch().grid = std::move(grid);
    launch().block = std::move(block);
  }

  void limit_threads() {
    const std::string threads = threads_text();
    const std::string most =
        rule_.most_threads > 0 ? fmt::format("min({}, device.max_threads)", rule_.most_threads) : "device.max_threads";
    require(fmt::format("{} <= {}", threads, most));

    if (rule_.is_never_tall) require(fmt::format("{} <= {}", block_text(1), block_text(0)));

    const std::int64_t least = least_useful_threads(given_);
    const bool has_floor = least > 1 && (given_.axes().size() > 1 || rule_.uses_formula);
    const std::string unless_driver = given_.is_left_to_driver() ? block_text(0) + " == 0 or " : "";
    if (has_floor) require(fmt::format("{}{} >= {}", unless_driver, threads, least));
    for (std::size_t axis = 1; axis < rule_.axes.size() && given_.is_left_to_driver(); ++axis) {
      if (rule_.axes.at(axis).parameter.empty()) continue;
      require(fmt::format("({} == 0) == ({} == 0)", block_text(0), block_text(axis)));
    }
  }

  void require_a_combination() {
    const auto as_tuple = [](const std::vector<std::string>& parts) { return "[" + join(parts, ", ") + "]"; };
    std::vector<std::string> tuples;
    for (const Configuration& combination : rule_.combinations) {
      std::vector<std::string> values;
      for (const auto& [name, value] : combination) values.push_back(value.text());
      tuples.push_back(as_tuple(values));
    }
    require(fmt::format("{} in {}", as_tuple(rule_.combinations.front().names()), as_tuple(tuples)));
  }

  // A parameter has one default, but a program may launch another block at each size.
  void add_defaults_by_size() {
    StartSpec defaults;
    const auto add = [&](const std::string& parameter, const std::string& text) {
      const Expression given(text);
      const bool is_listed = std::ranges::count(defaults.values, parameter, &NamedExpression::name) > 0;
      if (!parameter.empty() && !given.names().empty() && !is_listed) defaults.values.push_back({parameter, given});
    };
    for (std::size_t axis = 0; axis < rule_.axes.size(); ++axis) {
      const AxisRule& rule = rule_.axes.at(axis);
      add(rule.parameter, given_.block_text(axis));
      const bool only_names_the_block =
          !rule.parameter.empty() && rule.grid == GridRule::as_given && !rule_.uses_formula;
      if (only_names_the_block && rule_.parameter(rule.parameter)->values.size() > 1) {
        require(fmt::format("{} == {}", rule.parameter, as_operand(given_.block_text(axis))));
      }
      if (rule.grid == GridRule::any) add(rule_.grid_parameter, given_.grid_text(axis));
    }
    if (!defaults.values.empty()) problem_.defaults.push_back(std::move(defaults));
  }

  std::vector<std::string> all_items() const {
    std::vector<std::string> items;
    for (const AxisRule& axis : rule_.axes) items.insert(items.end(), axis.items.begin(), axis.items.end());
    return items;
  }

  // A run cannot be relied on to show an overrun of shared memory, so a smaller block never gets less than was given.
  std::string grown_text(const Expression& bytes, std::size_t index) const {
    const LaunchNumbers& given = given_.numbers();
    const std::vector<std::string> items = all_items();
    const std::int64_t given_share = given.block_threads() * given_items(items);
    const auto is_as_at_first = [&](std::size_t size) {
      return given_.numbers(size).shared_bytes[index] * given.block_threads() ==
             given.shared_bytes[index] * given_.numbers(size).block_threads();
    };
    bool is_per_thread = given_share > 0 && given.shared_bytes[index] % given_share == 0;
    for (std::size_t size = 1; size < given_.sizes().size(); ++size) is_per_thread &= is_as_at_first(size);

    if (is_per_thread) {
      std::vector<std::string> factors = {std::to_string(given.shared_bytes[index] / given_share), threads_text()};
      // The bytes may be for each thread and not for each item, as a reduction's are.
      for (const std::string& name : items) factors.push_back(fmt::format("max({}, {})", name, given_items({name})));
      return fmt::format("max({}, {})", bytes.text(), product_text(factors));
    }
    std::vector<std::string> factors = {bytes.text()};
    for (std::size_t axis = 0; axis < rule_.axes.size(); ++axis) {
      if (block_text(axis) != given_.block_text(axis)) {
        factors.push_back(ceil_div_text(block_text(axis), given_.block_text(axis)));
      }
    }
    for (const std::string& name : items) factors.push_back(ceil_div_text(name, std::to_string(given_items({name}))));
    return product_text(factors);
  }

  void grow_shared_memory() {
    if (given_.is_left_to_driver() || (!rule_.varies_block() && all_items().empty())) return;
    const std::vector<Expression*> sizes = shared_sizes(launch());
    std::vector<std::string> total;
    bool any_grows = false;
    for (std::size_t index = 0; index < sizes.size(); ++index) {
      const std::int64_t bytes = given_.numbers().shared_bytes[index];
      if (bytes == 0) continue;
      if (rule_.tables_grow || !is_table(bytes, given_)) {
        *sizes[index] = Expression(grown_text(*sizes[index], index));
        any_grows = true;
      }
      total.push_back(as_term(sizes[index]->text()));
    }
    if (any_grows) require(join(total, " + ") + " <= device.max_shared_bytes");
  }

  const GivenLaunch& given_;
  const LaunchRule& rule_;
  Problem problem_;
};

}  // namespace

bool BlockMacro::is_side(std::size_t axis) const {
  constexpr std::array<States, 3> sides = {States::x, States::y, States::z};
  return states == sides.at(axis) || (states == States::x_and_y && axis < 2);
}

bool BlockMacro::follows(std::size_t axis) const {
  return is_side(axis) || states == States::threads || states == States::half_the_threads;
}

Parameter* LaunchRule::parameter(const std::string& name) {
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  return found == parameters.end() ? nullptr : &*found;
}

const Parameter* LaunchRule::parameter(const std::string& name) const {
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  return found == parameters.end() ? nullptr : &*found;
}

void LaunchRule::set(const Parameter& parameter) {
  if (Parameter* same = this->parameter(parameter.name)) {
    *same = parameter;
  } else {
    parameters.push_back(parameter);
  }
}

bool LaunchRule::varies_block() const {
  const auto varies = [](const AxisRule& axis) { return !axis.parameter.empty() && axis.grid != GridRule::as_given; };
  return uses_formula || std::ranges::any_of(axes, varies);
}

bool LaunchRule::varies_anything() const {
  return std::ranges::any_of(parameters, [](const Parameter& parameter) { return parameter.values.size() > 1; });
}

LaunchRule unchanged_launch(const GivenLaunch& given) {
  LaunchRule rule;
  for (const Constant& constant : given.constants()) {
    if (constant.origin != Constant::Origin::asked) continue;
    Parameter& parameter = rule.parameters.emplace_back(constant.source.parameter);
    parameter.values = {parameter.default_value};
  }
  return rule;
}

Problem problem_of(const GivenLaunch& given, const LaunchRule& rule) { return RuleWriter(given, rule).write(); }

void apply_result_rules(const std::vector<ResultRule>& results, const std::string& blocks, KernelSpec& kernel) {
  for (const ResultRule& result : results) {
    BufferSpec& buffer = *std::ranges::find(kernel.buffers, result.buffer, &BufferSpec::name);
    buffer.combine = result.combine;
    buffer.unordered = !result.is_partial();
    if (buffer.unordered) continue;

    const bool has_floor = !result.least_count.empty();
    buffer.count = Expression(has_floor ? fmt::format("max({}, {})", result.least_count, blocks) : blocks);
    if (!result.keeps_expected) buffer.expected.reset();
    // A file cannot fill a buffer whose length changes.
    if (buffer.fill && std::holds_alternative<FileFill>(*buffer.fill)) {
      buffer.fill.reset();
      buffer.role = Role::output;
    }
  }
}

bool has_shared_table(const GivenLaunch& given) {
  const auto is_a_table = [&given](std::int64_t bytes) { return is_table(bytes, given); };
  return std::ranges::any_of(given.numbers().shared_bytes, is_a_table);
}

}  // namespace warpfit::settling
