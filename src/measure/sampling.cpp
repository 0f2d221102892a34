#include "measure/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>

#include "core/statistics.hpp"
#include "system/stopwatch.hpp"

namespace warpfit {
namespace {

// How many times slower than the best a variant must be for its sampling to end. More samples allow a closer call.
double far_behind_ratio(std::size_t samples, double fastest_ms) {
  constexpr double short_run_ms = 1;
  // One interruption can make a single sample of a short run several times too long.
  constexpr double after_one_short_run = 10;
  constexpr double after_one_long_run = 2;
  constexpr double after_two = 1.3;
  constexpr double after_five = 1.1;
  if (samples == 1) return fastest_ms > short_run_ms ? after_one_long_run : after_one_short_run;
  return samples < 5 ? after_two : after_five;
}

// Noise only ever adds time, so the fastest sample is the one to compare with the best.
bool is_far_behind(const Outcome& outcome, double best_ms) {
  const double fastest_ms = std::ranges::min(outcome.samples_ms);
  return fastest_ms > far_behind_ratio(outcome.samples_ms.size(), fastest_ms) * best_ms * outcome.drift;
}

bool has_enough_samples(const Outcome& outcome) {
  // The search only has to find the finalists, so a trial gets a tenth of a second, or one run if that takes a second.
  constexpr double usual_budget_ms = 100;
  constexpr double long_run_ms = 1000;
  constexpr std::size_t fewest_for_a_median = 3;
  constexpr std::size_t most_samples = 30;
  // Below this count, the median's interval is no narrower than the whole range, and a narrow one may be luck.
  constexpr std::size_t fewest_for_an_interval = 7;
  // Confirmation ignores gains under 1%, so a closer estimate would change nothing.
  constexpr double narrow_interval = 0.01;

  const std::size_t count = outcome.samples_ms.size();
  if (count >= most_samples || outcome.measure_ms > long_run_ms) return true;
  if (count >= fewest_for_a_median && outcome.measure_ms > usual_budget_ms) return true;
  if (count < fewest_for_an_interval) return false;
  const Interval interval = median_interval(outcome.samples_ms);
  return interval.high - interval.low <= narrow_interval * interval.low;
}

}  // namespace

Outcome take_samples(const SamplingGoal& goal, const TakeSample& take_sample) {
  Outcome outcome;
  const auto is_done = [&] {
    if (goal.samples) return std::cmp_greater_equal(outcome.samples_ms.size(), *goal.samples);
    outcome.cut_short = goal.best_ms && is_far_behind(outcome, *goal.best_ms);
    return outcome.cut_short || has_enough_samples(outcome);
  };
  do {
    take_sample(outcome);
  } while (outcome.ok() && !is_done());
  return outcome;
}

void take_metered_samples(const MeteredGoal& goal, Outcome& outcome, const TakeSample& take_sample) {
  constexpr int most_metered_samples = 3;
  double clearly_behind = 0;
  for (const std::string& meter : goal.meters) clearly_behind += meter_kind(meter).resolution;
  for (int taken = 0; taken < most_metered_samples && !outcome.cut_short; ++taken) {
    take_sample(outcome);
    const std::optional<double> cost = goal.objective.cost(outcome);
    outcome.cut_short = cost && goal.best_cost && *cost > *goal.best_cost + clearly_behind * std::abs(*goal.best_cost);
  }
}

void run_rounds(std::size_t variants, const ComparisonRules& rules, const std::function<void(std::size_t)>& take_turn,
                const std::function<void()>& before_last_round) {
  std::vector<std::size_t> order(variants);
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random(static_cast<unsigned>(variants));
  const Stopwatch clock;
  bool is_last = rules.most_rounds <= 0;
  for (int round = 1; !is_last; ++round) {
    const double usual_round_s = round > 1 ? clock.seconds() / (round - 1) : 0;
    const bool uses_up_time = clock.seconds() + usual_round_s >= rules.seconds;
    is_last = round == rules.most_rounds || (round >= rules.least_rounds && uses_up_time);
    if (is_last && before_last_round) before_last_round();
    for (const std::size_t variant : order) take_turn(variant);
    std::ranges::shuffle(order, random);
  }
}

}  // namespace warpfit
