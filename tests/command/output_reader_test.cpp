#include "command/output_reader.hpp"

#include <gtest/gtest.h>

#include <optional>

namespace warpfit::testing {
namespace {

std::optional<double> time_in(const std::string& output, const std::string& regex = "took ([0-9.]+)") {
  const Outcome outcome = OutputReader({.time = OutputPattern{"time", regex}, .unit_ms = 1}).read({.out = output});
  return outcome.ok() ? std::optional(outcome.time_ms) : std::nullopt;
}

TEST(ProgramOutput, TakesTheLastMatchInItsUnit) {
  const OutputReader reader({.time = OutputPattern{"time", "^Step: ([0-9.e-]+)$"}, .metrics = {{"watts", "(\\d+) W"}}});
  const Outcome outcome = reader.read({.out = "Step: 9\r\nStep: 2.5e-1\r\n300 W\n" + std::string(20'000, 'x')});
  EXPECT_EQ(outcome.time_ms, 250);
  EXPECT_EQ(outcome.metrics.at("watts"), Value(300));
  EXPECT_EQ(reader.read({.out = "300 W"}).status, Status::wrong_result);
  EXPECT_EQ(reader.read({.out = "Step: 0\n300 W"}).status, Status::wrong_result);
}

TEST(ProgramOutput, ANumberIsReadWhole) {
  EXPECT_EQ(time_in("took 1.2e+06 us"), 1.2e6);
  EXPECT_EQ(time_in("took 0.25D+03"), 250);
  EXPECT_EQ(time_in("took 12.75 s", "took ([0-9]+)"), 12.75);
  EXPECT_EQ(time_in("took 1.5E-3 s", "([0-9.]+) s"), 1.5e-3);
  EXPECT_EQ(time_in("took 123.5 s", "took.*([0-9.]+) s"), 123.5);
  EXPECT_EQ(time_in("took 12."), 12);
  EXPECT_EQ(time_in("took .5, then left"), 0.5);
  EXPECT_EQ(time_in("[run] (a) 3days", R"(\[run[\](]+ (?:\(a\)) (\d+))"), 3);
}

TEST(ProgramOutput, OrElseTheTrialFails) {
  for (const char* output : {"took 1,234.5", "took 2:07", "took 1.2.3", "took 1e999", "took -4"})
    EXPECT_EQ(time_in(output), std::nullopt) << output;
  EXPECT_EQ(time_in("took 1,234 s", "([0-9.]+) s"), std::nullopt);
  EXPECT_EQ(time_in("7,12.5,3", "^7,([0-9.]+),"), 12.5) << "the pattern says that the commas part columns";
}

TEST(ProgramOutput, TheLastReportCountsEvenIfItIsNoNumber) {
  for (const std::string last : {"*****", "nan", "-NaN", "Infinity"})
    EXPECT_EQ(time_in("took 1\ntook " + last + "\n"), std::nullopt) << last;
  EXPECT_EQ(time_in("took 1\ntook ages\n", "took (\\S+)"), std::nullopt);
  EXPECT_EQ(time_in("took 1 s\ntook 2e+03 s\n", "took ([0-9.]+) s"), 2000);
  EXPECT_EQ(time_in("took 1\ntook information from a file\n"), 1);
}

TEST(ProgramOutput, TheLastReportMayShareItsLine) {
  EXPECT_EQ(time_in("took 1\rtook 2\rtook 3\n"), 3);
  EXPECT_EQ(time_in("took 1; took 2"), 2);
  for (const std::size_t dots : {3583U, 4090U, 9000U}) {
    EXPECT_EQ(time_in("took 1" + std::string(dots, '.') + " took 2345 " + std::string(dots, '.')), 2345) << dots;
  }
}

}  // namespace
}  // namespace warpfit::testing
