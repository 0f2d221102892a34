#include "program/replacement.hpp"

#include <gmock/gmock.h>

#include "problem_file/problem_file.hpp"
#include "system/files.hpp"

namespace warpfit::program {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

// The program uses blocks of 4 for 64 cells, and blocks of 8 for 128.
constexpr const char* two_sized_problem = R"toml(
source = "k.cl"
size = { n = 64 }
parameters = { BLOCK = [4, 8, 16], CONSTANTS = { values = [0, 1], fixes = ["width"] } }
defaults = [{ BLOCK = "4 if n == 64 else 8" }]
buffers = { x = { type = "i32", count = "n", role = "inout", fill = "i" } }

[[launch]]
kernel = "k"
grid = ["n // BLOCK"]
block = ["BLOCK"]
args = ["x", "local(4 * BLOCK)", "i32(3)", "f32(0.5)", "i32(0)"]
)toml";

ArgumentValue four_bytes(const std::string& name, std::size_t argument, int value) {
  return {
      .name = name, .argument = argument, .bytes = std::string(reinterpret_cast<const char*>(&value), sizeof(value))};
}

SeenLaunch launch_at_step(const std::string& size, int step) {
  return {.size = Size::parse(size),
          .constant_arguments = {four_bytes("width", 2, 3), four_bytes("dt", 3, 0)},
          .other_integers = {four_bytes("step", 4, step)}};
}

class ReplacementRow : public ::testing::Test {
 protected:
  ReplacementRow() {
    write_file_atomically(folder_ / "k.cl",
                          "kernel void k(global int* x, local int* y, int width, float dt, int step) {}");
    write_file_atomically(folder_ / "k.toml", two_sized_problem);
    captured_ = {.problem = read_problem_file(folder_ / "k.toml"), .has_code_as_captured = true};
    kernel().capture = CaptureRecord{.kernel = "k"};
  }

  KernelSpec& kernel() { return std::get<KernelSpec>(captured_.problem.body); }

  // The winner was found at n=64.
  std::variant<capture::BundleRow, NoReplacement> replacement(const std::string& winner,
                                                              const std::string& size) const {
    const Profile profile{.best = {Configuration::parse(winner)},
                          .baseline = Trial{Configuration::parse("BLOCK=4,CONSTANTS=0")}};
    return replacement_for(captured_, {launch_at_step(size, 0), launch_at_step(size, 6)}, profile);
  }

  capture::BundleRow row(const std::string& winner, const std::string& size = "n=64") const {
    return std::get<capture::BundleRow>(replacement(winner, size));
  }

  TemporaryFolder folder_;
  ProgramProblem captured_;
};

TEST_F(ReplacementRow, AnotherShapeGuardsEveryIntegerOnceAndNoFloat) {
  for (const char* winner : {"BLOCK=16,CONSTANTS=0", "BLOCK=16,CONSTANTS=1"}) {
    EXPECT_THAT(row(winner).guards, ElementsAre(Field(&capture::Guard::argument, 2U)));
    EXPECT_THAT(row(winner).range_guards, ElementsAre(capture::RangeGuard{4, 0, 4, {0, 6, 6}}));
  }
}

TEST_F(ReplacementRow, TheProgramsOwnShapeNeedsNoRangeUnlessTheProblemWasEdited) {
  EXPECT_THAT(row("BLOCK=4,CONSTANTS=1").range_guards, IsEmpty());
  captured_.has_code_as_captured = false;
  EXPECT_EQ(row("BLOCK=4,CONSTANTS=1").range_guards.size(), 1U);
}

TEST_F(ReplacementRow, AWinnerIsComparedWithTheProgramsLaunchAtThatVerySize) {
  EXPECT_THAT(row("BLOCK=4,CONSTANTS=1", "n=128").local_sizes, ElementsAre(capture::LocalSize{1, 16}));

  kernel().buffers.front().combine = Combine::sum;
  EXPECT_EQ(row("BLOCK=4,CONSTANTS=1", "n=64").block[0], 4);
  EXPECT_THAT(std::get<NoReplacement>(replacement("BLOCK=4,CONSTANTS=1", "n=128")).reason,
              HasSubstr("other partial results"));
}

}  // namespace
}  // namespace warpfit::program
