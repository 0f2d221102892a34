#include "scaffold/polynomial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/text.hpp"

namespace warpfit::scaffold {
namespace {

// Coefficients are ratios of small whole numbers, so anything below this is what rounding left of a zero.
constexpr double coefficient_noise = 1e-9;
// A coefficient such as 1/3 or 5/32 is printed as that ratio, if its denominator is no larger than this.
constexpr int largest_denominator = 4096;

bool is_whole(double value) { return std::abs(value - std::round(value)) < coefficient_noise; }

std::string product_text(double factor, std::vector<std::string> names) {
  if (factor != 1 || names.empty()) names.insert(names.begin(), fmt::format("{:.0f}", factor));
  return join(names, " * ");
}

// Rounds up, unless `subtracted`.
std::string term_text(const Polynomial::Powers& powers, double magnitude, bool subtracted) {
  std::vector<std::string> above;
  std::vector<std::string> below;
  for (const auto& [name, power] : powers) {
    auto& side = power > 0 ? above : below;
    side.insert(side.end(), std::abs(power), name);
  }
  int denominator = 1;
  while (denominator < largest_denominator && !is_whole(magnitude * denominator)) ++denominator;
  const double scaled = magnitude * denominator;
  std::string numerator =
      product_text(subtracted ? std::floor(scaled + coefficient_noise) : std::ceil(scaled - coefficient_noise), above);
  if (denominator == 1 && below.empty()) return numerator;
  const std::string divisor = product_text(denominator, below);
  return subtracted ? fmt::format("{} // ({})", numerator, divisor)
                    : fmt::format("ceil_div({}, {})", numerator, divisor);
}

}  // namespace

Polynomial::Polynomial(double constant) : Polynomial({}, constant) {}

Polynomial::Polynomial(const Powers& powers, double coefficient) {
  if (coefficient != 0) terms_[powers] = coefficient;
}

Polynomial operator+(Polynomial a, const Polynomial& b) {
  for (const auto& [powers, coefficient] : b.terms_) {
    if (std::abs(a.terms_[powers] += coefficient) < coefficient_noise) a.terms_.erase(powers);
  }
  return a;
}

Polynomial operator*(const Polynomial& a, const Polynomial& b) {
  Polynomial product;
  for (const auto& [left, left_coefficient] : a.terms_) {
    for (const auto& [right, right_coefficient] : b.terms_) {
      Polynomial::Powers powers = left;
      for (const auto& [name, power] : right) {
        if ((powers[name] += power) == 0) powers.erase(name);
      }
      product = std::move(product) + Polynomial(powers, left_coefficient * right_coefficient);
    }
  }
  return product;
}

std::optional<Polynomial> Polynomial::divided_by(const Polynomial& divisor) const {
  if (divisor.terms_.empty()) return std::nullopt;
  Powers inverse = divisor.terms_.begin()->first;
  for (auto& entry : inverse) entry.second = -entry.second;
  const Polynomial reciprocal(inverse, 1 / divisor.terms_.begin()->second);
  if (divisor.terms_.size() == 1) return *this * reciprocal;
  for (const auto& [powers, coefficient] : terms_) {
    Polynomial quotient = Polynomial(powers, coefficient) * reciprocal;
    if ((quotient * divisor - *this).terms_.empty()) return quotient;
  }
  return std::nullopt;
}

std::optional<double> Polynomial::constant() const {
  if (terms_.empty()) return 0;
  return terms_.size() == 1 && terms_.begin()->first.empty() ? std::optional(terms_.begin()->second) : std::nullopt;
}

std::set<std::string> Polynomial::names() const {
  std::set<std::string> found;
  for (const auto& term : terms_) {
    for (const auto& entry : term.first) found.insert(entry.first);
  }
  return found;
}

bool Polynomial::has(const std::string& name) const {
  return std::ranges::any_of(terms_, [&](const auto& term) { return term.first.contains(name); });
}

std::set<std::string> Polynomial::lessening_names() const {
  std::set<std::string> lessening = names();
  for (const auto& [powers, coefficient] : terms_) {
    for (const auto& [name, power] : powers) {
      if (power > 0 && coefficient > 0) lessening.erase(name);
    }
  }
  return lessening;
}

Polynomial Polynomial::coefficient_of(const std::string& name) const {
  Polynomial factor;
  for (const auto& [powers, coefficient] : terms_) {
    const auto found = powers.find(name);
    if (found == powers.end() || found->second < 0) continue;
    Powers rest = powers;
    if (--rest[name] == 0) rest.erase(name);
    factor.terms_[rest] = coefficient;
  }
  return factor;
}

Polynomial Polynomial::with(const std::string& name, const Polynomial& value) const {
  Polynomial result;
  for (const auto& [powers, coefficient] : terms_) {
    Powers rest = powers;
    int power = rest.contains(name) ? rest.extract(name).mapped() : 0;
    std::optional<Polynomial> term = Polynomial(rest, coefficient);
    for (; power > 0; --power) term = *term * value;
    for (; power < 0 && term; ++power) term = term->divided_by(value);
    result = std::move(result) + term.value_or(Polynomial(powers, coefficient));
  }
  return result;
}

double Polynomial::evaluate(const Valuation& value_of) const {
  double sum = 0;
  for (const auto& [powers, coefficient] : terms_) {
    double product = coefficient;
    for (const auto& [name, power] : powers) product *= std::pow(value_of(name), power);
    sum += product;
  }
  return sum;
}

std::string Polynomial::text() const {
  std::string added;
  std::string subtracted;
  double number = 0;
  for (const auto& [powers, coefficient] : terms_) {
    if (powers.empty()) {
      number = std::ceil(coefficient - coefficient_noise);
    } else if (coefficient > 0) {
      added += (added.empty() ? "" : " + ") + term_text(powers, coefficient, false);
    } else {
      subtracted += " - " + term_text(powers, -coefficient, true);
    }
  }
  if (added.empty()) return fmt::format("{:.0f}{}", number + 0.0, subtracted);
  return added + subtracted + (number == 0 ? "" : fmt::format(" {} {:.0f}", number < 0 ? '-' : '+', std::abs(number)));
}

}  // namespace warpfit::scaffold
