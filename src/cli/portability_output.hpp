// The answers of `portability`, and the three ways of printing them.
#pragma once

#include <optional>
#include <vector>

#include "analysis/cover.hpp"
#include "analysis/portability.hpp"
#include "analysis/specialisation.hpp"

namespace warpfit {

struct PortabilityResult {
  const Study& study;
  std::optional<PortableChoice> portable;
  double max_loss = 0;
  Cover cover;
  std::vector<Specialisation> specialisations;
  std::vector<std::size_t> untried_counts;  // For each case, of the other cases' winners.
  bool with_matrix = true;  // Each winner in each case. Without it, the output grows only in step with the cases.
};

void print_portability_json(const PortabilityResult& result);
// The matrix alone: a row for each winner and for the portable configuration, in each case.
void print_portability_csv(const PortabilityResult& result);
void print_portability_text(const PortabilityResult& result, bool with_advice);

}  // namespace warpfit
