#include "workload/kernel_changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <limits>

#include "source/definitions.hpp"
#include "workload/arguments.hpp"
#include "workload/launch_loops.hpp"

namespace warpfit {
namespace {

// PTX may leave a value's type open. Its bits can be fixed all the same.
std::optional<ElementType> fixable_type(const SourceType& type) {
  using Kind = SourceType::Kind;
  if (type.kind == Kind::number || type.kind == Kind::boolean || type.kind == Kind::enumeration) return type.element;
  if (type.kind != Kind::opaque) return std::nullopt;
  if (type.size == 4) return ElementType::u32;
  return type.size == 8 ? std::optional(ElementType::u64) : std::nullopt;
}

// As the device takes the argument, but with no address in any pointer that it holds.
Bytes argument_bytes(const ArgumentSpec& given, const SourceType& type, const NamedValues& values,
                     const ChangeScope& scope) {
  const BufferLayout any_buffer(element_layout(ElementType::u8), std::numeric_limits<std::int64_t>::max());
  const ArgumentScope arguments{.values = values,
                                .types = scope.types,
                                .buffer_named = [&](const std::string&) { return BufferView{{}, &any_buffer}; },
                                .language = scope.language};
  return pack_value(given, &type, arguments, "a constant argument", "").bytes;
}

std::vector<FixedArgument> fixed_at_launch(const Parameter& parameter, const LaunchSpec& launch,
                                           const KernelSignature& signature, const NamedValues& values,
                                           const ChangeScope& scope) {
  if (launch.args.size() != signature.arguments.size()) {
    throw InputError(launch.place, fmt::format("the kernel {} takes {} arguments, but 'args' has {}", launch.kernel,
                                               signature.arguments.size(), launch.args.size()));
  }
  std::vector<FixedArgument> fixed = fixable_arguments(signature);
  std::erase_if(fixed, [&](const FixedArgument& one) { return std::ranges::count(parameter.fixes, one.name) == 0; });
  for (FixedArgument& one : fixed) {
    const Bytes bytes =
        argument_bytes(launch.args[one.argument], signature.arguments[one.argument].type, values, scope);
    one.bytes.assign(reinterpret_cast<const char*>(&bytes.at(one.offset)), size_of(one.type));
  }
  return fixed;
}

void add_fixed(std::vector<FixedArgument>& known, FixedArgument fixed, const Parameter& parameter) {
  const auto earlier = std::ranges::find(known, fixed.name, &FixedArgument::name);
  if (earlier == known.end()) return known.push_back(std::move(fixed));
  if (earlier->bytes == fixed.bytes) return;
  throw InputError(parameter.place, fmt::format("{} fixes the argument '{}', but the launches give it different values",
                                                parameter.name, fixed.name));
}

void refuse_unknown_arguments(const Parameter& parameter, const std::vector<std::string>& kernels,
                              const KnownTypes& types) {
  std::vector<std::string> known;
  for (const std::string& kernel : kernels) {
    const KernelSignature* signature = types.signature(kernel);
    if (signature == nullptr) {
      throw InputError(parameter.place, fmt::format("{} fixes arguments, but those of {} cannot be read: {}",
                                                    parameter.name, kernel, types.why_unknown(kernel)));
    }
    for (FixedArgument& argument : fixable_arguments(*signature)) known.push_back(std::move(argument.name));
  }
  for (const std::string& name : parameter.fixes) {
    if (std::ranges::count(known, name) == 0)
      throw InputError(parameter.place, unknown_name("scalar argument", name, known));
  }
}

std::string template_name_of(const std::string& kernel) { return kernel.substr(0, kernel.find('<')); }

}  // namespace

std::vector<FixedArgument> fixable_arguments(const KernelSignature& signature) {
  std::vector<FixedArgument> numbers;
  for (std::size_t index = 0; index < signature.arguments.size(); ++index) {
    const KernelArgument& argument = signature.arguments[index];
    if (argument.name.empty()) continue;
    for (const TypeLeaf& leaf : leaves_of(argument.type)) {
      const std::optional<ElementType> type = fixable_type(*leaf.type);
      const std::string name = leaf.path.empty() ? argument.name : argument.name + "." + leaf.path;
      for (std::size_t i = 0; type && i < leaf.count; ++i) {
        numbers.push_back({.name = leaf.count == 1 ? name : fmt::format("{}[{}]", name, i),
                           .argument = index,
                           .offset = leaf.offset + i * leaf.type->size,
                           .type = *type});
      }
    }
  }
  return numbers;
}

std::vector<KernelChange> kernel_changes(const std::vector<Parameter>& parameters,
                                         const std::vector<LaunchSpec>& launches,
                                         const std::vector<std::string>& kernels, const ChangeScope& scope) {
  std::int64_t min_blocks = 0;
  std::vector<Parameter> fixing;
  for (const Parameter& parameter : parameters) {
    const Value& value = scope.values.at(parameter.name);
    if (parameter.launch_bounds) min_blocks = std::max(min_blocks, value.as_int());
    if (parameter.fixes.empty() || !value.truthy()) continue;
    refuse_unknown_arguments(parameter, kernels, scope.types);
    fixing.push_back(parameter);
  }

  std::vector<KernelChange> changes;
  for_each_launch(launches, scope.values, [&](std::size_t index, const LaunchShape& shape, const NamedValues& values) {
    // The instances of a template share one text, and so one change.
    auto change = std::ranges::find(changes, template_name_of(kernels[index]),
                                    [](const KernelChange& known) { return template_name_of(known.kernel); });
    if (change == changes.end()) change = changes.insert(change, {.kernel = kernels[index], .min_blocks = min_blocks});
    change->block_threads = std::max(change->block_threads, shape.threads());
    for (const Parameter& parameter : fixing) {
      const KernelSignature& signature = *scope.types.signature(kernels[index]);
      for (FixedArgument& fixed : fixed_at_launch(parameter, launches[index], signature, values, scope))
        add_fixed(change->fixed, std::move(fixed), parameter);
    }
  });
  for (KernelChange& change : changes) std::erase_if(change.fixed, std::not_fn(has_literal));
  return changes;
}

}  // namespace warpfit
