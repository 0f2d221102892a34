#include "scaffold/growth.hpp"

#include <cmath>

namespace warpfit::scaffold {
namespace {

// A size that is only one term of a sum still counts, since too large a formula is safer than too small a one.
constexpr double power_rounding = 0.7;

}  // namespace

Growth fit_growth(const Size& size, double measured, const std::map<std::string, double>& doubled) {
  Growth growth{.factor = measured, .is_exact = true};
  Polynomial::Powers powers;
  for (const auto& [name, other] : doubled) {
    const int power = other > 0 ? static_cast<int>(std::floor(std::log2(other / measured) + power_rounding)) : 0;
    growth.is_exact &= other == measured * std::exp2(power);
    if (power == 0) continue;
    powers[name] = power;
    growth.factor /= std::pow(size.at(name).as_double(), power);
  }
  growth.product = Polynomial(powers, 1);
  const double whole = growth.factor >= 1 ? growth.factor : 1 / growth.factor;
  growth.is_exact &= std::abs(whole - std::round(whole)) < 1e-9;
  return growth;
}

}  // namespace warpfit::scaffold
