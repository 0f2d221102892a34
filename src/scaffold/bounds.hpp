// The least and greatest value of an index, over every thread and every turn of a loop.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "scaffold/polynomial.hpp"

namespace warpfit::scaffold {

// Each of these is known to be at least zero.
using Conditions = std::vector<Polynomial>;

// A quantity that differs between threads or turns. Its limits may use those that were made before it.
struct Varying {
  std::vector<Polynomial> lows;
  std::vector<Polynomial> highs;
  std::optional<Polynomial> estimate;  // What it nearly equals, such as a quotient before rounding.
  // The dividend and the divisor of a quotient that has no estimate, because the divisor is a sum.
  std::optional<std::pair<Polynomial, Polynomial>> division;
  std::string loaded_from;  // The buffer, if it is a number that was read from one.
};

// It eliminates the varying quantities one at a time, latest first, as Fourier and Motzkin do. Sizes stay symbols.
// Which of two bounds is the tighter, and the sign of a coefficient, are judged at typical values of the sizes.
class Bounds {
 public:
  explicit Bounds(Polynomial::Valuation typical) : typical_(std::move(typical)) {}

  static bool varies(const std::string& name) { return name.starts_with('#'); }
  static bool varies(const Polynomial& value);

  Polynomial add(Varying varying);
  Varying& at(const std::string& name) { return varyings_.at(std::stoul(name.substr(1))); }
  // Counts each varying quantity as 1.
  double typical(const Polynomial& value) const;

  // In sizes alone. Nothing where there is no bound.
  std::optional<Polynomial> highest(const Polynomial& value, const Conditions& conditions);
  std::optional<Polynomial> lowest(const Polynomial& value, const Conditions& conditions);

 private:
  std::optional<Polynomial> without_later(Polynomial condition, const std::string& name);
  std::optional<Polynomial> eliminate(const Polynomial& value, const Conditions& conditions, int& steps_left);

  Polynomial::Valuation typical_;
  std::vector<Varying> varyings_;
};

}  // namespace warpfit::scaffold
