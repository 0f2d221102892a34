#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "system/hash.hpp"
#include "workload/kernel_workload.hpp"

namespace warpfit {
namespace {

std::string text_of(const std::optional<double>& number) { return number ? fmt::format("{}", *number) : ""; }

// Constant bounds are hashed as numbers, so that 2 and 2.0 agree.
std::string text_of(const std::optional<Expression>& bound) {
  if (!bound) return "";
  return bound->names().empty() ? text_of(bound->evaluate({}).as_double()) : bound->text();
}

void add(Hasher& hasher, const std::optional<Fill>& fill, const Place& place) {
  if (!fill) {
    hasher.add("none");
  } else if (const auto* random = std::get_if<RandomFill>(&*fill)) {
    hasher.add("random")
        .add(text_of(random->low))
        .add(text_of(random->high))
        .add(random->seed ? std::to_string(*random->seed) : "");
  } else if (const auto* file = std::get_if<FileFill>(&*fill)) {
    try {
      if (file->pattern.empty()) {
        hasher.add("file").add_file(file->path);
      } else {
        // The content differs from size to size, and data_fingerprint() covers it.
        hasher.add("file for each size").add(file->pattern);
      }
    } catch (const InputError& error) {
      throw InputError(place, error.what());
    }
  } else {
    hasher.add("expression").add(std::get<Expression>(*fill).text());
  }
}

void add(Hasher& hasher, const std::vector<ArgumentSpec>& arguments) {
  hasher.add(std::to_string(arguments.size()));
  for (const ArgumentSpec& argument : arguments) {
    hasher.add(argument.name).add(argument.value.text());
    if (!argument.field.empty()) hasher.add("field").add(argument.field);
    if (argument.kind == ArgumentSpec::Kind::null) hasher.add("null");
    add(hasher, argument.members);
  }
}

void add(Hasher& hasher, const LaunchSpec& launch) {
  hasher.add(launch.kernel).add(launch.shared.text());
  for (const Expression& blocks : launch.grid) hasher.add("grid").add(blocks.text());
  for (const Expression& threads : launch.block) hasher.add("block").add(threads.text());
  add(hasher, launch.args);
  if (launch.loop) hasher.add("for").add(launch.loop->variable).add(launch.loop->values.text());
  if (launch.cooperative) hasher.add("cooperative");
}

std::string hash_of(const BufferSpec& buffer) {
  Hasher hasher;
  hasher.add(buffer.name).add(buffer.type).add(buffer.count ? buffer.count->text() : "");
  hasher.add(std::to_string(static_cast<int>(buffer.role))).add(buffer.symbol);
  add(hasher, buffer.fill, buffer.place);
  add(hasher, buffer.expected, buffer.place);
  for (const FieldFill& field : buffer.field_fills) add(hasher.add("field").add(field.field), field.fill, buffer.place);
  for (const PartSpec& part : buffer.parts) hasher.add("part").add(part.at.text()).add(part.type);
  if (buffer.unordered) hasher.add("unordered");
  if (buffer.tolerance.rtol) hasher.add("rtol").add(text_of(buffer.tolerance.rtol));
  if (buffer.tolerance.atol) hasher.add("atol").add(text_of(buffer.tolerance.atol));
  if (buffer.combine != Combine::none) hasher.add("combine").add(std::to_string(static_cast<int>(buffer.combine)));
  if (!buffer.perturb) hasher.add("not perturbed");
  return hasher.hex();
}

}  // namespace

std::string kernel_fingerprint(const KernelSpec& kernel, const SpaceSpec& space) {
  Hasher hasher;
  hasher.add(SourceTree(kernel, space).hash());
  hasher.add(fmt::format("{} {}", static_cast<int>(kernel.language), static_cast<int>(kernel.macro_style)));
  hasher.add(text_of(kernel.tolerance.rtol)).add(text_of(kernel.tolerance.atol));
  for (const std::string& option : kernel.options) hasher.add("option").add(option);
  for (const LaunchSpec& launch : kernel.launches) add(hasher.add("launch"), launch);
  for (const LaunchSpec& launch : kernel.reference) add(hasher.add("reference"), launch);

  for (const VariableSpec& variable : kernel.variables)
    add(hasher.add("variable").add(variable.name), std::vector{variable.value});
  if (kernel.capture && !kernel.capture->later_edits.empty()) hasher.add("edited").add(kernel.capture->later_edits);

  // The order of a table's keys means nothing.
  std::vector<std::string> unordered(kernel.buffers.size());
  std::ranges::transform(kernel.buffers, unordered.begin(), hash_of);
  for (const NamedExpression& define : kernel.defines)
    unordered.push_back(define.name + "=" + define.expression.text());
  // The same value means other code once a parameter edits the source.
  for (const Parameter& parameter : space.parameters) {
    if (!parameter.edits_source()) continue;
    unordered.push_back(fmt::format("{} edits {} {} {}", parameter.name, parameter.overrides, parameter.launch_bounds,
                                    join(parameter.fixes, ",")));
  }
  std::ranges::sort(unordered);
  for (const std::string& entry : unordered) hasher.add(entry);
  return hasher.hex();
}

}  // namespace warpfit
