#include "tune/awkward_sizes.hpp"

#include <gmock/gmock.h>

#include <random>

namespace warpfit {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(AwkwardSizes, LieCloseOnBothSidesAndNoLargerTileDividesThem) {
  std::mt19937 random(7);
  for (int turn = 0; turn < 200; ++turn) {
    const std::int64_t n = std::uniform_int_distribution<std::int64_t>(4096, 1 << 24)(random);
    for (const std::int64_t granule : {1, 16}) {
      const std::int64_t below = awkward_size_below({{"n", n}}, granule).at("n").as_int();
      const std::int64_t above = awkward_size_above({{"n", n}}, granule).at("n").as_int();
      EXPECT_THAT(below, testing::AllOf(testing::Lt(n), testing::Gt(n - n / 8)));
      EXPECT_THAT(above, testing::AllOf(testing::Gt(n), testing::Lt(n + n / 8)));
      for (const std::int64_t size : {below, above}) {
        EXPECT_EQ(size % granule, 0);
        for (const std::int64_t tile : {2, 3, 5, 7}) EXPECT_NE(size % (tile * granule), 0) << size;
      }
    }
  }
}

TEST(AwkwardSizes, MakeEqualExtentsDiffer) {
  const Size awkward = awkward_size_below({{"m", 512}, {"n", 512}}, 1);
  EXPECT_FALSE(awkward.at("m") == awkward.at("n"));
}

TEST(AwkwardSizes, LeaveTypesAndSmallNumbersAlone) {
  const Size awkward = awkward_size_above({{"n", 128}, {"radius", 3}, {"precision", "f32"}}, 1);
  EXPECT_EQ(awkward, (Size{{"n", 131}, {"radius", 3}, {"precision", "f32"}}));
  EXPECT_THAT(granules_of({{"radius", 3}}), IsEmpty());
  EXPECT_THAT(granules_of({{"m", 64}, {"n", 4096}}), ElementsAre(1, 2, 4, 8, 16, 32));
}

TEST(AwkwardSizes, LowerOnlyTheSmallNumbersAboveOne) {
  EXPECT_EQ(with_small_numbers_lowered({{"n", 128}, {"radius", 3}, {"steps", 1}}),
            (Size{{"n", 128}, {"radius", 2}, {"steps", 1}}));
  EXPECT_EQ(with_small_numbers_lowered({{"n", 128}}), std::nullopt);
}

}  // namespace
}  // namespace warpfit
