// `portability` for people.
#include <fmt/core.h>

#include <algorithm>

#include "cli/output.hpp"
#include "cli/portability_output.hpp"
#include "core/text.hpp"

namespace warpfit {
namespace {

// Without the parameters that have one value.
std::string config_text(const Study& study, ConfigId config) {
  const Configuration whole = study.configuration(config);
  Configuration telling;
  for (const Factor& factor : study.factors) {
    if (const Value* value = whole.find(factor.name); value != nullptr && factor.values.size() > 1)
      telling.set(factor.name, *value);
  }
  return (telling.empty() ? whole : telling).text();
}

// The first lines say what to ship. All that follows is the evidence.
void print_recommendation(const PortabilityResult& result) {
  const std::size_t set_size = result.cover.members.size();
  if (!result.portable) {
    if (set_size > 0)
      print_text(fmt::format("Ship the set of {} configurations below, each for its own cases.", set_size));
    return;
  }
  const PortableChoice& choice = *result.portable;
  print_text("Ship " + config_text(result.study, result.study.find(choice.config).value()) +
             " if one configuration must serve everywhere.");
  if (choice.worst_slowdown > 1 + result.max_loss || choice.measured < result.study.cases.size()) {
    print_text(
        fmt::format("To stay within {:g}% of every best time, ship the set of {} below; an exported header or the "
                    "runtime gives each case its own winner.",
                    100 * result.max_loss, set_size));
  }
  if (std::ranges::any_of(result.study.cases, &Case::stale))
    print_text("This rests on stale trials, so tune again first.");
  print_text("");
}

void print_portable(const PortabilityResult& result) {
  if (!result.portable) return print_text("No configuration is portable: each one failed somewhere.");
  const PortableChoice& choice = *result.portable;
  const std::size_t cases = result.study.cases.size();
  print_text("Portable configuration: " + choice.config.text());
  print_text(fmt::format("Pennycook score {:.4f}, worst slowdown {:.2f}x, {}.", choice.score, choice.worst_slowdown,
                         choice.measured < cases
                             ? fmt::format("over only the {} of {} cases in which it was tried", choice.measured, cases)
                         : cases == 1 ? "in the one case that is stored"
                                      : fmt::format("over {} cases", cases)));
}

void print_cases(const PortabilityResult& result) {
  const Study& study = result.study;
  const std::optional<ConfigId> portable = result.portable ? study.find(result.portable->config) : std::nullopt;
  Table table{.header = {"", "case", "trials", "portable", "winner"}};
  for (const std::string& label : study.labels()) {
    const Case& one = study.cases[table.rows.size()];
    const std::optional<double> efficiency = portable ? one.efficiency(*portable) : std::nullopt;
    table.rows.push_back({std::to_string(table.rows.size() + 1), label, std::to_string(one.observations.size()),
                          efficiency ? percent(*efficiency) : "-",
                          one.winner ? config_text(study, *one.winner) : "every trial failed"});
  }
  print_text("\nSpeed of the portable configuration in each case, as a share of the best there (- was never tried):");
  print_table(table, "table");
}

void print_matrix(const PortabilityResult& result) {
  const Study& study = result.study;
  Table table{.header = {"", "winner of", "trials"}};
  const auto add_row = [&](std::vector<std::string> row, std::optional<ConfigId> config) {
    for (const Case& one : study.cases) {
      const std::optional<double> efficiency = config ? one.efficiency(*config) : std::nullopt;
      row.push_back(!config ? "" : efficiency ? percent(*efficiency) : one.find(*config) != nullptr ? "failed" : "-");
    }
    table.rows.push_back(std::move(row));
  };
  for (const std::string& label : study.labels()) {
    const Case& one = study.cases[table.rows.size()];
    table.header.push_back(std::to_string(table.rows.size() + 1));
    add_row({table.header.back(), label + (one.winner ? "" : " (every trial failed)"),
             std::to_string(one.observations.size())},
            one.winner);
  }
  if (result.portable) add_row({"", "portable", ""}, study.find(result.portable->config));
  print_text("\nSpeed of each winner in each case, as a share of the best there (- was never tried):");
  print_table(table, "table");
}

void print_cover(const PortabilityResult& result) {
  if (result.cover.members.empty()) return;
  Table table{.header = {"cases", "worst", "configuration"}};
  for (const Cover::Member& member : result.cover.members) {
    std::vector<std::string> numbers;
    double worst = 1;
    for (const std::size_t index : member.cases) {
      numbers.push_back(std::to_string(index + 1));
      worst = std::max(worst, 1 / result.study.cases[index].efficiency(member.config).value());
    }
    table.rows.push_back({join(numbers, ","), fmt::format("{:.2f}x", worst), config_text(result.study, member.config)});
  }
  print_text(fmt::format("\nThe {} within {:g}% of every best time (--max-loss):",
                         result.cover.proven_smallest ? "smallest set" : "smallest set found", 100 * result.max_loss));
  print_table(table, "table");
}

std::string degree_name(const Specialisation& degree) { return degree.by.empty() ? "nothing" : join(degree.by, ", "); }

void print_degrees(const PortabilityResult& result, bool with_advice) {
  const auto ratio = [](std::optional<double> value) { return value ? fmt::format("{:.2f}x", *value) : "-"; };
  Table table{.header = {"specialised by", "groups", "cases measured", "slowdown at best"}};
  if (with_advice) table.header.insert(table.header.end(), {"slowdown by rank tests", "their speed-up on the default"});
  for (const Specialisation& degree : result.specialisations) {
    table.rows.push_back({degree_name(degree), std::to_string(degree.partitions.size()),
                          fmt::format("{} of {}", degree.measured, result.study.cases.size()),
                          ratio(degree.oracle_slowdown), ratio(degree.slowdown), ratio(degree.speedup)});
    table.rows.back().resize(table.header.size());
  }
  print_text("\nWhat is lost with one configuration for each group of cases (geometric means):");
  print_table(table, "table");
}

std::vector<std::string> advice_row(const Factor& factor, const Advice& advice) {
  std::vector<std::string> row = {factor.name, factor.values[factor.baseline].text()};
  if (const PairedTest* chosen = advice.chosen()) {
    row.insert(row.end(), {factor.values[advice.level].text(), std::to_string(chosen->distinct_pairs),
                           fmt::format("{:.3f}", chosen->median_ratio), percent(chosen->speedup_probability),
                           chosen->p < 1e-4 ? "<0.0001" : fmt::format("{:.4f}", chosen->p)});
  } else {
    std::size_t pairs = 0;
    for (const PairedTest& test : advice.comparisons) pairs += test.distinct_pairs;
    row.insert(row.end(), {advice.comparisons.empty() ? "no evidence" : "keep", std::to_string(pairs)});
  }
  return row;
}

void print_advice(const Study& study, const Specialisation& degree) {
  for (const Partition& partition : degree.partitions) {
    if (partition.advice.empty()) continue;
    Table table{
        .header = {"parameter", "baseline", "advice", "pairs", "median time ratio", "chance of a speed-up", "p"}};
    for (const Advice& advice : partition.advice)
      table.rows.push_back(advice_row(study.factors[advice.factor], advice));
    print_text(degree.by.empty() ? "\nFor all cases:" : "\nFor " + partition.label + ":");
    print_table(table, "table");
  }
}

}  // namespace

void print_portability_text(const PortabilityResult& result, bool with_advice) {
  print_recommendation(result);
  print_portable(result);
  (result.with_matrix ? print_matrix : print_cases)(result);
  print_cover(result);
  print_degrees(result, with_advice);
  if (!with_advice) return;
  print_text(
      "\nThe rank tests below say which value of each parameter helps on average over the others. They explain, and\n"
      "do not choose: parameters interact, so where they disagree with the configuration above, ship that.");
  for (const Specialisation& degree : result.specialisations) print_advice(result.study, degree);
}

}  // namespace warpfit
