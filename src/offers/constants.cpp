// Macros, constants and template arguments as parameters.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "device/compiler_options.hpp"
#include "offers/kernel_view.hpp"
#include "offers/offers.hpp"

namespace warpfit {
namespace {

// Each offer is tried at several values before tuning starts, so a kernel with many constants gets the likeliest.
constexpr std::size_t most_offered_constants = 8;
// No tile is larger than a block can be.
constexpr std::int64_t largest_offered_value = 1024;
constexpr auto block_parameter_names = std::to_array<std::string_view>({"BLOCK", "BLOCK_X", "BLOCK_Y", "BLOCK_Z"});

// "(64)", "64u" and "(unsigned int)64" are all the number 64.
Value written_value(std::string_view text) {
  const std::string whole(trim(text));
  std::string digits = whole.starts_with('(') && whole.ends_with(')') ? whole.substr(1, whole.size() - 2)
                                                                      : whole.substr(whole.find(')') + 1);
  digits.erase(digits.find_last_not_of("uUlL") + 1);
  const Value number = Value::parse(digits);
  return number.is_int() ? number : Value::parse(whole);
}

SourceParameter at_present_value(const std::string& name, const Value& value) {
  return {.parameter = {.name = name, .values = {value}, .default_value = value}};
}

std::optional<SourceParameter> as_template_argument(const KernelView& view, const std::string& name) {
  const std::vector<std::string>& names = view.definition()->template_parameters;
  const std::vector<std::string> arguments = template_arguments_in(view.kernel());
  const auto position = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
  if (position == names.size() || position >= arguments.size()) return std::nullopt;
  SourceParameter found = at_present_value(name, written_value(arguments[position]));
  found.template_position = position;
  return found;
}

bool all_agree(const std::vector<const ConstantDefinition*>& definitions) {
  return std::ranges::all_of(definitions, [&](const ConstantDefinition* one) {
    return one->text == definitions.front()->text && one->value == definitions.front()->value;
  });
}

SourceParameter as_definition(const ConstantDefinition& constant, const Value& value) {
  SourceParameter found = at_present_value(constant.name, value);
  found.parameter.overrides = !constant.is_guarded;
  return found;
}

// A name whose value is written as a plain integer, wherever that is.
std::optional<SourceParameter> plain_integer(const KernelView& view, const std::string& name) {
  std::optional<SourceParameter> found = as_template_argument(view, name);
  const std::vector<const ConstantDefinition*> definitions = view.definition()->definitions_of(name);
  if (!found && !definitions.empty()) {
    const ConstantDefinition& constant = *definitions.front();
    if (!constant.is_literal || !constant.span || !all_agree(definitions)) return std::nullopt;
    found = as_definition(constant, constant.value.value_or(0));
  }
  if (const auto given = view.given_macro(name); !found && given) found = at_present_value(name, written_value(*given));
  return found && found->parameter.default_value.is_int() ? found : std::nullopt;
}

// A parameter, a size, or a define or template argument that follows those.
bool varies_already(const Problem& problem, const SourceParameter& constant) {
  const std::string& name = constant.parameter.name;
  const auto& kernel = std::get<KernelSpec>(problem.body);
  if (std::ranges::count(problem.space.parameters, name, &Parameter::name) > 0) return true;
  if (problem.size.find(name) != nullptr) return true;
  if (constant.template_position)
    return !written_value(template_arguments_in(kernel.launches.front().kernel).at(*constant.template_position))
                .is_int();
  const auto define = std::ranges::find(kernel.defines, name, &NamedExpression::name);
  return define != kernel.defines.end() && !define->expression.names().empty();
}

std::vector<Value> values_around(std::int64_t value) {
  std::vector<Value> values;
  for (const std::int64_t divisor : {4, 2}) {
    if (value % divisor == 0) values.emplace_back(value / divisor);
  }
  values.emplace_back(value);
  for (const std::int64_t factor : {2, 4}) {
    if (value * factor <= largest_offered_value) values.emplace_back(value * factor);
  }
  return values;
}

void remove_macro_option(std::vector<std::string>& options, const std::string& name) {
  for (auto option = options.begin(); option != options.end();) {
    const auto end = option + (*option == "-D" && option + 1 != options.end() ? 2 : 1);
    const auto macros = option->starts_with("-D") ? CompilerOptions::parse({option, end}, "").macros
                                                  : std::vector<CompilerOptions::Macro>();
    option = macros.size() == 1 && macros.front().name == name ? options.erase(option, end) : end;
  }
}

// Finds out what one name of --parameter stands for.
class AskedParameter {
 public:
  AskedParameter(const KernelView& view, const Parameter& asked, std::vector<std::string>& notices)
      : view_(view), asked_(asked), name_(asked.name), notices_(notices) {}

  SourceParameter resolve() const {
    const bool is_for_the_block = std::ranges::count(block_parameter_names, name_) > 0;
    if (view_.definition() == nullptr) {
      if (is_for_the_block) return {asked_};
      throw InputError(
          fmt::format("--parameter {}: the kernel's constants cannot be read: {}", name_, view_.why_unread()));
    }
    if (is_for_the_block && !view_.sources().mentions(name_)) return {asked_};

    std::optional<SourceParameter> found = as_template_argument(view_, name_);
    if (!found) found = defined_in_source();
    if (const auto given = view_.given_macro(name_); !found && given)
      found = at_present_value(name_, written_value(*given));
    return found ? with_asked_values(std::move(*found)) : left_open(is_for_the_block);
  }

 private:
  std::optional<SourceParameter> defined_in_source() const {
    const std::vector<const ConstantDefinition*> definitions = view_.definition()->definitions_of(name_);
    if (definitions.empty()) return std::nullopt;
    const ConstantDefinition& constant = *definitions.front();
    if (!all_agree(definitions)) {
      throw InputError(
          definitions.back()->place,
          fmt::format("--parameter {} has more than one definition, and they differ. The first is at {}:{}", name_,
                      constant.place.file, constant.place.line));
    }
    if (!constant.is_guarded) override_edit(constant, constant.text);  // It throws if there can be no such edit.

    std::optional<std::int64_t> number = constant.value;
    if (!number && asked_.default_value.is_int()) number = view_.evaluate_macro(name_);
    return as_definition(constant, number ? Value(*number) : Value::parse(constant.text));
  }

  SourceParameter with_asked_values(SourceParameter found) const {
    std::vector<Value>& values = found.parameter.values = asked_.values;
    if (std::ranges::count(values, found.parameter.default_value) == 0) values.push_back(found.parameter.default_value);
    const std::vector<UsedName>& used = view_.definition()->used_names;
    const bool is_used = std::ranges::count(used, name_, &UsedName::name) > 0;
    if (!is_used && !found.template_position && !view_.sources().tests_in_a_condition(name_))
      notices_.push_back(
          fmt::format("{} does not use {}, so every value will give the same code", view_.kernel(), name_));
    return found;
  }

  // Nothing gives it a value, so it can only be a macro that the source tests.
  SourceParameter left_open(bool is_for_the_block) const {
    const KernelDefinition& kernel = *view_.definition();
    if (std::ranges::count(kernel.variables, name_) > 0) {
      throw InputError(
          fmt::format("--parameter {} names a variable; only a macro, a constant integer, an enumerator or a "
                      "template's parameter can be one",
                      name_));
    }
    if (const auto place = std::ranges::find(kernel.template_parameters, name_);
        place != kernel.template_parameters.end())
      return defaulted_template_argument(static_cast<std::size_t>(place - kernel.template_parameters.begin()));
    if (view_.is_template_parameter(name_)) {
      throw InputError(
          fmt::format("--parameter {} is a parameter of another template, and not of {}", name_, view_.kernel()));
    }
    if (!is_for_the_block && !view_.sources().may_use(name_)) {
      std::vector<std::string> known = kernel.template_parameters;
      for (const UsedName& used : kernel.used_names) known.push_back(used.name);
      throw InputError("--parameter: " + unknown_name("macro, constant or template parameter", name_, known));
    }
    SourceParameter open{asked_};
    // To #if, a macro that is not defined is 0.
    if (std::ranges::count(asked_.values, Value(0)) > 0) open.parameter.default_value = 0;
    notices_.push_back(
        fmt::format("the program gives {} no value, so its default is {}", name_, open.parameter.default_value.text()));
    return open;
  }

  SourceParameter defaulted_template_argument(std::size_t position) const {
    if (position > template_arguments_in(view_.kernel()).size()) {
      throw InputError(
          fmt::format("--parameter {} follows template arguments that {} leaves out; write those in --kernel", name_,
                      view_.kernel()));
    }
    return {.parameter = asked_, .template_position = position};
  }

  const KernelView& view_;
  const Parameter& asked_;
  const std::string& name_;
  std::vector<std::string>& notices_;
};

}  // namespace

void add_source_parameter(Problem& problem, const SourceParameter& added) {
  auto& kernel = std::get<KernelSpec>(problem.body);
  const std::string& name = added.parameter.name;
  if (added.template_position) {
    std::string& spelling = kernel.launches.front().kernel;
    std::vector<std::string> arguments = template_arguments_in(spelling);
    arguments.resize(std::max(arguments.size(), *added.template_position + 1));
    arguments[*added.template_position] = name;
    spelling = fmt::format("{}<{}>", spelling.substr(0, spelling.find('<')), join(arguments, ", "));
  }
  std::erase_if(kernel.defines, [&name](const NamedExpression& define) { return define.name == name; });
  remove_macro_option(kernel.options, name);
  std::erase_if(problem.space.parameters, [&name](const Parameter& parameter) { return parameter.name == name; });
  problem.space.parameters.push_back(added.parameter);
}

std::vector<std::string> add_asked_parameters(Problem& problem, const std::vector<Parameter>& asked,
                                              const DeviceInfo& device) {
  if (asked.empty()) return {};
  const KernelView view(problem, device);
  std::vector<std::string> notices;
  for (const Parameter& parameter : asked)
    add_source_parameter(problem, AskedParameter(view, parameter, notices).resolve());
  return notices;
}

std::vector<SourceParameter> used_constants(const Problem& problem, const DeviceInfo& device) {
  const KernelView view(problem, device);
  if (view.definition() == nullptr) return {};
  std::vector<SourceParameter> constants;
  for (const UsedName& used : view.definition()->used_names) {
    std::optional<SourceParameter> constant = plain_integer(view, used.name);
    if (!constant || varies_already(problem, *constant)) continue;
    constant->sizes_array_or_loop = used.sizes_array_or_loop;
    constant->sizes_shared_memory = used.sizes_shared_memory;
    constant->divides_work = used.divides_work;
    constants.push_back(std::move(*constant));
  }
  return constants;
}

std::vector<SourceParameter> offer_constants(const Problem& problem, const DeviceInfo& device) {
  std::vector<SourceParameter> offers = used_constants(problem, device);
  std::erase_if(offers, [](const SourceParameter& offer) {
    const std::int64_t value = offer.parameter.default_value.as_int();
    // A capacity or a limit on iterations can verify at another value on this data, and be wrong on the next.
    const bool is_a_tile = offer.sizes_array_or_loop && offer.divides_work;
    return !is_a_tile || value < 1 || value > largest_offered_value;
  });
  std::ranges::stable_partition(offers, &SourceParameter::sizes_shared_memory);
  offers.resize(std::min(offers.size(), most_offered_constants));
  for (SourceParameter& offer : offers) offer.parameter.values = values_around(offer.parameter.default_value.as_int());
  return offers;
}

}  // namespace warpfit
