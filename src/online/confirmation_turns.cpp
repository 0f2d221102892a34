#include "online/confirmation_turns.hpp"

#include <utility>

#include "online/search_turns.hpp"

namespace warpfit::online {
namespace {

ConfirmationSettings settings_for_steps(TrialLog& log) {
  // The shortlisted are all nearly as quick as the winner, so their rounds cost the program little.
  constexpr int shortlist_rounds = 7;
  // Each of their steps is the program's own time, so those that the search left far behind are spared.
  const auto without_the_hopeless = [&log](std::vector<Configuration> configs) {
    const double hopeless_ms = hopeless_step_ratio * log.best()->time_ms;
    std::erase_if(
        configs, [&](const Configuration& config) { return log.stored(config).value().outcome.time_ms > hopeless_ms; });
    return configs;
  };
  // A program goes on for many more steps, so any gain is worth the rounds that prove it.
  return {.shortlist_rounds = shortlist_rounds,
          .trim_shortlist = without_the_hopeless,
          .final_rounds = {least_final_rounds, 3 * least_final_rounds, 9 * least_final_rounds},
          .gain_worth_a_longer_final = 0};
}

}  // namespace

ConfirmationTurns::ConfirmationTurns(const Job& job, TrialLog& log, Confirmation::StoredWinner stored_winner)
    : confirmation_(job, log, settings_for_steps(log), std::move(stored_winner)) {
  begin_comparison();
}

void ConfirmationTurns::begin_comparison() {
  std::optional<WantedComparison> wanted = confirmation_.ask();
  if (!wanted) return;
  // Steps are dear, so a longer final keeps the rounds of the shorter one.
  const bool goes_on = wanted->stage == WantedComparison::Stage::longer_final && wanted->configs == wanted_.configs;
  wanted_ = std::move(*wanted);
  if (goes_on) return;
  results_.assign(wanted_.configs.size(), {});
  turns_taken_ = 0;
}

// Every other round runs backwards, so that a steady drift favours nobody.
std::size_t ConfirmationTurns::entrant_in_turn() const {
  const std::size_t round = turns_taken_ / results_.size();
  const std::size_t place = turns_taken_ % results_.size();
  return round % 2 == 0 ? place : results_.size() - 1 - place;
}

void ConfirmationTurns::add_sample(double ms) {
  EntrantResult& entrant = results_[entrant_in_turn()];
  entrant.outcome.add({{"time_ms", ms}});
  ++entrant.rounds;
  if (++turns_taken_ < results_.size() * static_cast<std::size_t>(wanted_.rounds)) return;
  confirmation_.tell(results_);
  begin_comparison();
}

void ConfirmationTurns::reject(const Trial& failed) {
  confirmation_.reject(failed);
  begin_comparison();
}

}  // namespace warpfit::online
