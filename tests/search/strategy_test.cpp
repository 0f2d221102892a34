#include "search/strategy.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <set>

#include "tests/support/spaces.hpp"

namespace warpfit::testing {
namespace {

using Landscape = std::function<Cost(const Point&)>;

Space space_of(const std::vector<std::string>& values, const std::vector<std::string>& constraints = {}) {
  return {spec_of(values, constraints), {}};
}

// Its lowest cost, 1, is where every index is 2. A corner of it fails.
Cost bowl(const Point& point) {
  double cost = 1;
  for (const double index : point) cost += (index - 2) * (index - 2);
  return !point.empty() && point[0] > 4 ? Cost() : cost;
}

// Keeps `out` points in flight, and tells the newest or the oldest in turn.
std::vector<Point> search(Strategy& strategy, std::size_t budget, const Landscape& cost = bowl, std::size_t out = 1) {
  std::vector<Point> asked;
  std::deque<Point> waiting;
  for (bool oldest = true;; oldest = !oldest) {
    const std::size_t room = std::min(out - waiting.size(), budget - asked.size());
    const std::vector<Point> points = strategy.ask(room);
    EXPECT_LE(points.size(), room);
    asked.insert(asked.end(), points.begin(), points.end());
    waiting.insert(waiting.end(), points.begin(), points.end());
    if (waiting.empty()) return asked;
    const auto next = oldest ? waiting.begin() : waiting.end() - 1;
    strategy.tell(*next, cost(*next), 0);
    waiting.erase(next);
  }
}

void expect_valid_and_distinct(const Space& space, const std::vector<Point>& points, std::size_t count) {
  EXPECT_EQ(points.size(), count);
  EXPECT_EQ(std::set(points.begin(), points.end()).size(), count);
  EXPECT_TRUE(std::ranges::all_of(points, [&](const Point& point) { return space.contains(point); }));
}

double mean_best(const std::string& name, const Space& space, std::size_t budget, std::size_t out = 1,
                 const std::vector<History>& histories = {}) {
  constexpr int seeds = 4;
  double sum = 0;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    double best = 1000;
    const auto strategy = make_strategy(name, space, {seed, static_cast<std::int64_t>(budget), histories});
    for (const Point& point : search(*strategy, budget, bowl, out)) best = std::min(best, bowl(point).value_or(best));
    sum += best;
  }
  return sum / seeds;
}

History history_of(const Space& space, std::size_t count, const Landscape& cost) {
  History history;
  for (const Point& point : make_strategy("random", space, {.seed = 99})->ask(count)) {
    history.trials.emplace_back(space.configuration(point), cost(point));
  }
  return history;
}

Space medium_space() { return space_of(std::vector<std::string>(5, "range(10, 16)")); }

class EveryStrategy : public ::testing::TestWithParam<std::string> {
 protected:
  static std::unique_ptr<Strategy> make(const Space& space, const StrategyOptions& options = {}) {
    return make_strategy(GetParam(), space, options);
  }
};
INSTANTIATE_TEST_SUITE_P(Search, EveryStrategy, ::testing::ValuesIn(strategy_names()),
                         [](const auto& test) { return test.param; });

TEST_P(EveryStrategy, EndsCleanlyAndRepeatsItselfOnSmallSpacesAndBudgets) {
  for (const Space& space : {space_of({"[1]"}, {"a > 1"}), space_of({}), space_of({"[1]"}), space_of({"[0, 1]"}),
                             space_of({"range(10)", "['x', 'y']", "[0.5, 1, 2, 4, 8]"}, {"(a < 5) == (b == 'x')"})}) {
    for (const std::int64_t budget : {1, 2, 10, 70}) {
      for (const std::size_t out : {1, 8}) {
        const std::vector<Point> points = search(*make(space, {7, budget}), budget, bowl, out);
        expect_valid_and_distinct(space, points, std::min<std::size_t>(budget, *space.valid_count()));
        EXPECT_EQ(search(*make(space, {7, budget}), budget, bowl, out), points);
      }
    }
  }
}

TEST_P(EveryStrategy, SearchesATrillionPoints) {
  const Space space = space_of(std::vector<std::string>(13, "range(10)"), {"a == b"});
  expect_valid_and_distinct(space, search(*make(space), 40, bowl, 4), 40);
}

TEST_P(EveryStrategy, SurvivesCostsThatTeachNothing) {
  const Space space = space_of({"range(8)", "range(8)"});
  for (const Cost cost : {Cost(), Cost(0), Cost(-1), Cost(std::nan("")), Cost(-INFINITY)}) {
    const auto strategy = make(space, {.histories = {history_of(space, 30, [&](const Point&) { return cost; }), {}}});
    expect_valid_and_distinct(space, search(*strategy, 100, [&](const Point&) { return cost; }), 64);
  }
}

TEST_P(EveryStrategy, FinishesASpaceAfterStoredAndReservedTrials) {
  const Space space = space_of({"range(30)", "range(30)", "range(30)"});
  std::vector<Point> points = make_strategy("random", space, {})->ask(26'980);
  const auto strategy = make(space);
  strategy->reserve(points[0]);
  for (const Point& point : std::span(points).subspan(1)) strategy->tell(point, bowl(point), 0);
  for (const Point& point : search(*strategy, 100)) points.push_back(point);
  expect_valid_and_distinct(space, points, 27'000);
}

TEST_P(EveryStrategy, FillsABatchLargerThanItsModel) {
  const Space space = space_of({"range(30)", "range(30)"});
  expect_valid_and_distinct(space, search(*make(space), 900, bowl, 500), 900);
}

TEST(Search, GuidedStrategiesBeatRandomSearch) {
  const Space space = space_of(std::vector<std::string>(8, "range(10, 17)"));
  const double random = mean_best("random", space, 100);
  for (const char* name : {"genetic", "annealing", "pso", "local"}) {
    EXPECT_LT(mean_best(name, space, 100), 0.6 * random) << name;
  }
  EXPECT_LE(mean_best("bayes", space, 100), 1.5);
}

TEST(Search, AutoFindsTheOptimumEvenWithTrialsOut) {
  EXPECT_EQ(mean_best("auto", medium_space(), 60), 1);
  EXPECT_EQ(mean_best("auto", medium_space(), 80, 8), 1);
}

TEST(Search, PrefersTheQuickerOfEquallyPromisingTrials) {
  // The last parameter changes nothing but how long a trial takes.
  const Space space = space_of({"range(10, 17)", "range(10, 17)", "range(10, 17)", "[0, 1]"});
  const auto slow_trials = [&space](double slow_effort_ms) {
    int count = 0;
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
      const auto strategy = make_strategy("auto", space, {seed});
      for (int trial = 0; trial < 20; ++trial) {
        const Point point = strategy->ask(1).at(0);
        const bool is_slow = point.back() == 1;
        strategy->tell(point, bowl({point.begin(), point.end() - 1}), is_slow ? slow_effort_ms : 1);
        count += is_slow ? 1 : 0;
      }
    }
    return count;
  };
  EXPECT_LT(slow_trials(100), slow_trials(1) / 2);
}

TEST(Search, TheSeedMatters) {
  const Space space = medium_space();
  EXPECT_NE(make_strategy("auto", space, {1})->ask(4), make_strategy("auto", space, {2})->ask(4));
}

TEST(Search, NamesAreTakenInAnyCaseAndMisspellingsRefused) {
  EXPECT_EQ(make_strategy("Exhaustive", medium_space(), {})->ask(1).at(0), Point(5, 0));
  EXPECT_THROW(make_strategy("bays", medium_space(), {}), InputError);
}

TEST(Transfer, LeadsStraightToTheOptimum) {
  const History slower_device = history_of(
      medium_space(), 150, [](const Point& point) { return bowl(point) ? Cost(30 * *bowl(point) + 100) : Cost(); });
  EXPECT_LE(mean_best("auto", medium_space(), 6, 1, {slower_device}), 1.5);
  EXPECT_GT(mean_best("auto", medium_space(), 6), 3);
}

TEST(Transfer, UsesHistoryWithOtherParametersAndValues) {
  const Space older = space_of({"range(10, 19)", "range(10, 16)", "range(10, 16)", "range(10, 16)"});
  History history = history_of(older, 150, bowl);
  for (auto& trial : history.trials) trial.first.set("removed", "x");
  EXPECT_LE(mean_best("auto", medium_space(), 14, 1, {history}), 1.5);
}

TEST(Transfer, RecoversFromMisleadingHistory) {
  Random random(1);
  const History noise = history_of(medium_space(), 150, [&](const Point&) { return Cost(1 + random() % 100); });
  const History opposite = history_of(medium_space(), 150, [](const Point& p) { return 1 / bowl(p).value_or(99); });
  EXPECT_EQ(make_strategy("auto", medium_space(), {.histories = {noise}})->ask(8),
            make_strategy("auto", medium_space(), {})->ask(8));
  EXPECT_EQ(mean_best("auto", medium_space(), 60, 1, {opposite}), 1);
}

// The trials made before `auto` gives a reason to stop, and that reason.
std::pair<std::vector<Point>, std::string> search_until_stop(const Space& space, const Landscape& cost) {
  const auto strategy = make_strategy("auto", space, {});
  std::vector<Point> points;
  while (!strategy->reason_to_stop()) {
    const std::vector<Point> next = search(*strategy, 1, cost);
    if (next.empty()) break;
    points.push_back(next[0]);
  }
  return {points, strategy->reason_to_stop().value_or("")};
}

TEST(Stopping, ComesAfterTheOptimumDespiteNoiseAndHoldsWhenResumed) {
  Random random(1);
  std::map<Point, Cost> costs;
  const auto [points, reason] = search_until_stop(medium_space(), [&](const Point& point) {
    const Cost cost = bowl(point);
    return costs[point] = cost ? Cost(*cost * std::normal_distribution(1.0, 0.02)(random)) : cost;
  });
  EXPECT_TRUE(costs.contains(Point(5, 2)));
  EXPECT_LT(points.size(), 200U);
  EXPECT_NE(reason.find("gained less than 1%"), std::string::npos) << reason;
  const auto resumed = make_strategy("auto", medium_space(), {});
  for (const Point& point : points) resumed->tell(point, costs[point], 0);
  EXPECT_EQ(resumed->reason_to_stop(), reason);
}

TEST(Stopping, LetsASmallSpaceBeTriedWhole) {
  EXPECT_EQ(search_until_stop(space_of({"range(8)", "range(8)"}), [](const Point&) { return 1; }).first.size(), 64U);
}

TEST(Stopping, GivesUpWhenEverythingFails) {
  const auto [points, reason] = search_until_stop(medium_space(), [](const Point&) { return Cost(); });
  EXPECT_EQ(reason, "all " + std::to_string(points.size()) + " trials failed");
}

TEST(Online, ASearchOutlivesItsSmallerModelAndFindsTheBest) {
  for (const Space& space : {medium_space(), space_of(std::vector<std::string>(7, "range(10, 16)"))}) {
    const std::vector<Point> points = search(*make_strategy("auto", space, {.is_online = true}), 200);
    expect_valid_and_distinct(space, points, 200);
    EXPECT_TRUE(std::ranges::any_of(points, [](const Point& point) { return bowl(point) == 1.0; }));
  }
}

TEST(Online, ASearchSpendsLessTimeOnSlowTrials) {
  const Landscape steep = [](const Point& point) { return Cost(std::pow(bowl(point).value_or(30), 2)); };
  const auto time_spent = [&](bool is_online) {
    double sum = 0;
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
      const auto strategy = make_strategy("auto", medium_space(), {.seed = seed, .is_online = is_online});
      for (int trial = 0; trial < 60; ++trial) {
        const Point point = strategy->ask(1).at(0);
        const double step_ms = steep(point).value();
        strategy->tell(point, step_ms, step_ms);
        sum += step_ms;
      }
    }
    return sum;
  };
  EXPECT_LT(time_spent(true), 0.95 * time_spent(false));
}

}  // namespace
}  // namespace warpfit::testing
