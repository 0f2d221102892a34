#include "tune/tune.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "system/files.hpp"

namespace warpfit::testing {
namespace {

// Times are a function of the parameter `X`, with noise.
class ModelEvaluator : public Evaluator {
 public:
  std::size_t room() const override { return 3 - pending_.size(); }
  void submit(const Configuration& config, const Hints& /*hints*/) override { pending_.push_back(config); }
  void abandon() override { pending_.clear(); }

  // The newest first, as happens when compiles overtake each other. None waits for ever.
  std::optional<Trial> next(const Hints& /*hints*/) override {
    if (evaluated % 2 == 1) std::ranges::rotate(pending_, pending_.begin() + 1);
    Trial trial{pending_.back(), {.time_ms = sample_ms(pending_.back())}};
    if (const Status status = status_in_search(trial.config.at("X").as_int()); status != Status::ok)
      trial.outcome = Outcome::failure(status, "out[3] is 0, expected 1");
    pending_.pop_back();
    ++evaluated;
    return trial;
  }

  Comparison compare(const std::vector<Configuration>& configs, const ComparisonRules& rules, const Hints& /*hints*/,
                     const StopToken& /*stop*/) override {
    if (while_confirming) std::exchange(while_confirming, {})();
    Comparison comparison{.variants = std::vector<ComparedVariant>(configs.size())};
    run_rounds(configs.size(), {rules.most_rounds, rules.most_rounds},
               [&](std::size_t i) { comparison.variants[i].add_round({{"time_ms", sample_ms(configs[i])}}); });
    for (std::size_t i = 0; i < configs.size(); ++i) {
      comparison.variants[i].outcome.perturbed = perturbed;
      if (wrong_when_confirmed.contains(configs[i].at("X").as_int()))
        comparison.variants[i].outcome = Outcome::failure(Status::wrong_result, "a race");
    }
    return comparison;
  }

  std::function<double(double)> time_ms = [](double x) { return 100 - x; };
  std::function<Status(std::int64_t)> status_in_search = [](std::int64_t) { return Status::ok; };
  PerturbedCheck perturbed;
  std::function<void()> while_confirming;
  double noise = 0;
  std::set<std::int64_t> wrong_when_confirmed;
  int evaluated = 0;
  Random random{1};

 private:
  double sample_ms(const Configuration& config) {
    return time_ms(config.at("X").as_double()) * (1 + noise * std::normal_distribution<>()(random));
  }

  std::vector<Configuration> pending_;
};

class Tuning : public ::testing::Test {
 protected:
  static Job job_over(const char* values, const std::vector<std::string>& settings = {}) {
    const SpaceSpec spec{.parameters = {{"X", Expression(values).evaluate_list({}), 0}}};
    return {.context =
                {.problem = "p", .fingerprint = "f", .device = {.name = "model"}, .compiler = "none", .timing = "warm"},
            .space = Space(narrowed(spec, settings), {}),
            .whole_space = Space(spec, {}),
            .defaults = spec.defaults(),
            .starts = {spec.defaults()},
            .settings = {.strategy = "exhaustive"}};
  }

  TuningResult run(const Job& job, const WinnerCheck& check = {}) {
    model_.evaluated = 0;
    Observer nobody;
    return tune(job, model_, store_, nobody, {}, nullptr, check);
  }
  static Profile chosen(const TuningResult& result) { return result.decision.value_or(Decision()).chosen; }
  static std::int64_t winner(const TuningResult& result) { return chosen(result).best.config.at("X").as_int(); }
  std::int64_t stored_winner() const { return store_.profiles("p").at(0).best.config.at("X").as_int(); }

  TemporaryFolder folder_;
  Store store_ = Store::open_for_writing(folder_ / "store.db", [](const std::string& text) { ADD_FAILURE() << text; });
  ModelEvaluator model_;
};

TEST_F(Tuning, PublishesTheWinnerWithItsInterval) {
  model_.noise = 0.02;
  const Profile profile = chosen(run(job_over("[0, 20, 50]")));
  EXPECT_EQ(stored_winner(), 50);
  EXPECT_TRUE(profile.significant);
  EXPECT_NEAR(profile.speedup_interval.value_or(Interval()).low, 2, 0.1);
}

TEST_F(Tuning, ClaimsNoSpeedUpAmongIdenticalNoisyVariants) {
  model_.time_ms = [](double) { return 1; };
  model_.noise = 0.1;
  const Job job = job_over("range(200)");
  const TuningResult result = run(job);
  EXPECT_EQ(winner(result), 0);
  EXPECT_FALSE(chosen(result).significant);

  int claims = 0;
  TrialLog log(job, store_);
  for (int repeat = 0; repeat < 200; ++repeat) {
    Store empty = Store::working_copy("", "p");
    claims += confirm_and_store(job, model_, log, empty).value_or(Decision()).chosen.significant ? 1 : 0;
  }
  EXPECT_LE(claims, 5);
}

TEST_F(Tuning, AChangeOfSpeedInMidRoundDoesNotDecideTheShortlistRound) {
  const auto steady_ms = [](double x) { return x == 0 ? 100 : 10 - x / 10; };
  model_.time_ms = steady_ms;
  // The device slows down in the 16th of 30 rounds, after the worse finalist's turn, which leaves it the lower median.
  std::map<double, int> turns;
  model_.while_confirming = [&] {
    model_.time_ms = [&](double x) { return steady_ms(x) * (++turns[x] > (x == 1 ? 16 : 15) ? 1.5 : 1); };
  };
  EXPECT_EQ(winner(run(job_over("[0, 1, 2]"))), 2);
}

TEST_F(Tuning, TheProfileSaysWhatBecameOfThePerturbedData) {
  model_.perturbed.passed = true;
  EXPECT_TRUE(chosen(run(job_over("[0, 20]"))).evidence.passed_perturbed_data);
  model_.perturbed = {.why_impossible = "the reference crashed"};
  const Evidence evidence = chosen(run(job_over("[0, 20]"))).evidence;
  EXPECT_FALSE(evidence.passed_perturbed_data);
  EXPECT_EQ(evidence.why_no_perturbed_data, "the reference crashed");
}

TEST_F(Tuning, StopsEarlyWhenAllButTheDefaultFailAlike) {
  model_.status_in_search = [](std::int64_t x) { return x == 0 ? Status::ok : Status::wrong_result; };
  Job job = job_over("range(90)");
  const TuningResult result = run(job);
  EXPECT_LT(model_.evaluated, 15);
  EXPECT_EQ(winner(result), 0);
  ASSERT_EQ(result.warnings.size(), 1U);
  EXPECT_NE(result.warnings.front().find("likely cause is that the grid"), std::string::npos);

  job.settings.keep_going = true;
  EXPECT_EQ(run(job).trials.size(), 90U);
}

TEST_F(Tuning, ABadCornerOfTheSpaceIsNoLostCause) {
  model_.status_in_search = [](std::int64_t x) { return x < 60 ? Status::crash : Status::ok; };
  Job job = job_over("range(90)");
  job.defaults = job.starts.front() = {{"X", 70}};
  const TuningResult result = run(job);
  EXPECT_EQ(winner(result), 89);
  EXPECT_TRUE(result.warnings.empty());
}

TEST_F(Tuning, NorIsASpaceInWhichOnlyPowersOfTwoWork) {
  model_.status_in_search = [](std::int64_t x) { return x == 32 || x == 64 ? Status::ok : Status::wrong_result; };
  Job job = job_over("range(70)");
  job.defaults = job.starts.front() = {{"X", 32}};
  EXPECT_EQ(winner(run(job)), 64);
}

TEST_F(Tuning, TheBudgetCountsStoredTrials) {
  Job job = job_over("range(50)");
  job.settings = {.strategy = "random", .budget = 10};
  EXPECT_EQ(run(job).trials.front().point, Point{0});
  EXPECT_EQ(model_.evaluated, 10);
  EXPECT_TRUE(std::ranges::all_of(run(job).trials, &LoggedTrial::reused));
  EXPECT_EQ(model_.evaluated, 0);
  job.settings.budget = 14;
  EXPECT_EQ(run(job).trials.size(), 14U);
  EXPECT_EQ(model_.evaluated, 4);
  job.settings.budget = 3;
  EXPECT_EQ(run(job).trials.size(), 3U);
}

TEST_F(Tuning, AnAddedValueCostsOneTrialAndOtherSourceCostsAll) {
  run(job_over("[0, 1, 2]"));
  Job job = job_over("[3, 2, 1, 0]");
  run(job);
  EXPECT_EQ(model_.evaluated, 1);
  job.context.fingerprint = "edited";
  run(job);
  EXPECT_EQ(model_.evaluated, 4);
}

TEST_F(Tuning, ANarrowedRunReplacesTheProfileOnlyByBeatingIt) {
  run(job_over("[0, 20, 40, 60]", {"X=40"}));
  const TuningResult worse = run(job_over("[0, 20, 40, 60]", {"X=20"}));
  EXPECT_EQ(winner(worse), 20);
  EXPECT_EQ(stored_winner(), 40);
  run(job_over("[0, 20, 40, 60]", {"X=60"}));
  EXPECT_EQ(stored_winner(), 60);
}

TEST_F(Tuning, AWinnerThatAnotherTunerStoresMeanwhileMustBeBeatenToo) {
  model_.while_confirming = [this] { run(job_over("[0, 20, 60]", {"X=60"})); };
  EXPECT_EQ(winner(run(job_over("[0, 20, 60]", {"X=20"}))), 20);
  EXPECT_EQ(stored_winner(), 60);
}

TEST_F(Tuning, FinalistsThatFailConfirmationGiveWayToTheNextBest) {
  model_.wrong_when_confirmed = {90, 80, 70, 60, 50, 40};
  const Job job = job_over("range(0, 100, 10)");
  const TuningResult result = run(job);
  EXPECT_EQ(winner(result), 30);
  EXPECT_EQ(result.trials.size(), 10U);
  EXPECT_EQ(result.failures.at(0).count, 6);
  EXPECT_EQ(store_.trial(job.context, {{"X", 90}}).value_or(Trial()).outcome.status, Status::wrong_result);
}

TEST_F(Tuning, AStoredWinnerThatProvesWrongIsWithdrawnThoughNothingReplacesIt) {
  const Job narrow = job_over("[0, 20]", {"X=20"});
  run(narrow);
  EXPECT_EQ(stored_winner(), 20);
  model_.wrong_when_confirmed = {20};
  EXPECT_FALSE(run(narrow).decision);
  EXPECT_TRUE(store_.profiles("p").empty());
}

TEST_F(Tuning, AFailureOfEveryFinalistAndTheDefaultIsHeldAgainstNone) {
  const Job job = job_over("[0, 20, 40, 60]");
  model_.wrong_when_confirmed = {0, 20, 40, 60};
  EXPECT_THROW(run(job), JobError);
  store_.for_each_trial(job.context, Detail::brief, [](Trial&& trial) { EXPECT_TRUE(trial.outcome.ok()); });
}

TEST_F(Tuning, AWinnerThatTheCheckRejectsGivesWayEvenIfItIsTheStoredOne) {
  const Job job = job_over("[0, 20, 40, 60]");
  run(job);
  std::vector<std::int64_t> checked;
  const TuningResult result = run(job, [&](const Configuration& config, const StopToken&) -> WinnerVerdict {
    if (checked.emplace_back(config.at("X").as_int()) > 20) return Outcome::failure(Status::wrong_result, "at n=7");
    return Evidence{.reach = Reach::nearby, .other_sizes = {{{"n", 7}}}};
  });
  EXPECT_EQ(checked, (std::vector<std::int64_t>{60, 40, 20}));
  EXPECT_EQ(stored_winner(), 20);
  EXPECT_EQ(chosen(result).evidence.reach, Reach::nearby);
  EXPECT_EQ(store_.trial(job.context, {{"X", 60}}).value_or(Trial()).outcome.message, "at n=7");
}

TEST_F(Tuning, TheAllowedSlowdownCountsFromTheFastestOutsideANarrowedSpace) {
  const auto thriftiest_of = [this](const std::vector<std::string>& settings) {
    Job job = job_over("[0, 50, 86, 88, 90]", settings);
    job.metrics.formulas = {{"joules", Expression("X")}};
    job.settings.objective = Objective::parse("min:joules");
    job.settings.max_slowdown = 1.25;
    return run(job);
  };
  EXPECT_EQ(winner(thriftiest_of({"X=90"})), 90);
  EXPECT_EQ(winner(thriftiest_of({"X=86,88"})), 88);
  const TuningResult too_slow = thriftiest_of({"X=50"});
  EXPECT_EQ(stored_winner(), 88);
  EXPECT_EQ(too_slow.warnings.size(), 1U);
}

TEST_F(Tuning, AnotherObjectiveHasItsOwnWinnerAndProfile) {
  Job job = job_over("[0, 30, 90]");
  job.metrics.formulas = {{"energy", Expression("time_ms * (1 + X * X)")}, {"thrift", Expression("X * (100 - X)")}};
  run(job);
  job.settings.objective = Objective::parse("max:thrift");
  EXPECT_EQ(winner(run(job)), 30);
  EXPECT_EQ(model_.evaluated, 0);
  EXPECT_EQ(store_.profiles("p").size(), 2U);
}

TEST_F(Tuning, FillingGapsMeasuresAnotherDevicesWinnerBeyondTheBudget) {
  Job job = job_over("range(0, 100, 10)");
  run(job);
  job.context.device.name = "another";
  job.settings = {.strategy = "random", .budget = 1, .fill_gaps = true};
  EXPECT_EQ(winner(run(job)), 90);
  EXPECT_EQ(model_.evaluated, 2);
}

TEST(Shards, PartitionTheSpaceCountedFromZeroOrOne) {
  const Space space(SpaceSpec{.parameters = {{"X", Expression("range(50)").evaluate_list({}), 0}}}, {});
  for (const auto& parts : {std::vector{"0/3", "1/3", "2/3"}, std::vector{"1/3", "2/3", "3/3"}}) {
    std::multiset<Point> listed;
    std::multiset<std::int64_t> hashed;
    for (const char* part : parts) {
      Shard::parse(part).part_of(space).for_each(
          [&listed](const Point& point) { return listed.insert(point) != listed.end(); });
      for (int x = 0; x < 50; ++x) {
        if (Shard::parse(part).owns({{"X", x}})) hashed.insert(x);
      }
    }
    EXPECT_EQ(listed.size(), 50U);
    EXPECT_EQ(std::set(listed.begin(), listed.end()).size(), 50U);
    EXPECT_EQ(hashed.size(), 50U);
  }
  EXPECT_THROW(Shard::parse("4/3"), InputError);
}

}  // namespace
}  // namespace warpfit::testing
