#include "scaffold/symbolic_values.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace warpfit::scaffold {
namespace {

// Hashes and random-number generators multiply without end, and what they give has no useful bound anyway.
constexpr std::size_t most_terms = 48;
constexpr double largest_exact_integer = 0x1p53;
constexpr double widest_shift = 40;

std::optional<double> fold_constants(std::string_view operation, double a, double b) {
  if (std::abs(a) > largest_exact_integer || std::abs(b) > largest_exact_integer) return std::nullopt;
  const auto left = static_cast<std::int64_t>(a);
  const auto right = static_cast<std::int64_t>(b);
  if (operation == "/" && right != 0) return std::trunc(a / b);
  if (operation == "%" && right != 0) return left % right;
  if (operation == "&") return left & right;
  if (operation == "|") return left | right;
  if (operation == "^") return left ^ right;
  if (operation == "min") return std::min(a, b);
  if (operation == "max") return std::max(a, b);
  return std::nullopt;
}

}  // namespace

std::optional<Polynomial> SymbolicArithmetic::quotient(const Polynomial& a, const Polynomial& b) {
  if (a.constant() && b.constant()) return fold_constants("/", *a.constant(), *b.constant());
  if (Bounds::varies(b)) return bounds_.add({.lows = {0}, .highs = {a}});
  auto exact = a.divided_by(b);
  if (!exact) return bounds_.add({.lows = {0}, .highs = {a}, .division = std::pair(a, b)});
  if (!Bounds::varies(a)) return exact;
  return bounds_.add({.lows = {0}, .highs = {*exact}, .estimate = exact});
}

// What can still be said when only one operand is known.
std::optional<Polynomial> SymbolicArithmetic::apply_to_one(std::string_view operation, const Polynomial& known,
                                                           bool is_right) {
  if (operation == "%" && is_right) return bounds_.add({.lows = {0}, .highs = {known - 1}});
  if (operation == "&" && bounds_.typical(known) >= 0) return bounds_.add({.lows = {0}, .highs = {known}});
  if (operation == "min") return bounds_.add({.highs = {known}});
  if (operation == "max") return bounds_.add({.lows = {known}});
  return std::nullopt;
}

std::optional<Polynomial> SymbolicArithmetic::apply(std::string_view operation, const std::optional<Polynomial>& a,
                                                    const std::optional<Polynomial>& b) {
  if (!a || !b) return a || b ? apply_to_one(operation, a ? *a : *b, b.has_value()) : std::nullopt;
  if (a->terms().size() + b->terms().size() > most_terms) return std::nullopt;
  if (a->constant() && b->constant()) {
    if (const auto folded = fold_constants(operation, *a->constant(), *b->constant())) return *folded;
  }
  if (operation == "+") return *a + *b;
  if (operation == "-") return *a - *b;
  if (operation == "*")
    return a->terms().size() * b->terms().size() > most_terms ? std::nullopt : std::optional(*a * *b);
  if (operation == "/") return quotient(*a, *b);
  if (operation == "%") return bounds_.add({.lows = {0}, .highs = {*b - 1, *a}});
  if (operation == "<<" || operation == ">>") {
    if (Bounds::varies(*b))
      return bounds_.add(operation == ">>" ? Varying{.lows = {0}, .highs = {*a}} : Varying{.lows = {0}});
    const double factor = std::exp2(std::clamp(std::round(bounds_.typical(*b)), 0.0, widest_shift));
    return operation == "<<" ? *a * factor : quotient(*a, factor);
  }
  if (operation == "&") {
    // A negative mask, as in `i & ~31`, rounds down.
    if (bounds_.typical(*b) < 0) return bounds_.add({.lows = {0}, .highs = {*a}, .estimate = a});
    return bounds_.add({.lows = {0}, .highs = {*a, *b}});
  }
  if (operation == "|" || operation == "^") return bounds_.add({.lows = {0}, .highs = {*a + *b}});
  if (operation != "min" && operation != "max") return std::nullopt;
  if (a == b) return a;
  Varying extreme = spanning(*a, {}, *b, {});
  (operation == "min" ? extreme.highs : extreme.lows) = {*a, *b};
  return bounds_.add(std::move(extreme));
}

// A guard `i / (nx + 4) <= last` stops `i` itself below `(last + 1) * (nx + 4)`.
std::optional<Polynomial> SymbolicArithmetic::limit_on_dividend(const Polynomial& not_negative) {
  for (const std::string& name : not_negative.names()) {
    if (!Bounds::varies(name)) continue;
    const auto& division = bounds_.at(name).division;
    const Polynomial last = not_negative + Polynomial::named(name);
    if (division && !Bounds::varies(last)) return (last + 1) * division->second - 1 - division->first;
  }
  return std::nullopt;
}

void SymbolicArithmetic::assume(std::string_view comparison, const Polynomial& a, const Polynomial& b,
                                TraceState& state) {
  const auto holds = [&](const Polynomial& not_negative) {
    if (const auto constant = not_negative.constant()) {
      state.has_left |= *constant < 0;
    } else if (Bounds::varies(not_negative)) {
      state.conditions.push_back(not_negative);
      if (const auto on_dividend = limit_on_dividend(not_negative)) state.conditions.push_back(*on_dividend);
    }
  };
  if (comparison == "<") holds(b - a - 1);
  if (comparison == ">") holds(a - b - 1);
  if (comparison == "<=" || comparison == "==") holds(b - a);
  if (comparison == ">=" || comparison == "==") holds(a - b);
  if (comparison != "!=") return;
  // `i != 0` rules out an end of the range of i, and nothing if the value lies inside it.
  for (const Polynomial& difference : {a - b, b - a}) {
    const auto lowest = bounds_.lowest(difference, state.conditions);
    if (lowest && lowest->constant() == 0.0) return holds(difference - 1);
  }
  // So `for (i = 0; i != n; ++i)` is taken to count up to n.
  if (!bounds_.highest(a, state.conditions) && !Bounds::varies(b)) holds(b - a - 1);
}

Varying SymbolicArithmetic::spanning(const Polynomial& a, const Conditions& if_a, const Polynomial& b,
                                     const Conditions& if_b) {
  Varying any{.estimate = Bounds::varies(a) ? a : b};
  const auto low_a = bounds_.lowest(a, if_a);
  const auto low_b = bounds_.lowest(b, if_b);
  if (low_a && low_b) any.lows = {bounds_.typical(*low_a) <= bounds_.typical(*low_b) ? *low_a : *low_b};
  const auto high_a = bounds_.highest(a, if_a);
  const auto high_b = bounds_.highest(b, if_b);
  if (high_a && high_b) any.highs = {bounds_.typical(*high_a) >= bounds_.typical(*high_b) ? *high_a : *high_b};
  return any;
}

Symbolic SymbolicArithmetic::either(const Symbolic& a, const Conditions& if_a, const Symbolic& b,
                                    const Conditions& if_b) {
  if (a == b) return a;
  if (a.region.empty() != b.region.empty()) return a.region.empty() ? b : a;
  if (a.region != b.region) alternatives_.emplace(a.region, b.region);
  if (!a.number || !b.number) return {.region = a.region};
  return {.number = bounds_.add(spanning(*a.number, if_a, *b.number, if_b)), .region = a.region};
}

TraceState SymbolicArithmetic::merged(TraceState a, TraceState b, Conditions common) {
  if (a.has_left || b.has_left) return a.has_left ? std::move(b) : std::move(a);
  for (auto& [key, value] : b.values) {
    const auto [entry, is_new] = a.values.emplace(key, value);
    if (!is_new) entry->second = either(entry->second, a.conditions, value, b.conditions);
  }
  a.conditions = std::move(common);
  return a;
}

Symbolic SymbolicArithmetic::in_turn(const Polynomial& turn, const Symbolic& first, const Symbolic& second,
                                     const Symbolic& third) {
  if (first == second || first.region != second.region) return first;
  if (!first.number || !second.number || !third.number) return {.region = first.region};
  const Polynomial step = *second.number - *first.number;
  if (step == *third.number - *second.number) return {.number = *first.number + turn * step, .region = first.region};
  if (*second.number == *third.number) return either(first, {}, second, {});
  // It halves, doubles, or is set from the data. Only the direction of the first two can be told.
  const auto ratio = second.number->divided_by(*first.number);
  const auto after = bounds_.highest(*second.number, {});
  const auto before = bounds_.highest(*first.number, {});
  const bool falls = ratio && ratio->constant() ? *ratio->constant() < 1
                                                : after && before && bounds_.typical(*after) < bounds_.typical(*before);
  const bool is_stable = after && after == bounds_.highest(*third.number, {});
  if (is_stable && !falls) return either(first, {}, second, {});
  return {.number = bounds_.add(falls ? Varying{.lows = {0}, .highs = {*first.number}} : Varying{.lows = {0}}),
          .region = first.region};
}

}  // namespace warpfit::scaffold
