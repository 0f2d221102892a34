#include "core/interval_bound.hpp"

#include <algorithm>
#include <cmath>

#include "core/expression_syntax.hpp"
#include "core/text.hpp"

namespace warpfit::spaces {
namespace {

using python::ExpressionValue;
using python::Node;
using python::Operator;
using Kind = Node::Kind;

// Where a double may no longer hold an integer exactly, bounds give up precision rather than risk being wrong.
Bounds spanning(std::initializer_list<double> values) {
  constexpr double exact = 0x1p52;
  if (std::ranges::any_of(values, [](double value) { return std::isnan(value); })) return {};
  const auto [low, high] = std::minmax(values);
  return {low < -exact ? Bounds{}.low : std::min(low, exact), high > exact ? Bounds{}.high : std::max(high, -exact)};
}

Bounds point(ExpressionValue value) { return value.is_number() ? spanning({value.as_real()}) : Bounds{}; }
Bounds truth(bool certain, bool possible) { return {certain ? 1.0 : 0.0, possible ? 1.0 : 0.0}; }
bool is_true(Bounds x) { return x.low > 0 || x.high < 0; }
bool is_false(Bounds x) { return x.low == 0 && x.high == 0; }
Bounds negation(Bounds x) { return truth(is_false(x), !is_true(x)); }

Bounds quotient(Bounds a, Bounds b) {
  return is_true(b) ? spanning({a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high}) : Bounds{};
}

Bounds combine(Operator op, Bounds a, Bounds b) {
  switch (op) {
    case Operator::add:
      return spanning({a.low + b.low, a.high + b.high});
    case Operator::subtract:
      return spanning({a.low - b.high, a.high - b.low});
    case Operator::multiply:
      return spanning({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
    case Operator::divide:
      return quotient(a, b);
    case Operator::floor_divide:
      return spanning({quotient(a, b).low - 1, quotient(a, b).high});
    case Operator::less:
      return truth(a.high < b.low, a.low < b.high);
    case Operator::less_equal:
      return truth(a.high <= b.low, a.low <= b.high);
    case Operator::greater:
      return combine(Operator::less, b, a);
    case Operator::greater_equal:
      return combine(Operator::less_equal, b, a);
    case Operator::equal:
      return truth(a.high <= b.low && b.high <= a.low, a.low <= b.high && b.low <= a.high);
    case Operator::not_equal:
      return negation(combine(Operator::equal, a, b));
    default:
      return {};
  }
}

Bounds bounds_of(const Node& node, std::span<const Bounds> parameters);

Bounds comparisons(const Node& node, std::span<const Bounds> parameters) {
  Bounds left = bounds_of(node.children[0], parameters);
  for (const Node& link : std::span(node.children).subspan(1)) {
    const Bounds right = bounds_of(link.children[0], parameters);
    if (is_false(combine(link.op, left, right))) return truth(false, false);
    left = right;
  }
  return truth(false, true);
}

Bounds bounds_of(const Node& node, std::span<const Bounds> parameters) {
  const auto of = [&](const Node& child) { return bounds_of(child, parameters); };
  switch (node.kind) {
    case Kind::constant:
      return point(node.constant);
    case Kind::variable:
      return parameters[node.index];
    case Kind::binary:
      return combine(node.op, of(node.children[0]), of(node.children[1]));
    case Kind::comparisons:
      return comparisons(node, parameters);
    case Kind::logical_not:
      return negation(of(node.children[0]));
    case Kind::logical_or:
      return std::ranges::all_of(node.children, is_false, of) ? truth(false, false) : Bounds{};
    default:
      return {};
  }
}

}  // namespace

std::vector<Expression> conjuncts(const Expression& constraint) {
  python::Heap heap;
  const std::string_view text = constraint.text();
  if (python::parse(text, heap).kind != Kind::logical_and) return {constraint};
  std::vector<Expression> parts;
  std::size_t start = 0;
  int depth = 0;
  for (const python::Token& token : python::tokenize(text, heap)) {
    if (token.text == "(" || token.text == "[" || token.text == "{") ++depth;
    if (token.text == ")" || token.text == "]" || token.text == "}") --depth;
    if (depth > 0 || (token.text != "and" && token.kind != python::Token::Kind::end)) continue;
    parts.emplace_back(std::string(trim(text.substr(start, token.column - 1 - start))), constraint.place());
    start = token.column - 1 + token.text.size();
  }
  return parts;
}

Bounds Bounds::of(const Value& value) { return point(ExpressionValue::borrow(value)); }

struct IntervalBound::Tree {
  python::Heap heap;
  Node root;
};

IntervalBound::IntervalBound(const Expression& constraint, const NamedValues& constants,
                             const std::vector<std::string>& parameters) {
  auto tree = std::make_shared<Tree>();
  tree->root = python::parse(constraint.text(), tree->heap);
  python::substitute(tree->root, constants, parameters, tree->heap);
  python::fold(tree->root, tree->heap);
  tree_ = std::move(tree);
}

bool IntervalBound::may_hold(std::span<const Bounds> parameters, std::int64_t& steps) const {
  steps += 2 * static_cast<std::int64_t>(tree_->root.size);
  return !is_false(bounds_of(tree_->root, parameters));
}

}  // namespace warpfit::spaces
