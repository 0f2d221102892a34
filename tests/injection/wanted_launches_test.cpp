#include "capture/wanted_launches.hpp"

#include <gtest/gtest.h>

namespace warpfit::capture {
namespace {

ShapeUse shape_use(const char* name, double time_ms, std::uint64_t launches, bool is_first = false) {
  return {.shape = name,
          .buffer_bytes = 100,
          .is_first = is_first,
          .launches = launches,
          .most_in_one_process = launches,
          .time_ms = time_ms};
}

std::string chosen_launches(std::uint64_t most_bytes) {
  const KernelUse flux = {.name = "flux",
                          .time_ms = 100,
                          .shapes = {shape_use("heavy", 70, 100), shape_use("common", 28, 1), shape_use("rare", 1, 1),
                                     shape_use("start", 1, 1, true)}};
  const KernelUse sum = {.name = "sum", .time_ms = 10, .shapes = {shape_use("only", 10, 1, true)}};
  std::string text;
  for (const WantedLaunch& launch : choose_launches({flux, sum}, most_bytes).launches) {
    text += launch.shape + "+" + std::to_string(launch.skip) + " ";
  }
  return text;
}

TEST(WantedLaunches, AreTheFirstALateOneAndEachCommonShape) {
  EXPECT_EQ(chosen_launches(10000), "heavy+0 heavy+75 start+0 common+0 only+0 ");
}

TEST(WantedLaunches, EveryKernelGetsOneBeforeAnyGetsASecond) {
  EXPECT_EQ(chosen_launches(600), "heavy+0 heavy+75 only+0 ");
  EXPECT_EQ(chosen_launches(400), "heavy+0 only+0 ");
  EXPECT_EQ(chosen_launches(199), "");
}

}  // namespace
}  // namespace warpfit::capture
