// Prepares a syntax tree for evaluation.
#include <algorithm>

#include "core/expression_syntax.hpp"

namespace warpfit::python {

bool substitute(Node& node, const NamedValues& constants, const std::vector<std::string>& variables, Heap& heap) {
  if (node.kind != Node::Kind::name) {
    return std::ranges::all_of(node.children,
                               [&](Node& child) { return substitute(child, constants, variables, heap); });
  }
  if (const auto variable = std::ranges::find(variables, node.name); variable != variables.end()) {
    node.kind = Node::Kind::variable;
    node.index = static_cast<std::size_t>(variable - variables.begin());
    return true;
  }
  const Value* value = constants.find(node.name);
  if (value == nullptr) return false;
  node.kind = Node::Kind::constant;
  node.constant = value->is_string() ? heap.keep(value->as_string()) : ExpressionValue::borrow(*value);
  return true;
}

bool fold(Node& node, Heap& heap) {
  using Kind = Node::Kind;
  bool is_fixed = node.kind != Kind::variable && node.kind != Kind::local;
  for (Node& child : node.children) is_fixed = fold(child, heap) && is_fixed;
  const bool is_clause = node.kind == Kind::link || node.kind == Kind::loop || node.kind == Kind::filter;
  if (!is_fixed || is_clause || node.kind == Kind::constant) return is_fixed;
  if (heap.steps() > max_steps) return false;
  try {
    node = {.constant = evaluate(node, {}, heap)};
    return true;
  } catch (const Failure&) {
    return false;  // It may lie in a branch that is never taken.
  }
}

}  // namespace warpfit::python
