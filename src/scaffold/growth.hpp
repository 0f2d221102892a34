// How something that trial runs measure grows with the sizes.
#pragma once

#include <map>
#include <string>

#include "core/value.hpp"
#include "scaffold/polynomial.hpp"

namespace warpfit::scaffold {

// The measure is about `factor` times `product`.
struct Growth {
  Polynomial product = 1;  // Of powers of sizes.
  double factor = 0;
  bool is_exact = false;  // It gave every measurement, and the factor or its reciprocal is whole.
};

// `doubled` holds the measure with each size in turn twice as large. A size that is left out is taken not to matter.
Growth fit_growth(const Size& size, double measured, const std::map<std::string, double>& doubled);

}  // namespace warpfit::scaffold
