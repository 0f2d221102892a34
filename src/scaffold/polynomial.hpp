// A sum of products of named quantities: an index or a count in terms of sizes. A power may be negative, as in n /
// BLOCK.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace warpfit::scaffold {

class Polynomial {
 public:
  using Powers = std::map<std::string, int>;
  using Valuation = std::function<double(const std::string&)>;

  Polynomial(double constant = 0);
  Polynomial(const Powers& powers, double coefficient);
  static Polynomial named(const std::string& name) { return {{{name, 1}}, 1}; }

  friend Polynomial operator+(Polynomial a, const Polynomial& b);
  friend Polynomial operator*(const Polynomial& a, const Polynomial& b);
  friend Polynomial operator-(const Polynomial& a, const Polynomial& b) { return a + b * -1; }
  bool operator==(const Polynomial&) const = default;
  // Nothing unless the divisor is one term, or this is the divisor times one term.
  std::optional<Polynomial> divided_by(const Polynomial& divisor) const;

  const std::map<Powers, double>& terms() const { return terms_; }
  std::optional<double> constant() const;
  std::set<std::string> names() const;
  bool has(const std::string& name) const;
  // The names that it only subtracts or divides by.
  std::set<std::string> lessening_names() const;
  // The k for which this is k * name, plus terms without a positive power of that name.
  Polynomial coefficient_of(const std::string& name) const;
  // A term that would have to be divided by a sum is left as it is.
  Polynomial with(const std::string& name, const Polynomial& value) const;
  double evaluate(const Valuation& value_of) const;

  // An expression of a problem file for a whole number that is no smaller.
  std::string text() const;

 private:
  std::map<Powers, double> terms_;
};

}  // namespace warpfit::scaffold
