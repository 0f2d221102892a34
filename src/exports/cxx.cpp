#include "exports/cxx.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "core/expression_syntax.hpp"
#include "core/text.hpp"

namespace warpfit::cxx {
namespace {

using python::Node;
using python::Operator;
using Kind = Node::Kind;

// Numbers become doubles, which hold every size exactly and cannot overflow in a constant expression.
// Throws python::Failure for what it cannot spell.
class Translator {
 public:
  Translator(Condition& condition, const NamedValues& constants, const NamedValues& variables)
      : condition_(condition), constants_(constants), variables_(variables) {}

  std::string translate(std::string_view text) {
    Node root = python::parse(text, heap_);
    substitute(root);
    return guarded_truth(root);
  }

 private:
  static python::Failure unsupported() { return {"no C++ equivalent"}; }

  static bool is_constant(const Node& node) {
    return node.kind != Kind::name && std::ranges::all_of(node.children, is_constant);
  }

  // A single one; a chain of them is a kind of its own.
  static bool is_comparison(const Node& node) {
    return node.kind == Kind::binary && node.op >= Operator::equal && node.op <= Operator::not_in;
  }

  void substitute(Node& node) const {
    for (Node& child : node.children) substitute(child);
    if (node.kind != Kind::name || variables_.find(node.name) != nullptr) return;
    const Value* value = constants_.find(node.name);
    if (value == nullptr) throw unsupported();
    node.kind = Kind::constant;
    node.constant = python::ExpressionValue::borrow(*value);
  }

  // False where Python would raise an error, as when it divides by zero.
  std::string guarded_truth(const Node& node) {
    const std::string outer = std::exchange(guards_, "");
    const std::string test = truth(node);
    return "(" + std::exchange(guards_, outer) + test + ")";
  }

  // `and` and `or` reach an operand, and so its errors, only if the operands before it have not decided.
  std::string short_circuit(const Node& node, bool is_and) {
    std::string text;
    for (const Node& child : node.children) {
      std::string outer = std::exchange(guards_, "");
      const std::string test = truth(child);
      if (!guards_.empty()) {
        outer += text.empty() ? guards_ : fmt::format("({}({}) || ({}true)) && ", is_and ? "!" : "", text, guards_);
      }
      guards_ = std::move(outer);
      text += text.empty() ? test : (is_and ? " && " : " || ") + test;
    }
    return "(" + text + ")";
  }

  std::string truth(const Node& node) {
    if (is_constant(node)) return python::evaluate(node, {}, heap_).truthy() ? "true" : "false";
    if (is_comparison(node)) return "(" + comparison(node.children[0], node.op, node.children[1]) + ")";
    std::vector<std::string> parts;
    switch (node.kind) {
      case Kind::logical_not:
        return "!" + truth(node.children[0]);
      case Kind::logical_and:
      case Kind::logical_or:
        return short_circuit(node, node.kind == Kind::logical_and);
      case Kind::comparisons:
        for (std::size_t i = 1; i < node.children.size(); ++i) {
          const Node& left = i == 1 ? node.children[0] : node.children[i - 1].children[0];
          parts.push_back(comparison(left, node.children[i].op, node.children[i].children[0]));
        }
        return "(" + join(parts, " && ") + ")";
      default:
        return "(" + number(node) + " != 0)";
    }
  }

  std::string comparison(const Node& left, Operator op, const Node& right) {
    static const std::map<Operator, std::string> symbols = {{Operator::equal, "=="},  {Operator::not_equal, "!="},
                                                            {Operator::less, "<"},    {Operator::less_equal, "<="},
                                                            {Operator::greater, ">"}, {Operator::greater_equal, ">="}};
    const std::string subject = number(left);
    if (symbols.contains(op)) return fmt::format("{} {} {}", subject, symbols.at(op), number(right));
    if (!is_constant(right)) throw unsupported();
    std::string any = "false";
    for (const python::ExpressionValue& item : python::evaluate(right, {}, heap_).as_list()) {
      any += fmt::format(" || {} == {}", subject, condition_.constant(item.as_real()));
    }
    return fmt::format("{}({})", op == Operator::not_in ? "!" : "", any);
  }

  std::string number(const Node& node) {
    if (is_constant(node)) return condition_.constant(python::evaluate(node, {}, heap_).as_real());
    switch (node.kind) {
      case Kind::name:
        return "double(" + variables_.at(node.name).as_string() + ")";
      case Kind::binary:
        if (is_comparison(node)) return "double(" + truth(node) + ")";
        return arithmetic(node.op, node.children[0], node.children[1]);
      case Kind::call:
        return call(node.function->name, node.children);
      case Kind::conditional: {
        const std::string test = truth(node.children[0]);
        const std::string value = number(node.children[1]);
        return fmt::format("({} ? {} : {})", test, value, number(node.children[2]));
      }
      case Kind::comparisons:
      case Kind::logical_not:
        return "double(" + truth(node) + ")";
      default:
        throw unsupported();
    }
  }

  // Dividing by zero is an error in Python, which makes a configuration invalid, and in C++ would stop the build.
  std::string divisor(const Node& node) {
    std::string text = number(node);
    if (!is_constant(node)) {
      guards_ += text + " != 0 && ";
    } else if (!python::evaluate(node, {}, heap_).truthy()) {
      throw unsupported();
    }
    return text;
  }

  std::string power(const std::string& base, const Node& exponent) {
    if (is_constant(exponent)) {
      const double value = python::evaluate(exponent, {}, heap_).as_real();
      if (value != std::floor(value)) throw unsupported();
    }
    return fmt::format("support::power({}, {})", base, number(exponent));
  }

  std::string arithmetic(Operator op, const Node& a, const Node& b) {
    const std::string left = number(a);
    switch (op) {
      case Operator::add:
        return fmt::format("({} + {})", left, number(b));
      case Operator::subtract:
        return fmt::format("({} - {})", left, number(b));
      case Operator::multiply:
        return fmt::format("({} * {})", left, number(b));
      case Operator::divide:
        return fmt::format("({} / {})", left, divisor(b));
      case Operator::floor_divide:
        return fmt::format("support::floor({} / {})", left, divisor(b));
      case Operator::modulo:
        return fmt::format("support::modulo({}, {})", left, divisor(b));
      case Operator::power:
        return power(left, b);
      case Operator::shift_left:
        return fmt::format("({} * support::power(2, {}))", left, number(b));
      case Operator::shift_right:
        return fmt::format("support::floor({} / support::power(2, {}))", left, number(b));
      case Operator::bit_and:
      case Operator::bit_or:
      case Operator::bit_xor: {
        const char symbol = op == Operator::bit_and ? '&' : op == Operator::bit_or ? '|' : '^';
        return fmt::format("double(support::whole({}) {} support::whole({}))", left, symbol, number(b));
      }
      default:
        throw unsupported();
    }
  }

  std::string call(std::string_view function, const std::vector<Node>& arguments) {
    std::string first = number(arguments[0]);
    if (function == "+" || function == "float") return first;
    if (function == "-") return "(-" + first + ")";
    if (function == "abs") return fmt::format("support::larger({0}, -{0})", first);
    if (function == "floor") return "support::floor(" + first + ")";
    if (function == "ceil") return "(-support::floor(-" + first + "))";
    if (function == "ceil_div") return fmt::format("(-support::floor(-{} / {}))", first, divisor(arguments[1]));
    if (function == "~") return "(-1 - " + first + ")";
    if (function == "int") return "double(support::whole(" + first + "))";
    if (function == "bool") return "double(" + first + " != 0)";
    if (function == "round") return "support::nearest_even(" + first + ")";
    if (function == "pow") return power(first, arguments[1]);
    if (function == "gcd") return fmt::format("support::common_divisor({}, {})", first, number(arguments[1]));
    if (function == "sqrt" || function == "log" || function == "log2") {
      guards_ += first + (function == "sqrt" ? " >= 0 && " : " > 0 && ");
      const char* name = function == "sqrt" ? "square_root" : function == "log" ? "logarithm" : "binary_logarithm";
      return fmt::format("support::{}({})", name, first);
    }
    if (function != "min" && function != "max") throw unsupported();
    for (std::size_t i = 1; i < arguments.size(); ++i) {
      first = fmt::format("support::{}({}, {})", function == "min" ? "smaller" : "larger", first, number(arguments[i]));
    }
    return first;
  }

  Condition& condition_;
  const NamedValues& constants_;
  const NamedValues& variables_;
  python::Heap heap_;
  std::string guards_;
};

}  // namespace

NameRules name_rules() {
  return {.reserved =
              "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t "
              "class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue "
              "decltype default delete do double dynamic_cast else enum explicit export extern false float for friend "
              "goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private "
              "protected public register reinterpret_cast requires return short signed sizeof static static_assert "
              "static_cast struct switch template this thread_local throw true try typedef typeid typename typeof "
              "union unsigned using virtual void volatile wchar_t while xor xor_eq "
              // Macros that nearly every program has.
              "EOF NULL errno linux stderr stdin stdout unix "
              "Configuration Launch Match arch compiled_arch launches lookup match support tuned_rows"};
}

std::string in_tuned_namespace(const std::string& problem, const std::string& declarations) {
  return fmt::format("\nnamespace warpfit::tuned::{0} {{\n\n{1}\n}}  // namespace warpfit::tuned::{0}\n", problem,
                     declarations);
}

std::string string_literal(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\' || c == '?') result += '\\';  // Two question marks could start a trigraph.
    result += std::isprint(byte) != 0 ? std::string(1, c) : fmt::format("\\{:03o}", byte);
  }
  return result + '"';
}

std::string literal(const Value& value) {
  if (value.is_string()) return string_literal(value.as_string());
  // A minus sign is an operator, and what would follow it here is too large.
  if (value.is_int() && value.as_int() == std::numeric_limits<std::int64_t>::min()) return "(-9223372036854775807 - 1)";
  return value.text();
}

bool Condition::add(const Expression& constraint, const NamedValues& values, const NamedValues& variables) {
  const std::size_t constants_before = constants.size();
  try {
    tests.push_back(Translator(*this, values, variables).translate(constraint.text()));
    return true;
  } catch (const python::Failure&) {
    constants.resize(constants_before);
    return false;
  }
}

std::string Condition::constant(double number) {
  constants.push_back(literal(number));
  return fmt::format("{}[{}]", array, constants.size() - 1);
}

}  // namespace warpfit::cxx
