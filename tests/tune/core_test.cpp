// Ask and tell, and the rules that pick a winner, driven with no evaluator.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "system/files.hpp"
#include "tune/core/decision.hpp"
#include "tune/core/search.hpp"

namespace warpfit::testing {
namespace {

class TuningCore : public ::testing::Test {
 protected:
  static Job job_of_x() {
    const SpaceSpec spec{.parameters = {{"X", Expression("range(100)").evaluate_list({}), 0}}};
    const Space space(spec, {});
    return {.context = {.problem = "p", .fingerprint = "f", .device = {.name = "model"}},
            .space = space,
            .whole_space = space,
            .defaults = spec.defaults(),
            .starts = {spec.defaults()},
            .settings = {.strategy = "exhaustive", .trials_per_commit = 1000}};
  }

  // The values of X, in the order asked.
  std::vector<int> search_with(TrialLog& log, const std::function<Outcome(int)>& outcome_of) {
    Search search(job_, store_, log);
    std::vector<int> asked;
    while (!search.why_it_ended()) {
      for (const Configuration& config : search.ask(1)) {
        Trial trial{config, outcome_of(asked.emplace_back(config.at("X").as_int()))};
        search.tell(trial);
      }
    }
    log.flush();
    return asked;
  }

  Finalist finalist(int x, const std::vector<double>& times_ms, double energy_j = 0) const {
    Trial trial{{{"X", x}}};
    for (const double ms : times_ms) trial.outcome.add({{"time_ms", ms}, {"energy_j", energy_j}});
    return finalist_of(job_, log_, trial, static_cast<int>(times_ms.size())).value_or(Finalist());
  }

  Decision decided(const std::vector<Finalist>& finalists, const std::optional<Profile>& incumbent = {}) const {
    return decide(job_, log_, finalists, incumbent).value_or(Decision());
  }
  static std::int64_t winner(const Decision& decision) { return decision.chosen.best.config.at("X").as_int(); }

  std::vector<double> noisy(double ms, std::size_t rounds, double noise) {
    std::vector<double> times(rounds);
    for (double& time : times) time = ms * std::exp(noise * std::normal_distribution<>()(random_));
    return times;
  }

  TemporaryFolder folder_;
  Store store_ = Store::open_for_writing(folder_ / "store.db", [](const std::string& text) { ADD_FAILURE() << text; });
  Job job_ = job_of_x();
  TrialLog log_{job_, store_};
  Random random_{7};
};

TEST_F(TuningCore, StartsFollowTheDefaultAndCountTowardTheBudget) {
  job_.starts.insert(job_.starts.end(), {{{"X", 42}}, {{"X", 1000}}, {{"X", 7}}, {{"X", 42}}});
  job_.settings.budget = 4;
  EXPECT_EQ(search_with(log_, [](int) { return Outcome{.time_ms = 1}; }), (std::vector{0, 42, 7, 1}));
}

TEST_F(TuningCore, StoredTrialsWithoutEnergyAreMeasuredAgainWhenEnergyIsTheObjective) {
  job_.settings.budget = 3;
  search_with(log_, [](int x) { return Outcome{.time_ms = 1, .metrics = {{x == 1 ? "energy_j" : "other", 1.0}}}; });
  job_.settings.objective = Objective::parse("min:energy_j");
  job_.settings.retry.without_objective = true;
  TrialLog resumed(job_, store_);
  EXPECT_EQ(search_with(resumed, [](int) { return Outcome{.time_ms = 1}; }), (std::vector{0, 2}));
}

TEST_F(TuningCore, MessagesAreStoredAsValidUtf8) {
  job_.settings.budget = 1;
  search_with(log_, [](int) { return Outcome::failure(Status::compile_error, "M\xFCller"); });
  EXPECT_EQ(store_.trial(job_.context, {{"X", 0}}).value_or(Trial()).outcome.message, "M\uFFFDller");
}

TEST(Metrics, AFormulaThatUsesEnergyNeedsItsMeter) {
  const Metrics metrics{.formulas = {{"edp", Expression("energy_j * time_ms")},
                                     {"inverse", Expression("1 / edp")},
                                     {"rate", Expression("1 / time_ms")},
                                     {"power_w", Expression("300")}}};
  for (const char* name : {"energy_j", "edp", "inverse"}) EXPECT_EQ(metrics.meters_for(name), Meters{"energy"}) << name;
  for (const char* name : {"time", "rate", "power_w"}) EXPECT_EQ(metrics.meters_for(name), Meters()) << name;
}

TEST_F(TuningCore, ASixRoundFinalSeldomClaimsASpeedUpBetweenEquals) {
  constexpr int finals = 400;
  int claims = 0;
  for (int repeat = 0; repeat < finals; ++repeat)
    claims += beats(finalist(1, noisy(1, 6, 0.2)), finalist(0, noisy(1, 6, 0.2))) ? 1 : 0;
  // Winning six rounds by chance happens once in 64 finals.
  EXPECT_LE(claims, finals / 40);
  EXPECT_TRUE(decided({finalist(1, noisy(1, 6, 0.02)), finalist(0, noisy(1.2, 6, 0.02))}).chosen.significant);
}

TEST_F(TuningCore, TheSpeedUpLiesWithinItsInterval) {
  // Two disturbed rounds move the winner's median, and leave most of the rounds' own ratios at 2.
  const std::vector<double> default_ms = {2, 2, 2, 2.2, 4, 4, 4, 2, 2, 2.1};
  const std::vector<double> winner_ms = {1, 1, 1.9, 1.1, 2, 2, 2, 1, 1.9, 1.05};
  const Profile profile = decided({finalist(1, winner_ms), finalist(0, default_ms)}).chosen;
  const double speedup = profile.baseline.value_or(Trial()).outcome.time_ms / profile.best.outcome.time_ms;
  EXPECT_LT(profile.speedup_interval.value_or(Interval()).low, speedup);
  EXPECT_GT(profile.speedup_interval.value_or(Interval()).high, speedup);
}

TEST_F(TuningCore, TheIntervalOfASpeedUpUsuallyHoldsTheTruth) {
  int held = 0;
  for (int repeat = 0; repeat < 100; ++repeat) {
    const Interval interval = median_ratio_interval(noisy(2, 6, 0.1), noisy(1, 6, 0.1));
    held += interval.low <= 2 && 2 <= interval.high ? 1 : 0;
  }
  EXPECT_GE(held, 88);
}

TEST_F(TuningCore, DriftThatSlowsVariantsUnequallyHidesNeitherKindOfWinner) {
  // From X = 50 the drift reference runs at a third of its speed. X = 60 is slowed as much, and the 70s not at all.
  search_with(log_, [](int x) -> Outcome {
    if (x < 50) return {.time_ms = x == 10 ? 1 : 1.5 + x / 100.0};
    if (x == 60) return {.time_ms = 3 * 0.3, .throttled = true, .drift = 3};
    return {.time_ms = x / 10 == 7 ? 1.2 + x / 1000.0 : 9, .throttled = true, .drift = 3};
  });
  const std::vector<Configuration> list = shortlist(job_, log_);
  EXPECT_EQ(std::ranges::count(list, Configuration{{"X", 10}}), 1);
  EXPECT_EQ(std::ranges::count(list, Configuration{{"X", 60}}), 1);
}

TEST_F(TuningCore, AGoodVariantThatMetASlowedDeviceIsShortlisted) {
  search_with(log_, [](int x) -> Outcome {
    return x < 50 ? Outcome{.time_ms = 1 + x / 100.0}
                  : Outcome{.time_ms = x == 60 ? 2.4 : 4, .throttled = true, .drift = 3};
  });
  EXPECT_EQ(std::ranges::count(shortlist(job_, log_), Configuration{{"X", 60}}), 1);
}

class NearTheFastest : public TuningCore {
 protected:
  NearTheFastest() {
    job_.settings.objective = Objective::parse("min:energy_j");
    job_.settings.max_slowdown = 1.05;
  }
  Finalist steady(int x, double ms, double energy_j) const { return finalist(x, std::vector(6, ms), energy_j); }
};

TEST_F(NearTheFastest, TheSearchFindsTheThriftiestThatIsAllowed) {
  // The fastest is X = 30, those up to 37 are within 5% of it, and energy keeps falling beyond them.
  job_.settings.strategy = "auto";
  job_.settings.budget = 40;
  search_with(log_, [](int x) {
    return Outcome{.time_ms = 1 + (x - 30) * (x - 30) / 1000.0, .metrics = {{"energy_j", 200.0 - x}}};
  });
  const std::vector<Configuration> list = shortlist(job_, log_);
  EXPECT_EQ(list.front(), (Configuration{{"X", 37}}));
  EXPECT_EQ(std::ranges::count(list, Configuration{{"X", 30}}), 1);
}

TEST_F(NearTheFastest, BothSidesAreJudgedByTheFreshMeasurements) {
  const std::vector<Finalist> round = {steady(1, 1.2, 5), steady(2, 1.04, 7), steady(3, 1, 9)};
  EXPECT_EQ(challengers(job_, round), (std::vector<Configuration>{{{"X", 2}}, {{"X", 3}}}));

  const Decision allowed = decided({steady(2, 1.04, 7), steady(3, 1, 9), steady(0, 2, 1)});
  EXPECT_EQ(winner(allowed), 2);
  EXPECT_NEAR(allowed.slowdown.value_or(Slowdown()).ratio, 1.04, 1e-9);
  EXPECT_EQ(winner(decided({steady(2, 1.08, 7), steady(3, 1, 9), steady(0, 2, 1)})), 3);
}

TEST_F(NearTheFastest, AStoredWinnerThatIsTooSlowDoesNotStay) {
  const Profile stored{.best = {{{"X", 9}}}};
  EXPECT_EQ(winner(decided({steady(2, 1, 7), steady(9, 1.5, 1)}, stored)), 2);
  EXPECT_EQ(winner(decided({steady(2, 1, 7), steady(9, 1.02, 1)}, stored)), 9);
}

}  // namespace
}  // namespace warpfit::testing
