#include "core/space.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/text.hpp"
#include "tests/support/spaces.hpp"

namespace warpfit::testing {
namespace {

std::vector<Point> points_of(const Space& space) {
  std::vector<Point> points;
  space.for_each([&](const Point& point) {
    points.push_back(point);
    return true;
  });
  std::ranges::sort(points);
  return points;
}

SpaceSpec random_spec(Random& random) {
  const std::vector<std::string> lists{"[4]", "[0, 1]", "[1, 2, 4, 8]", "[3, -1, 2.5]", "range(-3, 6)"};
  const std::vector<std::string> shapes = split(
      "# * # <= 8;# != 2;# == 0 or # + # > 3;# <= #;n > 2;# % (# + 9) == 0;# + # + # < n;(# + #) % 2;"
      "4 < # * # - # <= 2**3;not # * # * # >= n;# // (# + 4) == #;# / (# - 9) > # - 1;"
      "# > 0 and (# < 2 or # and #) and # != # * #",
      ';');
  std::vector<std::string> values(1 + random() % 5);
  for (std::string& list : values) list = lists[random() % lists.size()];
  std::vector<std::string> constraints(random() % 5);
  for (std::string& text : constraints) {
    text = shapes[random() % shapes.size()];
    for (char& c : text) c = c == '#' ? static_cast<char>('a' + random() % values.size()) : c;
  }
  return spec_of(values, constraints);
}

TEST(Space, AgreesWithBruteForce) {
  Random random(1);
  for (int round = 0; round < 600; ++round) {
    SCOPED_TRACE(round);
    const SpaceSpec spec = random_spec(random);
    const NamedValues constants{{"n", 1 + random() % 9}};
    const Space space(spec, constants);
    std::vector<Point> valid;
    std::vector<std::optional<double>> left(spec.constraints.size(), 0);
    const std::vector<Point> all = points_of(Space(SpaceSpec{spec.parameters}, NamedValues{}));
    ASSERT_EQ(all.size(), space.total());
    for (const Point& point : all) {
      const NamedValues scope = constants.with(space.configuration(point));
      std::size_t met = 0;
      while (met < left.size() && spec.constraints[met].evaluate(scope).truthy()) *left[met++] += 1;
      if (met == left.size()) valid.push_back(point);
      ASSERT_EQ(space.contains(point), met == left.size());
    }
    ASSERT_EQ(points_of(space), valid);
    ASSERT_EQ(points_of(Space(spec.parameters, valid)), valid);
    ASSERT_EQ(space.valid_count(), valid.size());
    ASSERT_EQ(count_after_each_constraint(spec, constants), left);

    const Point& any = all[random() % all.size()];
    const std::optional<Point> nearest = space.nearest(space.configuration(any));
    ASSERT_EQ(nearest.has_value(), !valid.empty());
    const auto distance = [&](const Point& point) {
      double sum = 0;
      for (std::size_t p = 0; p < any.size(); ++p) {
        sum += dissimilarity(spec.parameters[p].values[point[p]], spec.parameters[p].values[any[p]]);
      }
      return sum;
    };
    std::size_t neighbours = 0;
    for (const Point& point : valid) {
      ASSERT_TRUE(space.contains(*nearest));
      ASSERT_LE(distance(*nearest), distance(point) + 1e-9);
      const auto [differs, in_any] = std::ranges::mismatch(point, any);
      neighbours += differs != point.end() && std::equal(differs + 1, point.end(), in_any + 1) ? 1 : 0;
    }
    ASSERT_EQ(space.neighbours(any).size(), neighbours);
  }
}

TEST(Space, SamplesUniformly) {
  const Space space(spec_of({"range(4)", "range(4)"}, {"b <= a"}), {});
  Random random(1);
  std::map<Point, int> counts;
  for (int i = 0; i < 10'000; ++i) ++counts[*space.sample(random)];
  EXPECT_EQ(counts.size(), 10U);
  for (const auto& [point, count] : counts) EXPECT_NEAR(count, 1000, 120);
}

TEST(Space, FindsConfigurationsByNameAndValue) {
  const Space space(spec_of({"[1, 2]", "['x', 'y']"}, {"a == 1 or b == 'y'"}), {});
  EXPECT_EQ(space.find({{"b", "y"}, {"a", 2.0}}), (Point{1, 1}));
  EXPECT_FALSE(space.find({{"a", 2}, {"b", "x"}}));
  EXPECT_FALSE(space.find({{"a", 1}}));
  EXPECT_FALSE(space.find({{"a", 1}, {"b", "x"}, {"c", 0}}));
  EXPECT_EQ(space.nearest({{"a", 64}, {"gone", 1}, {"b", "y"}}), (Point{1, 1}));
}

TEST(Space, LetsOneConstraintGuardAnotherInAnyOrder) {
  EXPECT_EQ(Space(spec_of({"range(3)", "range(3)", "[0, 1]"}, {"4 % a == 0", "a + b * c > b"}), {}).valid_count(), 9);
}

TEST(Space, ReportsAnUnguardedErrorWithItsValues) {
  try {
    const Space space(spec_of({"[4]", "[2, 0]"}, {"a > 0", "a % b == 0"}), {});
    FAIL();
  } catch (const InputError& error) {
    EXPECT_STREQ(error.what(), "p.toml:2: in \"a % b == 0\": division by zero (at a=4, b=0)");
  }
}

TEST(Space, NamesTheConstraintThatEmptiedIt) {
  const SpaceSpec spec = spec_of({"[2, 4]", "[1, 2]"}, {"a * b > 2", "n % (a * b) == 0", "b > 5"});
  EXPECT_EQ(explain_empty_space(spec, {{"n", 6}}),
            "p.toml:2: the space is empty: the constraint \"n % (a * b) == 0\" removes every configuration that the "
            "earlier ones leave (with n=6)");
}

TEST(Space, CountsAChainOfConstraintsWithoutListingIt) {
  std::vector<std::string> constraints;
  for (char name = 'a'; name < 'l'; ++name) constraints.push_back({name, '<', static_cast<char>(name + 1)});
  const Space space(spec_of(std::vector<std::string>(12, "range(60)"), constraints), {});
  EXPECT_EQ(space.valid_count(), 1'399'358'844'975);  // 60 choose 12.
}

TEST(Space, RulesOutAProductBeforeItsLastFactor) {
  const Space space(spec_of(std::vector<std::string>(4, "range(1, 257)"), {"a * b * c * d == 64"}), {});
  EXPECT_EQ(space.valid_count(), 84);  // Six factors of 2 shared among four.
}

TEST(Space, ChecksEachPartOfAConjunctionByItself) {
  const Space space(spec_of(std::vector<std::string>(6, "range(100)"), {"a % 2 == b % 2 and c == d and (e and f)"}),
                    {});
  EXPECT_EQ(space.valid_count(), 5000.0 * 100 * 99 * 99);
}

// One constraint ties all 10^20 combinations together, and few of them meet it.
TEST(Space, SamplesAndListsASparseSpaceThatItCannotCount) {
  const SpaceSpec spec =
      spec_of(std::vector<std::string>(10, "range(1, 101)"), {"sum([a, b, c, d, e, f, g, h, i, j]) < 40"});
  const Space space(spec, {});
  EXPECT_EQ(space.valid_count(), std::nullopt);
  Random random(1);
  std::set<Point> points;
  for (int i = 0; i < 20; ++i) points.insert(space.sample(random).value());
  EXPECT_EQ(points.size(), 20U);
  points.insert(space.nearest({{"a", 100}}).value());
  space.for_each([&](const Point& point) {
    points.insert(point);
    return points.size() < 50;
  });
  EXPECT_EQ(points.size(), 50U);
  for (const Point& point : points) EXPECT_TRUE(spec.constraints[0].evaluate(space.configuration(point)).truthy());
}

}  // namespace
}  // namespace warpfit::testing
