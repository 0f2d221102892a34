#include "scaffold/kernel_inputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "core/text.hpp"

namespace warpfit::scaffold {
namespace {

using InputKind = KernelInput::Kind;
using HostLookup = std::function<std::optional<HostValue>(const std::string& path)>;

// An array inside a struct is written out value by value, so a longer one is left as zeros.
constexpr std::size_t longest_listed_array = 32;

bool holds_pointers(const SourceType& type) {
  return std::ranges::any_of(leaves_of(type),
                             [](const TypeLeaf& leaf) { return leaf.type->kind == SourceType::Kind::pointer; });
}

KernelInput describe_input(const SourceType& type, const std::string& name, Binding binding, const HostLookup& host,
                           NamePool& names) {
  using Kind = SourceType::Kind;
  KernelInput input{.name = name, .type = &type, .binding = std::move(binding)};
  if (type.name.ends_with("Object_t")) return input;  // A texture or a surface.
  if (type.kind == Kind::pointer) {
    if (holds_pointers(input.element())) return input;
    input.kind = type.address_space == SourceType::AddressSpace::local ? InputKind::local_memory : InputKind::buffer;
    input.name = input.binding.region = names.take(name);
    input.binding.is_shared = input.kind == InputKind::local_memory;
  } else if (type.kind == Kind::number || type.kind == Kind::boolean || type.kind == Kind::enumeration) {
    input.kind = type.kind == Kind::number && !is_floating(type.element) ? InputKind::integer : InputKind::other_number;
    if (const auto value = host(input.binding.path)) input.host_value = value->number;
    // Two views of one grid both have an `nx`, and it is one size unless the host code gives them different values.
    if (input.kind == InputKind::integer) {
      input.name =
          name.empty() ? names.take(name) : names.take_for(name, fmt::format("{}", input.host_value.value_or(-1)));
    }
  } else if (type.kind != Kind::opaque) {
    input.kind = InputKind::structure;
    for (const SourceField& field : type.fields) {
      const bool is_lane = type.kind == Kind::vector || field.name.size() == 1;
      input.members.push_back(
          describe_input(field.type, is_lane || field.type.kind == Kind::pointer ? name + "_" + field.name : field.name,
                         {input.binding.variable, input.binding.path + "." + field.name}, host, names));
      input.members.back().field = field.name;
    }
    for (std::size_t i = 0; type.kind == Kind::array && type.count <= longest_listed_array && i < type.count; ++i) {
      input.members.push_back(describe_input(type.inner(), fmt::format("{}_{}", name, i),
                                             {input.binding.variable, element_key(input.binding.path, i)}, host,
                                             names));
    }
  }
  return input;
}

void set_argument(KernelInput& input, std::size_t index) {
  input.argument = index;
  for (KernelInput& member : input.members) set_argument(member, index);
}

void collect_inputs(const std::vector<KernelInput>& inputs, InputKind kind, std::vector<const KernelInput*>& found) {
  for (const KernelInput& input : inputs) {
    if (input.kind == kind) found.push_back(&input);
    collect_inputs(input.members, kind, found);
  }
}

}  // namespace

const SourceType& KernelInput::element() const {
  const SourceType* held = type->kind == SourceType::Kind::pointer ? &type->inner() : type;
  while (held->kind == SourceType::Kind::array) held = &held->inner();
  return *held;
}

bool KernelInput::is_const() const {
  const bool points_to_const = type->kind == SourceType::Kind::pointer &&
                               (type->inner().is_const || type->address_space == SourceType::AddressSpace::constant);
  return points_to_const || element().is_const || is_constant_memory;
}

std::vector<const KernelInput*> KernelInputs::of_kind(KernelInput::Kind kind) const {
  std::vector<const KernelInput*> found;
  collect_inputs(arguments, kind, found);
  collect_inputs(variables, kind, found);
  return found;
}

KernelInputs list_inputs(const ChosenKernel& chosen, const LaunchSite& site, NamePool& names) {
  KernelInputs inputs;
  const KernelSignature& signature = chosen.signature();
  const std::vector<int>& parameters = chosen.code().parameters;
  for (std::size_t i = 0; i < signature.arguments.size(); ++i) {
    const KernelArgument& argument = signature.arguments[i];
    inputs.arguments.push_back(describe_input(
        argument.type, argument.name, {i < parameters.size() ? parameters[i] : -1},
        [&](const std::string& path) { return site.argument(i, path); }, names));
    set_argument(inputs.arguments.back(), i);
  }
  const std::vector<SurveyedVariable>& surveyed = chosen.source.survey.variables;
  for (const DeviceVariable& variable : signature.variables) {
    const auto found = std::ranges::find_if(surveyed, [&](const SurveyedVariable& candidate) {
      return candidate.storage == SurveyedVariable::Storage::device && candidate.name == variable.name;
    });
    const bool is_array = variable.type.kind == SourceType::Kind::array;
    const bool is_data = (is_array || !variable.is_constant_memory) && !holds_pointers(variable.type);
    if (found == surveyed.end() || variable.type.is_const || (variable.has_initializer && variable.is_constant_memory))
      continue;
    const int id = static_cast<int>(found - surveyed.begin());
    const std::string name = split(variable.name, ':').back();
    if (is_data) {
      const std::string buffer = names.take(name);
      inputs.variables.push_back({.kind = InputKind::buffer,
                                  .name = buffer,
                                  .type = &variable.type,
                                  .binding = {.variable = id, .region = buffer, .is_array = true},
                                  .is_constant_memory = variable.is_constant_memory,
                                  .has_initializer = variable.has_initializer});
    } else {
      inputs.variables.push_back(describe_input(
          variable.type, name, {id}, [&](const std::string& path) { return site.symbol(id, path); }, names));
    }
    inputs.variables.back().symbol = variable.name;
  }
  return inputs;
}

}  // namespace warpfit::scaffold
