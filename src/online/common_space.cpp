#include "online/common_space.hpp"

#include <set>

#include "core/defaults.hpp"
#include "core/expression_syntax.hpp"
#include "core/text.hpp"
#include "workload/instance.hpp"

namespace warpfit::online {
namespace {

// No expression holds this character.
constexpr char constraint_separator = '\0';

std::string as_literal(const Value& value) {
  if (value.is_bool()) return value.truthy() ? "True" : "False";
  if (value.is_number()) return "(" + value.text() + ")";
  std::string quoted = "'";
  for (const char letter : value.as_string()) {
    if (letter == '\'' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + "'";
}

std::string with_values_written_in(const Expression& constraint, const NamedValues& constants) {
  const std::string_view source = constraint.text();
  std::string text;
  std::size_t copied = 0;
  python::Heap heap;
  for (const python::Token& token : python::tokenize(source, heap)) {
    const Value* value = token.kind == python::Token::Kind::name ? constants.find(token.text) : nullptr;
    if (value == nullptr) continue;
    const auto start = static_cast<std::size_t>(token.text.data() - source.data());
    text.append(source.substr(copied, start - copied)).append(as_literal(*value));
    copied = start + token.text.size();
  }
  return text.append(source.substr(copied));
}

}  // namespace

std::string own_constraints_text(const Instance& instance) {
  const NamedValues constants = constants_of(instance);
  std::string text;
  for (const Expression& constraint : instance.problem.space.constraints) {
    const std::string own = with_values_written_in(constraint, constants);
    if (own != constraint.text()) text += own + constraint_separator;
  }
  return text;
}

Instance valid_on_all_ranks(Instance instance, const std::vector<std::string>& constraint_texts) {
  if (constraint_texts.size() < 2) return instance;
  std::set<std::string> of_all_ranks;
  for (const std::string& text : constraint_texts) {
    for (const std::string& constraint : split(text, constraint_separator)) {
      if (!constraint.empty()) of_all_ranks.insert(constraint);
    }
  }
  Problem& problem = instance.problem;
  for (const std::string& constraint : of_all_ranks) problem.space.constraints.emplace_back(constraint);

  std::optional<Configuration> defaults = default_for(problem.space, problem.defaults, constants_of(instance));
  if (!defaults) throw JobError("no configuration of " + problem.name + " meets the constraints at every rank's size");
  instance.defaults = std::move(*defaults);
  return instance;
}

}  // namespace warpfit::online
