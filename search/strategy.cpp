#include "search/strategy.hpp"

#include <array>

#include "core/text.hpp"
#include "search/sequential.hpp"

namespace warpfit {
namespace {

struct Entry {
  const char* name;
  search::Factory* make;
  StrategyTraits traits;
};

constexpr auto registry = std::to_array<Entry>({
    {"auto", search::make_auto, {.stops_by_itself = true, .takes_suggestions = true}},
    {"bayes", search::make_bayes},
    {"exhaustive", search::make_exhaustive, {.is_guided = false}},
    {random_strategy, search::make_random, {.is_guided = false}},
    {"genetic", search::make_genetic},
    {"annealing", search::make_annealing},
    {"pso", search::make_pso},
    {"local", search::make_local},
});

const Entry& entry_named(const std::string& name) {
  for (const Entry& entry : registry) {
    if (lower_case(name) == entry.name) return entry;
  }
  throw InputError(unknown_name("strategy", name, strategy_names()));
}

}  // namespace

std::vector<std::string> strategy_names() {
  std::vector<std::string> names;
  names.reserve(registry.size());
  for (const Entry& entry : registry) names.emplace_back(entry.name);
  return names;
}

StrategyTraits strategy_traits(const std::string& name) { return entry_named(name).traits; }

std::unique_ptr<Strategy> make_strategy(const std::string& name, const Space& space, const StrategyOptions& options) {
  return entry_named(name).make(space, options);
}

}  // namespace warpfit
