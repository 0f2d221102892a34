#include "core/expression.hpp"

#include <algorithm>
#include <unordered_set>

#include "core/expression_syntax.hpp"

namespace warpfit {

using python::ExpressionValue;
using python::Failure;
using python::Heap;
using python::Node;

struct Expression::Tree {
  std::string text;
  Place place;
  Heap literals;
  Node root;
  std::vector<std::string> names;
  std::vector<std::size_t> columns;  // Where each name first stands.

  InputError error(const std::string& message) const {
    constexpr std::size_t shown = 120;
    return {place, "in \"" + (text.size() > shown ? text.substr(0, shown) + "..." : text) + "\": " + message};
  }

  void collect_names(const Node& node, std::unordered_set<std::string_view>& seen) {
    if (node.kind == Node::Kind::name && seen.insert(node.name).second) {
      names.push_back(node.name);
      columns.push_back(node.column);
    }
    for (const Node& child : node.children) collect_names(child, seen);
  }
};

struct BoundExpression::Code {
  std::shared_ptr<const Expression::Tree> tree;
  Heap constants;
  Node root;

  // Hands the result to `use` while its strings and lists are alive.
  template <class Use>
  auto run(std::span<const Value> variables, Heap& heap, Use use) const {
    try {
      return use(python::evaluate(root, variables, heap));
    } catch (const Failure& failure) {
      throw tree->error(failure.message);
    }
  }
};

namespace {

using Code = BoundExpression::Code;

Code substituted(const Expression& expression, std::shared_ptr<const Expression::Tree> tree,
                 const NamedValues& constants, const std::vector<std::string>& variables) {
  Code code{.root = tree->root};
  code.tree = std::move(tree);
  try {
    if (python::substitute(code.root, constants, variables, code.constants)) return code;
  } catch (const Failure& failure) {
    throw code.tree->error(failure.message);
  }
  std::vector<std::string> known = constants.names();
  known.insert(known.end(), variables.begin(), variables.end());
  expression.check_names(known);
  return code;
}

Value to_value(ExpressionValue result) { return result.to_value(); }

}  // namespace

Value BoundExpression::evaluate(std::span<const Value> variables) const {
  Heap heap;
  return code_->run(variables, heap, to_value);
}

bool BoundExpression::holds(std::span<const Value> variables, std::int64_t& steps) const {
  Heap heap;
  try {
    const bool result = code_->run(variables, heap, [](ExpressionValue value) { return value.truthy(); });
    steps += code_->root.size + heap.steps();
    return result;
  } catch (const InputError&) {
    constexpr std::int64_t cost_of_throwing = 2000;
    steps += cost_of_throwing + code_->root.size + heap.steps();
    throw;
  }
}

Expression::Expression() : Expression("0") {}

Expression::Expression(std::string text, Place place) {
  auto tree = std::make_shared<Tree>();
  tree->text = std::move(text);
  tree->place = std::move(place);
  try {
    tree->root = python::parse(tree->text, tree->literals);
  } catch (const Failure& failure) {
    throw tree->error(failure.message);
  }
  std::unordered_set<std::string_view> seen;
  tree->collect_names(tree->root, seen);
  tree_ = std::move(tree);
}

const std::string& Expression::text() const { return tree_->text; }
const Place& Expression::place() const { return tree_->place; }
const std::vector<std::string>& Expression::names() const { return tree_->names; }

void Expression::check_names(const std::vector<std::string>& known) const {
  for (std::size_t i = 0; i < names().size(); ++i) {
    if (std::ranges::find(known, names()[i]) != known.end()) continue;
    throw tree_->error(python::failure_at(tree_->columns[i], unknown_name("name", names()[i], known)).message);
  }
}

Value Expression::evaluate(const NamedValues& scope) const {
  Heap heap;
  return substituted(*this, tree_, scope, {}).run({}, heap, to_value);
}

std::vector<Value> Expression::evaluate_list(const NamedValues& scope) const {
  Heap heap;
  return substituted(*this, tree_, scope, {}).run({}, heap, [&](ExpressionValue result) {
    if (result.kind != ExpressionValue::Kind::list) return std::vector{result.to_value()};
    std::vector<Value> values;
    values.reserve(result.list->size());
    for (const ExpressionValue item : *result.list) {
      if (item.kind == ExpressionValue::Kind::string) heap.charge(std::ssize(*item.string));
      values.push_back(item.to_value());
    }
    return values;
  });
}

BoundExpression Expression::bind(const NamedValues& constants, const std::vector<std::string>& variables) const {
  auto code = std::make_shared<Code>(substituted(*this, tree_, constants, variables));
  python::fold(code->root, code->constants);
  return BoundExpression(std::move(code));
}

}  // namespace warpfit
