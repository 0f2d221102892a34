// The functions that expressions may call: some of Python's built-ins and `math`, and ceil_div.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/error.hpp"
#include "core/expression_syntax.hpp"

namespace warpfit::python {
namespace {

using Arguments = std::span<const ExpressionValue>;

constexpr std::size_t any_number = max_text_length;

ExpressionValue integer(std::int64_t value) { return ExpressionValue(value); }

Arguments visited(ExpressionValue list, Heap& heap) {
  heap.charge(std::ssize(list.as_list()));
  return *list.list;
}

ExpressionValue negate(Arguments x, Heap& heap) {
  return x[0].is_integer() ? apply(Operator::subtract, integer(0), x[0], heap) : ExpressionValue(-x[0].as_real());
}

ExpressionValue plus(Arguments x, Heap& /*heap*/) {
  return x[0].is_integer() ? ExpressionValue(x[0].integer) : ExpressionValue(x[0].as_real());
}
ExpressionValue invert(Arguments x, Heap& /*heap*/) { return ExpressionValue(~x[0].as_integer()); }
ExpressionValue absolute(Arguments x, Heap& heap) {
  return std::signbit(x[0].as_real()) ? negate(x, heap) : plus(x, heap);
}
ExpressionValue power(Arguments x, Heap& heap) { return apply(Operator::power, x[0], x[1], heap); }

ExpressionValue ceil_div(Arguments x, Heap& heap) {
  const bool has_rest = apply(Operator::modulo, x[0], x[1], heap).truthy();
  return apply(Operator::add, apply(Operator::floor_divide, x[0], x[1], heap), ExpressionValue(has_rest), heap);
}

template <Operator Better>
ExpressionValue extreme(Arguments x, Heap& heap) {
  if (x.size() == 1) x = visited(x[0], heap);
  if (x.empty()) throw Failure{"an empty list has no minimum or maximum"};
  ExpressionValue best = x[0];
  for (const ExpressionValue item : x.subspan(1)) {
    if (apply(Better, item, best, heap).truthy()) best = item;
  }
  return best;
}

template <Operator Op, std::int64_t Start>
ExpressionValue reduce(Arguments x, Heap& heap) {
  ExpressionValue total(Start);
  for (const ExpressionValue item : visited(x[0], heap)) total = apply(Op, total, item, heap);
  return total;
}

ExpressionValue all(Arguments x, Heap& heap) {
  return ExpressionValue(std::ranges::all_of(visited(x[0], heap), &ExpressionValue::truthy));
}
ExpressionValue any(Arguments x, Heap& heap) {
  return ExpressionValue(std::ranges::any_of(visited(x[0], heap), &ExpressionValue::truthy));
}
ExpressionValue to_list(Arguments x, Heap& /*heap*/) { return ExpressionValue(&x[0].as_list()); }
ExpressionValue to_bool(Arguments x, Heap& /*heap*/) { return ExpressionValue(x[0].truthy()); }
ExpressionValue to_float(Arguments x, Heap& /*heap*/) { return ExpressionValue(x[0].as_real()); }

ExpressionValue length(Arguments x, Heap& /*heap*/) {
  return integer(x[0].kind == ExpressionValue::Kind::string ? std::ssize(*x[0].string) : std::ssize(x[0].as_list()));
}

ExpressionValue range(Arguments x, Heap& heap) {
  const std::int64_t start = x.size() > 1 ? x[0].as_integer() : 0;
  const std::int64_t stop = x[x.size() > 1 ? 1 : 0].as_integer();
  const std::int64_t step = x.size() > 2 ? x[2].as_integer() : 1;
  if (step == 0) throw Failure{"the step of range() is 0"};
  Heap::check_length((static_cast<double>(stop) - static_cast<double>(start)) / static_cast<double>(step));
  List items;
  for (std::int64_t value = start; step > 0 ? value < stop : value > stop;) {
    items.emplace_back(value);
    if (__builtin_add_overflow(value, step, &value)) break;
  }
  return heap.keep(std::move(items));
}

ExpressionValue whole(ExpressionValue exact, double rounded) {
  if (exact.is_integer()) return ExpressionValue(exact.integer);
  if (rounded >= -0x1p63 && rounded < 0x1p63) return ExpressionValue(static_cast<std::int64_t>(rounded));
  throw Failure{exact.describe() + " does not fit a 64-bit integer"};
}

ExpressionValue to_int(Arguments x, Heap& /*heap*/) { return whole(x[0], std::trunc(x[0].as_real())); }
ExpressionValue round_down(Arguments x, Heap& /*heap*/) { return whole(x[0], std::floor(x[0].as_real())); }
ExpressionValue round_up(Arguments x, Heap& /*heap*/) { return whole(x[0], std::ceil(x[0].as_real())); }
ExpressionValue round_to_even(Arguments x, Heap& /*heap*/) { return whole(x[0], std::nearbyint(x[0].as_real())); }

ExpressionValue square_root(Arguments x, Heap& /*heap*/) {
  if (x[0].as_real() < 0) throw Failure{x[0].describe() + " has no square root"};
  return ExpressionValue(std::sqrt(x[0].as_real()));
}

double positive(ExpressionValue x) {
  if (x.as_real() <= 0) throw Failure{x.describe() + " has no logarithm"};
  return x.as_real();
}

ExpressionValue binary_log(Arguments x, Heap& /*heap*/) { return ExpressionValue(std::log2(positive(x[0]))); }
ExpressionValue natural_log(Arguments x, Heap& /*heap*/) { return ExpressionValue(std::log(positive(x[0]))); }
ExpressionValue exponential(Arguments x, Heap& /*heap*/) { return ExpressionValue(std::exp(x[0].as_real())); }
ExpressionValue sine(Arguments x, Heap& /*heap*/) { return ExpressionValue(std::sin(x[0].as_real())); }
ExpressionValue cosine(Arguments x, Heap& /*heap*/) { return ExpressionValue(std::cos(x[0].as_real())); }

ExpressionValue common_divisor(Arguments x, Heap& heap) {
  return ExpressionValue(std::gcd(absolute(x, heap).as_integer(), absolute(x.subspan(1), heap).as_integer()));
}

// The unary operators come first: no name can spell them.
constexpr std::size_t unary_operators = 3;
constexpr auto functions = std::to_array<Function>({
    {"-", 1, 1, negate},
    {"+", 1, 1, plus},
    {"~", 1, 1, invert},
    {"abs", 1, 1, absolute},
    {"all", 1, 1, all},
    {"any", 1, 1, any},
    {"bool", 1, 1, to_bool},
    {"ceil", 1, 1, round_up},
    {"ceil_div", 2, 2, ceil_div},
    {"cos", 1, 1, cosine},
    {"exp", 1, 1, exponential},
    {"float", 1, 1, to_float},
    {"floor", 1, 1, round_down},
    {"gcd", 2, 2, common_divisor},
    {"int", 1, 1, to_int},
    {"len", 1, 1, length},
    {"list", 1, 1, to_list},
    {"log", 1, 1, natural_log},
    {"log2", 1, 1, binary_log},
    {"max", 1, any_number, extreme<Operator::greater>},
    {"min", 1, any_number, extreme<Operator::less>},
    {"pow", 2, 2, power},
    {"prod", 1, 1, reduce<Operator::multiply, 1>},
    {"range", 1, 3, range},
    {"round", 1, 1, round_to_even},
    {"sin", 1, 1, sine},
    {"sqrt", 1, 1, square_root},
    {"sum", 1, 1, reduce<Operator::add, 0>},
});

}  // namespace

const Function& find_function(std::string_view name) {
  constexpr std::string_view module = "math.";
  if (name.starts_with(module)) name.remove_prefix(module.size());
  const auto* found = std::ranges::find(functions, name, &Function::name);
  if (found != functions.end()) return *found;
  std::vector<std::string> known;
  for (const Function& function : std::span(functions).subspan(unary_operators)) known.emplace_back(function.name);
  throw Failure{unknown_name("function", name, known)};
}

}  // namespace warpfit::python
