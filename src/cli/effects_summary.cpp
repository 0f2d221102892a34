#include "cli/effects_summary.hpp"

#include <fmt/core.h>

#include "analysis/effects.hpp"
#include "cli/output.hpp"

namespace warpfit {

void print_effects(const Study& study) {
  const std::vector<std::string> labels = study.labels();
  for (std::size_t index = 0; index < labels.size(); ++index) {
    Table table{.header = {"parameter", "variance explained", "best value", "worst value", "its best time"}};
    for (const Effect& effect : parameter_effects(study, study.cases[index])) {
      const Factor& factor = study.factors[effect.factor];
      table.rows.push_back({factor.name, effect.importance ? percent(*effect.importance) : "too few trials",
                            factor.values[effect.best().level].text(), factor.values[effect.worst().level].text(),
                            fmt::format("{:.2f}x", effect.worst().best_ms / effect.best().best_ms)});
    }
    if (table.rows.empty()) continue;
    print_text(fmt::format("\nParameter effects on {}:", labels[index]));
    print_table(table, "table");
  }
}

}  // namespace warpfit
