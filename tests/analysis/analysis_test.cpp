#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "analysis/cover.hpp"
#include "analysis/effects.hpp"
#include "analysis/mann_whitney.hpp"
#include "analysis/portability.hpp"
#include "analysis/specialisation.hpp"

namespace warpfit {
namespace {

constexpr double untried = 0;
constexpr double fails = -1;

Trial trial(Configuration config, double time, double noise = 0) {
  if (time == fails) return {std::move(config), Outcome::failure(Status::crash, "")};
  return {std::move(config), {.time_ms = time, .samples_ms = {time - noise, time, time + noise}}};
}

// times[case][k] is the time of the configuration k=k.
Study study_of(const std::vector<std::vector<double>>& times) {
  StudyBuilder builder;
  for (std::size_t index = 0; index < times.size(); ++index) {
    builder.begin_case({}, {.device = {.name = std::to_string(index)}});
    for (std::size_t k = 0; k < times[index].size(); ++k) {
      if (times[index][k] != untried) builder.add(trial({{"k", k}}, times[index][k]));
    }
  }
  return std::move(builder).finish();
}

// Every value of `option` beside 20 values of `other`, which scales the time.
void add_case(StudyBuilder& builder, const Context& context, const std::vector<double>& option_times,
              double noise = 0) {
  builder.begin_case({.location = "file", .defaults = {{"option", 0}, {"other", 1}}}, context);
  for (int other = 1; other <= 20; ++other) {
    for (std::size_t option = 0; option < option_times.size(); ++option) {
      builder.add(trial({{"option", option}, {"other", other}}, option_times[option] * other, noise * other));
    }
  }
}

// The expected values are from scipy.stats.mannwhitneyu(a, b, method="asymptotic"), SciPy 1.17.
TEST(MannWhitney, AgreesWithSciPy) {
  std::vector<double> mostly_faster(70, 0.9);
  mostly_faster.resize(100, 1.2);
  const std::vector<std::tuple<std::vector<double>, std::vector<double>, double, double>> known = {
      {{0.8, 0.9, 0.7, 0.95, 1.1, 0.85, 0.6, 0.9}, std::vector(8, 1.0), 8, 0.008329919978381038},
      {{1, 2, 2, 3, 5, 8, 8}, {2, 3, 4, 8, 9, 9, 10, 11, 12}, 12.5, 0.04851751870548131},
      {{0.5, 0.6, 0.7}, {1, 1, 1}, 0, 0.06360256962075367},
      {{1, 3}, {2, 2}, 2, 1},
      {mostly_faster, std::vector(100, 1.0), 3000, 8.024803824673827e-08}};
  for (const auto& [a, b, u, p] : known) {
    EXPECT_EQ(mann_whitney(a, b).u, u);
    EXPECT_NEAR(mann_whitney(a, b).p, p, 1e-9 * p);
  }
  EXPECT_DOUBLE_EQ(mann_whitney(mostly_faster, std::vector(100, 1.0)).probability_lower, 0.7);
  EXPECT_EQ(mann_whitney(std::vector(5, 1.0), std::vector(5, 1.0)).p, 1);
}

// Omega squared is d(F - 1) / (d(F - 1) + n), here with F from scipy.stats.f_oneway of the logarithms.
TEST(Effects, ImportanceAgreesWithSciPyAndIgnoresFailures) {
  const std::vector<std::vector<double>> groups = {{1, 1.2, 1.5, fails}, {2, 2.6, 1.4}, {4, 3, 5, 4.4}};
  StudyBuilder builder;
  builder.begin_case({}, {});
  for (std::size_t a = 0; a < groups.size(); ++a) {
    for (std::size_t b = 0; b < groups[a].size(); ++b)
      builder.add(trial({{"b", b}, {"a", 30 - 10 * a}, {"fixed", 1}}, groups[a][b]));
  }
  const Study study = std::move(builder).finish();
  const std::vector<Effect> effects = parameter_effects(study, study.cases[0]);
  ASSERT_EQ(effects.size(), 2);
  const Factor& factor = study.factors[effects[0].factor];
  EXPECT_EQ(factor.name, "a");
  EXPECT_NEAR(effects[0].importance.value_or(0), 0.8039070540018033, 1e-12);
  EXPECT_EQ(factor.values[effects[0].best().level], 30);
  EXPECT_EQ(effects[0].worst().best_ms, 3);
  EXPECT_EQ(effects[1].importance, 0);
}

TEST(Portability, TheChoiceIsTheBestHarmonicMeanThatFailedNowhere) {
  const Study study = study_of({{1, 4, 4, 1.25, 1}, {4, 1, 4, 2, 1}, {4, 4, 1, 1.25, fails}});
  const PortableChoice choice = portable_choice(study).value();
  EXPECT_EQ(choice.config.text(), "k=3");
  EXPECT_DOUBLE_EQ(choice.score, 3 / 4.5);
  EXPECT_DOUBLE_EQ(choice.worst_slowdown, 2);
  EXPECT_FALSE(portable_choice(study_of({{1, fails}, {fails, 1}})));
}

TEST(Portability, AnUntriedConfigurationIsNeitherGoodNorFailedButMissing) {
  const Study study = study_of({{1, untried, 3}, {untried, 1, 3}, {fails, 1, 3}});
  EXPECT_EQ(portable_choice(study)->config.text(), "k=2");
  const auto id = [&](int k) { return study.find({{"k", k}}).value(); };
  EXPECT_EQ(untried_winners(study), (std::vector<std::vector<ConfigId>>{{id(1)}, {id(0)}, {}}));
}

TEST(Study, TheConfirmedProfileIsTheWinnerRatherThanALuckyTrial) {
  StudyBuilder builder;
  builder.begin_case({}, {}, Profile{.best = trial({{"k", 2}}, 1)});
  builder.add(trial({{"k", 1}}, 0.99));
  builder.add(trial({{"k", 2}}, 1));
  const Study study = std::move(builder).finish();
  EXPECT_EQ(study.configuration(study.cases[0].winner.value()).text(), "k=2");
}

TEST(Study, FailuresThatDifferInNumbersAloneAreOneCause) {
  StudyBuilder builder;
  builder.begin_case({}, {});
  builder.add(
      {{{"k", 0}}, Outcome::failure(Status::compile_error, "In file a.cu:\na.cu:3: error: no such thing\n 3 | x")});
  builder.add({{{"k", 1}}, Outcome::failure(Status::wrong_result, "y[3] is 1, not 2")});
  builder.add({{{"k", 2}}, Outcome::failure(Status::wrong_result, "y[40] is -0.5, not 7")});
  const std::vector<FailureCause> failures = std::move(builder).finish().cases[0].failures;
  ASSERT_EQ(failures.size(), 2);
  EXPECT_EQ(failures[0].count, 2);
  EXPECT_EQ(failures[1].cause, "a.cu:3: error: no such thing");
}

TEST(Study, LabelsSayOnlyWhatDiffers) {
  StudyBuilder builder;
  for (const int n : {1, 2})
    builder.begin_case({}, {.problem = "p", .device = {.name = "D"}, .size = {{"n", n}, {"m", 5}}});
  EXPECT_EQ(std::move(builder).finish().labels(), (std::vector<std::string>{"D, n=1", "D, n=2"}));
}

TEST(Cover, IsAsSmallAsBruteForceFindsAndServesEveryCase) {
  constexpr std::size_t configs = 10;
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    std::vector times(12, std::vector(configs, 0.0));
    for (auto& row : times) {
      for (double& time : row) time = std::array{untried, fails, 1.05, 1.2, 2.0}.at(random() % 5);
      row[random() % configs] = 1;
    }
    const auto serves_all = [&](unsigned subset) {
      return std::ranges::all_of(times, [&](const std::vector<double>& row) {
        for (std::size_t k = 0; k < configs; ++k) {
          if ((subset >> k & 1U) != 0 && row[k] > 0 && row[k] <= 1.1) return true;
        }
        return false;
      });
    };
    int smallest = configs;
    for (unsigned subset = 0; subset < 1U << configs; ++subset) {
      if (std::popcount(subset) < smallest && serves_all(subset)) smallest = std::popcount(subset);
    }
    const Study study = study_of(times);
    const Cover cover = smallest_cover(study, 0.1);
    unsigned chosen = 0;
    for (const Cover::Member& member : cover.members)
      chosen |= 1U << study.configuration(member.config).at("k").as_int();
    ASSERT_TRUE(serves_all(chosen) && cover.proven_smallest);
    ASSERT_EQ(std::ssize(cover.members), smallest);
  }
}

TEST(Specialisation, OneVerySensitiveDeviceDoesNotDecideForAll) {
  StudyBuilder builder;
  for (const char* name : {"a", "b", "c"}) add_case(builder, {.device = {.name = name}}, {1, 0.9});
  add_case(builder, {.device = {.name = "sensitive"}}, {1, 16});
  const std::vector<Specialisation> degrees = analyse_specialisation(std::move(builder).finish());
  ASSERT_EQ(degrees.size(), 2);
  const PairedTest* for_all = degrees[0].partitions.at(0).advice.at(0).chosen();
  ASSERT_NE(for_all, nullptr);
  EXPECT_EQ(for_all->distinct_pairs, 80);
  EXPECT_DOUBLE_EQ(for_all->speedup_probability, 0.75);
  EXPECT_DOUBLE_EQ(degrees[0].slowdown.value(), 2);
  EXPECT_NEAR(degrees[0].oracle_slowdown.value(), std::pow(1 / 0.9, 0.75), 1e-12);
  EXPECT_EQ(degrees[1].partitions.at(3).advice.at(0).level, 0);
  EXPECT_DOUBLE_EQ(degrees[1].slowdown.value(), 1);
  EXPECT_NEAR(degrees[1].speedup.value(), std::pow(1 / 0.9, 0.75), 1e-12);
}

TEST(Specialisation, OfManyValuesTheFastestSignificantOneIsAdvisedAndNoiseIsNot) {
  for (const auto& [noise, level] : {std::pair(0.01, 2U), std::pair(0.3, 0U)}) {
    StudyBuilder builder;
    add_case(builder, {}, {1, 0.9, 0.7, 1.5}, noise);
    EXPECT_EQ(analyse_specialisation(std::move(builder).finish()).at(0).partitions.at(0).advice.at(0).level, level);
  }
}

TEST(Specialisation, EverySubsetOfTheVaryingDimensionsIsADegree) {
  StudyBuilder builder;
  for (const char* problem : {"bfs", "sssp"}) {
    for (const char* device : {"a", "b", "c"}) {
      for (const char* graph : {"road", "rmat"})
        add_case(builder, {.problem = problem, .device = {.name = device}, .size = {{"graph", graph}}}, {1, 2});
    }
  }
  std::vector<std::size_t> groups;
  for (const Specialisation& degree : analyse_specialisation(std::move(builder).finish()))
    groups.push_back(degree.partitions.size());
  EXPECT_EQ(groups, (std::vector<std::size_t>{1, 3, 2, 2, 6, 6, 4, 12}));
}

TEST(Specialisation, SettingsThatFailTogetherAreNeverTheConfiguration) {
  StudyBuilder builder;
  builder.begin_case({}, {});
  for (int other = 1; other <= 20; ++other) {
    for (const auto& [a, b, time] : {std::tuple(0, 0, 1.0), {1, 0, 0.5}, {0, 1, 0.5}, {1, 1, fails}}) {
      builder.add(trial({{"a", a}, {"b", b}, {"other", other}}, time));
    }
  }
  const Study study = std::move(builder).finish();
  const Partition partition = analyse_specialisation(study).at(0).partitions.at(0);
  EXPECT_TRUE(partition.advice.at(0).level == 1 && partition.advice.at(1).level == 1);
  EXPECT_EQ(study.cases[0].efficiency(partition.configs.at(0).value()), 1);
}

}  // namespace
}  // namespace warpfit
