// The values of a kernel's variables while it is traced, and the arithmetic on them.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "scaffold/bounds.hpp"

namespace warpfit::scaffold {

// An integer, a pointer, or (with no member set) anything else.
struct Symbolic {
  std::optional<Polynomial> number;  // For a pointer into a region, its offset in bytes.
  std::string region;                // The memory that a pointer points into.
  std::string local;                 // Or the variable that it points to, as a key of TraceState::values.

  bool operator==(const Symbolic&) const = default;
};

// One path through the code.
struct TraceState {
  std::map<std::string, Symbolic> values;  // "12" is variable 12, and "12.grid.nx" a field of it.
  Conditions conditions;
  bool has_left = false;  // By return, break or continue.
};

class SymbolicArithmetic {
 public:
  explicit SymbolicArithmetic(Bounds& bounds) : bounds_(bounds) {}

  // One of C's binary operators on integers, or "min" or "max". Nothing where the result has no known limits.
  std::optional<Polynomial> apply(std::string_view operation, const std::optional<Polynomial>& a,
                                  const std::optional<Polynomial>& b);
  // Adds what follows from `a comparison b`.
  void assume(std::string_view comparison, const Polynomial& a, const Polynomial& b, TraceState& state);
  // A value that is either one, each under the conditions of its own path.
  Symbolic either(const Symbolic& a, const Conditions& if_a, const Symbolic& b, const Conditions& if_b);
  // Where two paths meet. `common` are the conditions from before they parted.
  TraceState merged(TraceState a, TraceState b, Conditions common);
  // A variable's value in turn `turn` of a loop, given its values before the first, second and third.
  Symbolic in_turn(const Polynomial& turn, const Symbolic& first, const Symbolic& second, const Symbolic& third);
  // Where a pointer may be in either of two regions, the first is followed in place of the second.
  const std::set<std::pair<std::string, std::string>>& alternatives() const { return alternatives_; }

 private:
  std::optional<Polynomial> limit_on_dividend(const Polynomial& not_negative);
  Varying spanning(const Polynomial& a, const Conditions& if_a, const Polynomial& b, const Conditions& if_b);
  std::optional<Polynomial> quotient(const Polynomial& a, const Polynomial& b);
  std::optional<Polynomial> apply_to_one(std::string_view operation, const Polynomial& known, bool is_right);

  Bounds& bounds_;
  std::set<std::pair<std::string, std::string>> alternatives_;
};

}  // namespace warpfit::scaffold
