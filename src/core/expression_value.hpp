// Inside expressions: the values that they compute with, and Python's operators on them.
#pragma once

#include <cstdint>
#include <forward_list>
#include <string>
#include <vector>

#include "core/value.hpp"

namespace warpfit::python {

constexpr std::size_t max_text_length = 100'000;
constexpr int max_depth = 200;
constexpr std::int64_t max_list_length = 1'000'000;
constexpr std::int64_t max_steps = 10'000'000;

// Becomes an InputError once the expression and its place are added.
struct Failure {
  std::string message;
};

struct ExpressionValue;
using List = std::vector<ExpressionValue>;

// Two words, passed in registers. Strings and lists are borrowed from a Value or a Heap.
struct ExpressionValue {
  enum class Kind : std::uint8_t { integer, boolean, real, string, list };
  Kind kind = Kind::integer;
  union {
    std::int64_t integer = 0;
    double real;
    const std::string* string;
    const List* list;
  };

  ExpressionValue() = default;
  explicit ExpressionValue(std::int64_t value) : integer(value) {}
  explicit ExpressionValue(bool value) : kind(Kind::boolean), integer(value ? 1 : 0) {}
  explicit ExpressionValue(double value) : kind(Kind::real), real(value) {}
  explicit ExpressionValue(const std::string* value) : kind(Kind::string), string(value) {}
  explicit ExpressionValue(const List* value) : kind(Kind::list), list(value) {}

  static ExpressionValue borrow(const Value& value) {
    const auto& storage = value.storage();
    if (const auto* held = std::get_if<std::int64_t>(&storage)) return ExpressionValue(*held);
    if (const auto* held = std::get_if<double>(&storage)) return ExpressionValue(*held);
    if (const auto* held = std::get_if<bool>(&storage)) return ExpressionValue(*held);
    return ExpressionValue(std::get_if<std::string>(&storage));
  }

  bool is_integer() const { return kind <= Kind::boolean; }
  bool is_number() const { return kind <= Kind::real; }
  bool truthy() const {
    if (is_integer()) return integer != 0;
    if (kind == Kind::real) return real != 0;
    return kind == Kind::string ? !string->empty() : !list->empty();
  }

  // These throw Failure where the value is not of that kind.
  std::int64_t as_integer() const;
  double as_real() const;
  const List& as_list() const;
  Value to_value() const;

  // "a list", "the string 'x'", for messages.
  std::string describe() const;
};

// Owns the strings and lists of one evaluation, and holds it to the limits on size and cost.
class Heap {
 public:
  ExpressionValue keep(std::string text);
  ExpressionValue keep(List items);
  // Call before building a list or a string of this length.
  static void check_length(double length);
  void charge(std::int64_t steps);
  std::int64_t steps() const { return steps_; }

 private:
  std::forward_list<std::string> strings_;
  std::forward_list<List> lists_;
  std::int64_t steps_ = 0;
};

enum class Operator : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  modulo,
  power,
  shift_left,
  shift_right,
  bit_and,
  bit_or,
  bit_xor,
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
  in,
  not_in,
  subscript
};

// Integers have 64 bits, and overflow is a Failure.
ExpressionValue apply(Operator op, ExpressionValue a, ExpressionValue b, Heap& heap);

}  // namespace warpfit::python
