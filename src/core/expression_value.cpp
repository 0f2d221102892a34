#include "core/expression_value.hpp"

#include <algorithm>
#include <cmath>
#include <compare>

namespace warpfit::python {
namespace {

[[noreturn]] void overflow() { throw Failure{"integer overflow: the result needs more than 64 bits"}; }
[[noreturn]] void division_by_zero() { throw Failure{"division by zero"}; }
[[noreturn]] void mismatch(const char* verb, ExpressionValue a, ExpressionValue b) {
  throw Failure{std::string("cannot ") + verb + " " + a.describe() + " and " + b.describe()};
}

std::int64_t product(std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result)) overflow();
  return result;
}

std::int64_t integer_power(std::int64_t base, std::int64_t exponent) {
  std::int64_t result = 1;
  while (exponent > 0) {
    if (exponent % 2 == 1) result = product(result, base);
    exponent /= 2;
    if (exponent > 0) base = product(base, base);
  }
  return result;
}

double real_power(double base, double exponent) {
  const double result = std::pow(base, exponent);
  if (std::isfinite(result) || !std::isfinite(base) || !std::isfinite(exponent)) return result;
  if (base == 0) division_by_zero();
  throw Failure{std::isnan(result) ? "a negative number has no fractional power" : "the power is too large"};
}

double true_quotient(ExpressionValue a, ExpressionValue b) {
  const double x = a.as_real();
  const double y = b.as_real();
  if (y == 0) division_by_zero();
  const bool were_rounded = a.is_integer() && b.is_integer() && std::max(std::abs(x), std::abs(y)) >= 0x1p53;
  return were_rounded ? static_cast<double>(static_cast<long double>(a.integer) / b.integer) : x / y;
}

std::int64_t floor_quotient(std::int64_t a, std::int64_t b) {
  if (b == 0) division_by_zero();
  if (b == -1) return product(a, b);
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

std::int64_t floor_remainder(std::int64_t a, std::int64_t b) {
  if (b == 0) division_by_zero();
  if (b == -1) return 0;
  const std::int64_t rest = a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

double floor_remainder(double a, double b) {
  if (b == 0) division_by_zero();
  const double rest = std::fmod(a, b);
  if (rest == 0) return std::copysign(0.0, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

// Through the remainder, because floor(a / b) is one too high where a / b rounds up to a whole number.
double floor_quotient(double a, double b) {
  if (b == 0) division_by_zero();
  const double rest = std::fmod(a, b);
  const double quotient = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
  if (quotient == 0) return std::copysign(0.0, a / b);
  const double whole = std::floor(quotient);
  return quotient - whole > 0.5 ? whole + 1 : whole;
}

std::int64_t shift(Operator op, std::int64_t a, std::int64_t count) {
  if (count < 0) throw Failure{"negative shift count"};
  if (op == Operator::shift_right) return a >> std::min<std::int64_t>(count, 63);
  if (a == 0) return 0;
  if (count > 63 || (a << count) >> count != a) overflow();
  return a << count;
}

ExpressionValue bitwise(Operator op, ExpressionValue a, ExpressionValue b) {
  const std::int64_t x = a.as_integer();
  const std::int64_t y = b.as_integer();
  std::int64_t result = x ^ y;
  if (op == Operator::bit_and) result = x & y;
  if (op == Operator::bit_or) result = x | y;
  return a.kind == ExpressionValue::Kind::boolean && b.kind == ExpressionValue::Kind::boolean
             ? ExpressionValue(result != 0)
             : ExpressionValue(result);
}

std::partial_ordering compare(ExpressionValue a, ExpressionValue b, bool needs_order, Heap& heap, int depth = 0);

std::partial_ordering compare_lists(const List& a, const List& b, bool needs_order, Heap& heap, int depth) {
  if (depth > max_depth) throw Failure{"lists are nested too deeply"};
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    heap.charge(1);
    const auto order = compare(a[i], b[i], needs_order, heap, depth + 1);
    if (order != 0) return order;
  }
  return a.size() <=> b.size();
}

std::partial_ordering compare(ExpressionValue a, ExpressionValue b, bool needs_order, Heap& heap, int depth) {
  if (a.is_number() && b.is_number()) {
    // A long double holds every 64-bit integer exactly.
    const auto exact = [](ExpressionValue x) { return x.is_integer() ? static_cast<long double>(x.integer) : x.real; };
    return exact(a) <=> exact(b);
  }
  if (a.kind != b.kind) {
    if (needs_order) mismatch("order", a, b);
    return std::partial_ordering::unordered;
  }
  if (a.kind == ExpressionValue::Kind::list) return compare_lists(*a.list, *b.list, needs_order, heap, depth);
  heap.charge(static_cast<std::int64_t>(a.string->size() / 16));
  return *a.string <=> *b.string;
}

std::partial_ordering order_of(ExpressionValue a, ExpressionValue b, bool needs_order, Heap& heap) {
  if (a.is_integer() && b.is_integer()) return a.integer <=> b.integer;
  return compare(a, b, needs_order, heap);
}

bool contains(ExpressionValue whole, ExpressionValue part, Heap& heap) {
  if (whole.kind == ExpressionValue::Kind::string && part.kind == ExpressionValue::Kind::string) {
    heap.charge(static_cast<std::int64_t>(whole.string->size() * (1 + part.string->size() / 16)));
    return whole.string->find(*part.string) != std::string::npos;
  }
  return std::ranges::any_of(whole.as_list(), [&](ExpressionValue item) {
    heap.charge(1);
    return order_of(item, part, false, heap) == 0;
  });
}

template <class Sequence>
ExpressionValue concatenate(const Sequence& a, const Sequence& b, Heap& heap) {
  Heap::check_length(static_cast<double>(a.size() + b.size()));
  Sequence result = a;
  result.insert(result.end(), b.begin(), b.end());
  return heap.keep(std::move(result));
}

template <class Sequence>
ExpressionValue repeat(const Sequence& items, std::int64_t times, Heap& heap) {
  Heap::check_length(static_cast<double>(items.size()) * static_cast<double>(times));
  Sequence result;
  for (std::int64_t i = 0; i < times && !items.empty(); ++i) result.insert(result.end(), items.begin(), items.end());
  return heap.keep(std::move(result));
}

ExpressionValue add_others(ExpressionValue a, ExpressionValue b, Heap& heap) {
  if (a.is_number() && b.is_number()) return ExpressionValue(a.as_real() + b.as_real());
  if (a.kind != b.kind) mismatch("add", a, b);
  return a.kind == ExpressionValue::Kind::list ? concatenate(*a.list, *b.list, heap)
                                               : concatenate(*a.string, *b.string, heap);
}

ExpressionValue multiply_others(ExpressionValue a, ExpressionValue b, Heap& heap) {
  if (a.is_number() && b.is_number()) return ExpressionValue(a.as_real() * b.as_real());
  if (a.is_number()) std::swap(a, b);
  if (!b.is_integer()) mismatch("multiply", a, b);
  return a.kind == ExpressionValue::Kind::list ? repeat(*a.list, b.integer, heap) : repeat(*a.string, b.integer, heap);
}

ExpressionValue element(const List& items, std::int64_t index) {
  const auto length = std::ssize(items);
  if (index < -length || index >= length) {
    throw Failure{"index " + std::to_string(index) + " is outside a list of " + std::to_string(length)};
  }
  return items[static_cast<std::size_t>(index < 0 ? index + length : index)];
}

}  // namespace

std::int64_t ExpressionValue::as_integer() const {
  if (!is_integer()) throw Failure{"expected an integer, not " + describe()};
  return integer;
}

double ExpressionValue::as_real() const {
  if (is_integer()) return static_cast<double>(integer);
  if (kind != ExpressionValue::Kind::real) throw Failure{"expected a number, not " + describe()};
  return real;
}

const List& ExpressionValue::as_list() const {
  if (kind != ExpressionValue::Kind::list) throw Failure{"expected a list, not " + describe()};
  return *list;
}

Value ExpressionValue::to_value() const {
  if (kind == ExpressionValue::Kind::integer) return integer;
  if (kind == ExpressionValue::Kind::boolean) return integer != 0;
  if (kind == ExpressionValue::Kind::real) return real;
  if (kind == ExpressionValue::Kind::string) return *string;
  throw Failure{"expected a single value, not a list"};
}

std::string ExpressionValue::describe() const {
  if (kind == ExpressionValue::Kind::list) return "a list";
  return kind == ExpressionValue::Kind::string ? "the string '" + string->substr(0, 40) + "'" : to_value().text();
}

ExpressionValue Heap::keep(std::string text) {
  charge(std::ssize(text) + 4);
  return ExpressionValue(&strings_.emplace_front(std::move(text)));
}

ExpressionValue Heap::keep(List items) {
  charge(std::ssize(items) + 4);
  return ExpressionValue(&lists_.emplace_front(std::move(items)));
}

void Heap::check_length(double length) {
  if (length > max_list_length) {
    throw Failure{"more than the limit of " + std::to_string(max_list_length) + " items in a list or a string"};
  }
}

void Heap::charge(std::int64_t steps) {
  steps_ += steps;
  if (steps_ > max_steps) throw Failure{"evaluation passes the limit of " + std::to_string(max_steps) + " steps"};
}

ExpressionValue apply(Operator op, ExpressionValue a, ExpressionValue b, Heap& heap) {
  const bool integers = a.is_integer() && b.is_integer();
  std::int64_t result = 0;
  switch (op) {
    case Operator::add:
      if (!integers) return add_others(a, b, heap);
      if (__builtin_add_overflow(a.integer, b.integer, &result)) overflow();
      return ExpressionValue(result);
    case Operator::subtract:
      if (!integers) return ExpressionValue(a.as_real() - b.as_real());
      if (__builtin_sub_overflow(a.integer, b.integer, &result)) overflow();
      return ExpressionValue(result);
    case Operator::multiply:
      return integers ? ExpressionValue(product(a.integer, b.integer)) : multiply_others(a, b, heap);
    case Operator::divide:
      return ExpressionValue(true_quotient(a, b));
    case Operator::floor_divide:
      return integers ? ExpressionValue(floor_quotient(a.integer, b.integer))
                      : ExpressionValue(floor_quotient(a.as_real(), b.as_real()));
    case Operator::modulo:
      return integers ? ExpressionValue(floor_remainder(a.integer, b.integer))
                      : ExpressionValue(floor_remainder(a.as_real(), b.as_real()));
    case Operator::power:
      if (integers && b.integer >= 0) return ExpressionValue(integer_power(a.integer, b.integer));
      return ExpressionValue(real_power(a.as_real(), b.as_real()));
    case Operator::shift_left:
    case Operator::shift_right:
      return ExpressionValue(shift(op, a.as_integer(), b.as_integer()));
    case Operator::bit_and:
    case Operator::bit_or:
    case Operator::bit_xor:
      return bitwise(op, a, b);
    case Operator::equal:
    case Operator::not_equal:
      return ExpressionValue((order_of(a, b, false, heap) == 0) == (op == Operator::equal));
    case Operator::less:
      return ExpressionValue(order_of(a, b, true, heap) < 0);
    case Operator::less_equal:
      return ExpressionValue(order_of(a, b, true, heap) <= 0);
    case Operator::greater:
      return ExpressionValue(order_of(a, b, true, heap) > 0);
    case Operator::greater_equal:
      return ExpressionValue(order_of(a, b, true, heap) >= 0);
    case Operator::in:
    case Operator::not_in:
      return ExpressionValue(contains(b, a, heap) == (op == Operator::in));
    case Operator::subscript:
      break;
  }
  return element(a.as_list(), b.as_integer());
}

}  // namespace warpfit::python
