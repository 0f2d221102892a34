// Inside expressions: the syntax tree, the functions that it may call, and how it is made and evaluated.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/expression_value.hpp"

namespace warpfit::python {

struct Function {
  std::string_view name;
  std::size_t min_arguments;
  std::size_t max_arguments;
  ExpressionValue (*call)(std::span<const ExpressionValue> arguments, Heap& heap);
};

// Throws Failure, with the nearest spelling.
const Function& find_function(std::string_view name);

struct Node {
  enum class Kind : std::uint8_t {
    constant,
    name,           // Until it is bound.
    variable,       // `index` is its position.
    local,          // A comprehension's variable; `index` counts the loops around its own.
    binary,         // Two children.
    comparisons,    // An operand, then a `link` for each further one.
    link,           // `op` and its right operand.
    logical_and,    // Two children or more.
    logical_or,     // Two children or more.
    logical_not,    // One child.
    conditional,    // Condition, value, alternative.
    call,           // Arguments.
    list,           // Items.
    comprehension,  // Loops and filters, then the item.
    loop,           // `name` runs over the child.
    filter          // One child.
  };

  Kind kind = Kind::constant;
  Operator op = Operator::add;
  int depth = 1;
  int size = 1;  // Nodes, this one included.
  std::size_t index = 0;
  ExpressionValue constant;
  const Function* function = nullptr;
  std::vector<Node> children;
  std::string name;
  std::size_t column = 0;
};

struct Token {
  enum class Kind : std::uint8_t { literal, name, symbol, end };
  Kind kind = Kind::end;  // Keywords are symbols.
  std::string_view text;
  std::size_t column = 0;
  ExpressionValue literal;
};

// These throw Failure, and put their strings and lists in `heap`.
std::vector<Token> tokenize(std::string_view text, Heap& heap);
Node parse(std::string_view text, Heap& heap);
// Turns free names into constants and positions. False if one is neither.
bool substitute(Node& node, const NamedValues& constants, const std::vector<std::string>& variables, Heap& heap);
// Replaces the parts that use no variable by their values. Returns whether `node` is such a part.
bool fold(Node& node, Heap& heap);
ExpressionValue evaluate(const Node& node, std::span<const Value> variables, Heap& heap);

inline Failure failure_at(std::size_t column, const std::string& message) {
  return {"column " + std::to_string(column) + ": " + message};
}

}  // namespace warpfit::python
