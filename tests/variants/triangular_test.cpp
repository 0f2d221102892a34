// syrk and trsm. OpenBLAS passes the same checks, which shows that sides, triangles and transposes mean what they
// mean in the BLAS.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/variants/harness.hpp"

namespace warpfit::testing {
namespace {

using ::testing::HasSubstr;

void expect_right_with_rivals(const std::string& problem, const std::string& size, const std::string& changes) {
  SCOPED_TRACE(size);
  CpuTarget target(problem, size);
  EXPECT_EQ(target.verify(target.configuration(changes)), "");
  if (!has_openblas()) return;
  for (const Rival& rival : target.fixture().rivals()) EXPECT_EQ(target.verify(*rival.runner), "") << rival.name;
}

TEST(Syrk, TakesBothTrianglesAndTransposes) {
  for (const char* uplo : {"lower", "upper"}) {
    for (const char* trans : {"n", "t"}) {
      expect_right_with_rivals("syrk", fmt::format("n=300,k=20,alpha=2,beta=-1,ldc=304,uplo={},trans={}", uplo, trans),
                               "STRIP=256");
    }
  }
}

TEST(Syrk, IsRightAtAwkwardSizes) {
  expect_samples_right("syrk", "n=1,k=1", 1);
  expect_samples_right("syrk", "n=257,k=13,uplo=upper,trans=t,precision=f64", 1);
  expect_samples_right("syrk", "n=67,k=211,beta=1,lda=68", 1, {"SPLIT_K=2,4"});
}

TEST(Syrk, CountsOnlyTheTrianglesTilesIntoWaves) {
  for (const char* uplo : {"lower", "upper"}) {
    // Six of the nine tiles touch the triangle, so one follows a wave of five.
    CpuTarget target("syrk", fmt::format("n=150,k=170,beta=1,uplo={}", uplo), {.units = 5});
    const Configuration config = target.configuration("BLOCK_M=64,BLOCK_N=64,TAIL_WAVES=1");
    EXPECT_EQ(target.workload().plan(config).launches.front().shape.grid[0], 6 + 3 * 5) << uplo;
    EXPECT_EQ(target.verify(config), "") << uplo;
  }
}

TEST(Syrk, CatchesAWriteToTheOtherTriangle) {
  CpuTarget target("syrk", "n=20,k=9");
  EXPECT_THAT(target.verify(target.configuration(),
                            Edit{"column + update_.lowest - row_", "column - 1 + update_.lowest - row_"}),
              HasSubstr("C[20] is"));
}

TEST(Trsm, TakesEverySideTriangleTransposeAndDiagonal) {
  for (const char* side : {"side=left,m=140,n=12", "side=right,m=12,n=140"}) {
    for (const char* uplo : {"lower", "upper"}) {
      for (const char* trans : {"n", "t"}) {
        for (const char* diag : {"nonunit", "unit"}) {
          expect_right_with_rivals("trsm", fmt::format("{},uplo={},trans={},diag={},alpha=-2", side, uplo, trans, diag),
                                   "LEAF=32,PANEL=64");
        }
      }
    }
  }
}

TEST(Trsm, IsRightAtAwkwardSizes) {
  expect_samples_right("trsm", "m=1,n=1", 1);
  expect_samples_right("trsm", "m=257,n=13,uplo=upper,lda=260,ldb=260,alpha=0.5", 1);
  expect_samples_right("trsm", "m=19,n=131,side=right,trans=t,precision=f64", 1);
}

TEST(Trsm, SolvesHundredsOfRowsInOneLaunch) {
  expect_right_with_rivals("trsm", "m=255,n=9,trans=t,alpha=3", "LEAF=256,LEAF_SIDES=1");
  expect_right_with_rivals("trsm", "m=17,n=300,side=right,precision=f64", "LEAF=512,LEAF_SIDES=2");
  const CpuTarget target("trsm", "m=512,n=1");
  EXPECT_EQ(target.workload().plan(target.configuration("LEAF=512")).launches.size(), 1);
}

TEST(Trsm, CatchesPlantedFaults) {
  CpuTarget target("trsm", "m=100,n=5,diag=unit");
  const Configuration config = target.configuration();
  EXPECT_THAT(target.verify(config, Edit{"column < row)", "column + 1 < row)"}), HasSubstr("B[1] is"));
  EXPECT_THAT(target.verify(config, Edit{"&& !unit_diagonal", ""}), HasSubstr("B[0] is"));
}

TEST(TriangularCode, StaysInRegistersOnSm90) {
  expect_samples_build("sm_90", "syrk", "", 1);
  expect_samples_build("sm_90", "trsm", "", 1);
}

TEST(TriangularCode, StaysInRegistersOnSm80) {
  expect_samples_build("sm_80", "syrk", "n=1001,precision=f64,trans=t", 1);
  expect_samples_build("sm_80", "trsm", "m=1001,precision=f64,trans=t", 1);
}

TEST(TriangularCode, BuildsForGfx90a) { expect_samples_build("gfx90a", "trsm", "", 1, {"FEW_TILES=0"}, false); }

}  // namespace
}  // namespace warpfit::testing
