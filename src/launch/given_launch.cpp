#include "launch/given_launch.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "data/buffer_data.hpp"
#include "launch/expression_text.hpp"
#include "source/includes.hpp"
#include "source/source_lines.hpp"
#include "workload/instance.hpp"

namespace warpfit::settling {
namespace {

constexpr const char* only_axis_name = "BLOCK";
constexpr std::array<const char*, 3> axis_names = {"BLOCK_X", "BLOCK_Y", "BLOCK_Z"};

std::string code_of(const KernelSpec& kernel) {
  const Program program{.language = kernel.language, .source = kernel.source, .include_dirs = kernel.include_dirs};
  std::string code = without_comments(kernel.source.text);
  for (const ReachableHeader& header : reachable_headers(program)) code += "\n" + without_comments(header.file.text);
  return code;
}

std::string text_along(const std::vector<Expression>& dimensions, std::size_t axis) {
  return axis < dimensions.size() ? dimensions[axis].text() : "1";
}

}  // namespace

std::vector<Expression*> shared_sizes(LaunchSpec& launch) {
  std::vector<Expression*> sizes = {&launch.shared};
  for (ArgumentSpec& argument : launch.args) {
    if (argument.kind == ArgumentSpec::Kind::local) sizes.push_back(&argument.value);
  }
  return sizes;
}

LaunchNumbers numbers_of(LaunchSpec launch, const NamedValues& scope) {
  LaunchNumbers numbers;
  for (std::size_t axis = 0; axis < launch.grid.size(); ++axis) {
    numbers.grid.at(axis) = evaluate_whole(launch.grid[axis], scope);
  }
  for (std::size_t axis = 0; axis < launch.block.size(); ++axis) {
    numbers.block.at(axis) = evaluate_whole(launch.block[axis], scope);
  }
  for (const Expression* bytes : shared_sizes(launch)) numbers.shared_bytes.push_back(evaluate_whole(*bytes, scope));
  return numbers;
}

GivenLaunch::GivenLaunch(const LaunchRequest& request) : request_(request), code_(code_of(kernel())) {
  sizes_ = {resolve_size(request.problem, device().identity.is_cpu, {})};
  sizes_.insert(sizes_.end(), kernel().other_sizes.begin(), kernel().other_sizes.end());
  for (std::size_t size = 0; size < sizes_.size(); ++size) numbers_.push_back(numbers_of(launch(), scope(size)));
  for (std::size_t axis = 0; axis < axis_names.size(); ++axis) {
    const auto has_several = [axis](const LaunchNumbers& numbers) { return numbers.threads(axis) > 1; };
    if (std::ranges::any_of(numbers_, has_several)) axes_.push_back(axis);
  }
  if (axes_.empty()) axes_ = {0};
  find_constants();
}

NamedValues GivenLaunch::scope(std::size_t size) const {
  return sizes_.at(size).with(device().facts()).with(request_.problem.space.defaults());
}

NamedValues GivenLaunch::scope_for_a_gpu() const { return scope(0).with(request_.problem.size); }

std::int64_t GivenLaunch::value_of(const std::string& expression, std::size_t size) const {
  return evaluate_whole(Expression(expression), scope(size));
}

bool GivenLaunch::is_left_to_driver() const { return std::ranges::any_of(numbers_, &LaunchNumbers::is_left_to_driver); }

std::size_t GivenLaunch::dimensions() const { return std::max(launch().grid.size(), launch().block.size()); }

std::string GivenLaunch::grid_text(std::size_t axis) const { return text_along(launch().grid, axis); }

std::string GivenLaunch::block_text(std::size_t axis) const { return text_along(launch().block, axis); }

std::string GivenLaunch::needed_threads(std::size_t axis) const {
  std::string needed = is_left_to_driver() ? grid_text(axis) : product_text({grid_text(axis), block_text(axis)});
  if (axis < request_.threads.size()) needed = request_.threads[axis].text();
  if (axis >= request_.guessed_threads.size()) return needed;

  // A guess that comes to the same number needs no trying, and says where that number comes from.
  const std::string& guess = request_.guessed_threads[axis].text();
  for (std::size_t size = 0; size < sizes_.size(); ++size) {
    if (value_of(guess, size) != value_of(needed, size)) return needed;
  }
  return guess;
}

std::string GivenLaunch::launched_threads(std::size_t axis) const {
  std::vector<NamedValues> scopes = {scope_for_a_gpu()};
  for (std::size_t size = 0; size < sizes_.size(); ++size) scopes.push_back(scope(size));
  const Expression needed(needed_threads(axis));
  const auto has_spare_threads = [&](const NamedValues& at) {
    return evaluate_whole(needed, at) != numbers_of(launch(), at).threads(axis);
  };
  return std::ranges::any_of(scopes, has_spare_threads) ? product_text({grid_text(axis), block_text(axis)})
                                                        : needed.text();
}

const Constant* GivenLaunch::constant(const std::string& name) const {
  const auto found = std::ranges::find(constants_, name, &Constant::name);
  return found == constants_.end() ? nullptr : &*found;
}

Value GivenLaunch::value_of(const Constant& constant, std::size_t size) const {
  const auto define = std::ranges::find(kernel().defines, constant.name(), &NamedExpression::name);
  if (define == kernel().defines.end()) return constant.source.parameter.default_value;
  return define->expression.evaluate(scope(size));
}

bool GivenLaunch::is_in_formula(const std::string& constant) const {
  return request_.formula && request_.formula->constants.find(constant) != nullptr;
}

const Parameter* GivenLaunch::asked_for_axis(std::size_t axis) const {
  for (const Parameter& parameter : request_.problem.space.parameters) {
    const bool names_it = parameter.name == axis_names.at(axis) || (axis == 0 && parameter.name == only_axis_name);
    if (names_it && gives_block_values(parameter)) return &parameter;
  }
  return nullptr;
}

bool GivenLaunch::has_asked_block() const {
  return std::ranges::any_of(axes_, [this](std::size_t axis) { return asked_for_axis(axis) != nullptr; });
}

std::string GivenLaunch::name_for_axis(std::size_t axis) const {
  if (const Parameter* asked = asked_for_axis(axis)) return asked->name;
  return unused_name(axes_ == std::vector<std::size_t>{0} ? only_axis_name : axis_names.at(axis));
}

// A parameter reaches the source as a macro, so its name must mean nothing else there.
std::string GivenLaunch::unused_name(std::string name) const {
  const auto is_taken = [this](const std::string& word) {
    return code_mentions(word) || scope(0).find(word) != nullptr ||
           std::ranges::count(kernel().defines, word, &NamedExpression::name) > 0;
  };
  while (is_taken(name)) name.insert(0, "LAUNCH_");
  return name;
}

bool GivenLaunch::code_mentions(std::string_view word) const { return mentions(code_, word); }

bool GivenLaunch::code_contains(std::string_view text) const { return code_.find(text) != std::string::npos; }

bool GivenLaunch::gives_block_values(const Parameter& parameter) const {
  const auto names_axis = [&](std::size_t axis) {
    return parameter.name == axis_names.at(axis) || (axis == 0 && parameter.name == only_axis_name);
  };
  return std::ranges::any_of(axes_, names_axis) && !code_mentions(parameter.name);
}

bool GivenLaunch::varies_with_size(const std::string& constant) const {
  const auto define = std::ranges::find(kernel().defines, constant, &NamedExpression::name);
  return define != kernel().defines.end() && !define->expression.names().empty();
}

bool GivenLaunch::might_state_block(const Value& value) const {
  const LaunchNumbers& given = numbers();
  const std::array<Value, 5> stated = {given.block[0], given.block[1], given.block[2], given.block_threads(),
                                       given.block_threads() / 2};
  return std::ranges::count(stated, value) > 0;
}

void GivenLaunch::add_constant(const SourceParameter& source, Constant::Origin origin) {
  const Parameter& parameter = source.parameter;
  if (constant(parameter.name) != nullptr) return;
  const bool is_callers = std::ranges::count(request_.offers, parameter.name, &Parameter::name) > 0;
  const bool is_in_source = parameter.overrides || source.template_position.has_value();
  constants_.push_back({source, origin, origin != Constant::Origin::asked && !is_callers && !is_in_source});
}

void GivenLaunch::find_constants() {
  // The source module reads a problem that compiles as it stands, so the caller's offers must be part of it.
  Problem whole = request_.problem;
  for (const Parameter& asked : request_.problem.space.parameters) {
    if (!gives_block_values(asked)) add_constant({asked}, Constant::Origin::asked);
  }
  for (const Parameter& offer : request_.offers) {
    add_constant({offer}, Constant::Origin::offered);
    add_source_parameter(whole, {offer});
  }
  for (const SourceParameter& offer : offer_constants(whole, device())) {
    if (!varies_with_size(offer.parameter.name)) add_constant(offer, Constant::Origin::offered);
  }
  for (const SourceParameter& used : used_constants(whole, device())) {
    const bool may_bear_on_launch =
        is_in_formula(used.parameter.name) || might_state_block(used.parameter.default_value);
    if (may_bear_on_launch) add_constant(used, Constant::Origin::used);
  }
}

}  // namespace warpfit::settling
