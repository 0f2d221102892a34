// Walks a bound syntax tree. Arithmetic on numbers allocates nothing.
#include <array>

#include "core/expression_syntax.hpp"

namespace warpfit::python {
namespace {

using Kind = Node::Kind;

class Evaluator {
 public:
  Evaluator(std::span<const Value> variables, Heap& heap) : variables_(variables), heap_(heap) {}

  // Leaves are half of all nodes, and take no call.
  ExpressionValue value(const Node& node) {
    if (node.kind == Kind::constant) return node.constant;
    if (node.kind == Kind::variable) return ExpressionValue::borrow(variables_[node.index]);
    return node.kind == Kind::binary ? binary(node) : compound(node);
  }

 private:
  ExpressionValue binary(const Node& node) {
    const ExpressionValue left = value(node.children[0]);
    return apply(node.op, left, value(node.children[1]), heap_);
  }

  ExpressionValue compound(const Node& node) {
    switch (node.kind) {
      case Kind::comparisons:
        return comparisons(node);
      case Kind::logical_and:
      case Kind::logical_or:
        return first_that_is(node.kind == Kind::logical_or, node);
      case Kind::logical_not:
        return ExpressionValue(!value(node.children[0]).truthy());
      case Kind::conditional:
        return value(node.children[value(node.children[0]).truthy() ? 1 : 2]);
      case Kind::call:
        return call(node);
      case Kind::list:
        return heap_.keep(values(node));
      case Kind::comprehension:
        return comprehension(node);
      default:
        return locals_.at(node.index);
    }
  }

  ExpressionValue comparisons(const Node& node) {
    ExpressionValue left = value(node.children[0]);
    for (const Node& link : std::span(node.children).subspan(1)) {
      const ExpressionValue right = value(link.children[0]);
      if (!apply(link.op, left, right, heap_).truthy()) return ExpressionValue(false);
      left = right;
    }
    return ExpressionValue(true);
  }

  // Or else the last operand.
  ExpressionValue first_that_is(bool wanted, const Node& node) {
    ExpressionValue result;
    for (const Node& operand : node.children) {
      result = value(operand);
      if (result.truthy() == wanted) break;
    }
    return result;
  }

  List values(const Node& node) {
    List items;
    items.reserve(node.children.size());
    for (const Node& child : node.children) items.push_back(value(child));
    return items;
  }

  ExpressionValue call(const Node& node) {
    std::array<ExpressionValue, 3> few;
    const std::size_t count = node.children.size();
    if (count > few.size()) return node.function->call(values(node), heap_);
    for (std::size_t i = 0; i < count; ++i) few[i] = value(node.children[i]);
    return node.function->call(std::span(few).first(count), heap_);
  }

  ExpressionValue comprehension(const Node& node) {
    List items;
    run_clauses(node.children, items);
    return heap_.keep(std::move(items));
  }

  void run_clauses(std::span<const Node> clauses, List& items) {
    const Node& clause = clauses.front();
    heap_.charge(clause.size);
    if (clauses.size() == 1) {
      Heap::check_length(static_cast<double>(items.size() + 1));
      items.push_back(value(clause));
    } else if (clause.kind == Kind::filter) {
      if (value(clause.children[0]).truthy()) run_clauses(clauses.subspan(1), items);
    } else {
      for (const ExpressionValue item : value(clause.children[0]).as_list()) {
        locals_.resize(clause.index + 1);
        locals_.back() = item;
        run_clauses(clauses.subspan(1), items);
      }
    }
  }

  std::span<const Value> variables_;
  Heap& heap_;
  List locals_;
};

}  // namespace

ExpressionValue evaluate(const Node& node, std::span<const Value> variables, Heap& heap) {
  return Evaluator(variables, heap).value(node);
}

}  // namespace warpfit::python
