#include "data/size_choices.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "system/hash.hpp"

namespace warpfit {
namespace {

bool has_data_by_size(const BufferSpec& buffer) {
  const auto* file = buffer.fill ? std::get_if<FileFill>(&*buffer.fill) : nullptr;
  return file != nullptr && !file->pattern.empty();
}

void add_argument_values(ArgumentSpec& argument, std::vector<Expression*>& values) {
  values.push_back(&argument.value);
  for (ArgumentSpec& member : argument.members) add_argument_values(member, values);
}

std::vector<Expression*> sized_values(KernelSpec& kernel) {
  std::vector<Expression*> values;
  if (std::ranges::none_of(kernel.buffers, has_data_by_size)) return values;
  for (LaunchSpec& launch : kernel.launches) {
    for (ArgumentSpec& argument : launch.args) add_argument_values(argument, values);
  }
  for (VariableSpec& variable : kernel.variables) add_argument_values(variable.value, values);
  for (NamedExpression& define : kernel.defines) values.push_back(&define.expression);
  for (BufferSpec& buffer : kernel.buffers) {
    for (PartSpec& part : buffer.parts) values.push_back(&part.at);
  }
  return values;
}

bool is_choice(const Expression& value, const Size& size) {
  const auto is_size = [&size](const std::string& name) { return size.find(name) != nullptr; };
  return mentions(value.text(), "if") && std::ranges::all_of(value.names(), is_size);
}

}  // namespace

KernelSpec with_choices_made(KernelSpec kernel, const Size& size) {
  for (Expression* choice : sized_values(kernel)) {
    if (!is_choice(*choice, size)) continue;
    const Value value = choice->evaluate(size);
    // A word or an infinity has no plain literal, so its choice stays part of the source.
    if (value.is_int() || (value.is_float() && std::isfinite(value.as_double())))
      *choice = Expression(value.text(), choice->place());
  }
  return kernel;
}

std::string choices_fingerprint(KernelSpec kernel, const Size& usual, const Size& size) {
  Hasher hasher;
  bool differs = false;
  // Plain values are counted too, so that each keeps its place when another becomes a choice.
  const std::vector<Expression*> values = sized_values(kernel);
  for (std::size_t place = 0; place < values.size(); ++place) {
    if (!is_choice(*values[place], usual)) continue;
    const std::string value = values[place]->evaluate(usual.with(size)).text();
    if (value == values[place]->evaluate(usual).text()) continue;
    hasher.add(std::to_string(place)).add(value);
    differs = true;
  }
  return differs ? hasher.hex() : "";
}

}  // namespace warpfit
