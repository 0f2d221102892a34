#include "data/known_types.hpp"

#include <fmt/core.h>

#include <set>

namespace warpfit {
namespace {

void add_argument_types(const ArgumentSpec& argument, std::vector<std::string>& types) {
  if (argument.kind == ArgumentSpec::Kind::scalar) types.push_back(argument.name);
  for (const ArgumentSpec& member : argument.members) add_argument_types(member, types);
}

}  // namespace

std::string type_spelling(const std::string& type, const NamedValues& scope) {
  const Value* size = parse_element_type(type) ? nullptr : scope.find(type);
  return size != nullptr ? size->text() : type;
}

std::vector<std::string> source_type_names(const KernelSpec& kernel, const NamedValues& scope) {
  std::vector<std::string> types;
  for (const BufferSpec& buffer : kernel.buffers) {
    types.push_back(buffer.type);
    for (const PartSpec& part : buffer.parts) types.push_back(part.type);
  }
  for (const auto* launches : {&kernel.launches, &kernel.reference}) {
    for (const LaunchSpec& launch : *launches) {
      for (const ArgumentSpec& argument : launch.args) add_argument_types(argument, types);
    }
  }
  for (const VariableSpec& variable : kernel.variables) add_argument_types(variable.value, types);
  std::set<std::string> names;
  for (const std::string& type : types) {
    if (std::string spelling = type_spelling(type, scope); !parse_element_type(spelling))
      names.insert(std::move(spelling));
  }
  return {names.begin(), names.end()};
}

SourceType KnownTypes::named(const std::string& type, const NamedValues& scope, const Place& place) const {
  const std::string spelling = type_spelling(type, scope);
  if (const auto plain = parse_element_type(spelling)) return number_type(*plain);
  if (const auto found = declarations_->types.find(spelling); found != declarations_->types.end()) return found->second;
  std::string message = declarations_->unavailable.empty()
                            ? unknown_name("type", spelling, element_type_names())
                            : fmt::format("the type '{}' must be read from the source", spelling);
  if (spelling != type) message = fmt::format("the size '{}' must be a type: {}", type, message);
  const std::string reason = why_unknown(spelling);
  throw InputError(place, reason.empty() ? message : fmt::format("{} ({})", message, reason));
}

const KernelSignature* KnownTypes::signature(const std::string& kernel) const {
  const auto found = declarations_->kernels.find(kernel);
  return found == declarations_->kernels.end() ? nullptr : &found->second;
}

const SourceType* KnownTypes::variable(const std::string& name) const {
  const auto found = declarations_->variables.find(name);
  return found == declarations_->variables.end() ? nullptr : &found->second.type;
}

std::string KnownTypes::why_unknown(const std::string& name) const {
  const auto error = declarations_->errors.find(name);
  return error != declarations_->errors.end() ? error->second : declarations_->unavailable;
}

}  // namespace warpfit
