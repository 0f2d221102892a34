#include "program/kernel_choice.hpp"

#include <gmock/gmock.h>

#include "core/error.hpp"

namespace warpfit::program {
namespace {

using testing::ElementsAre;

std::vector<capture::KernelUse> four_kernels() {
  return {{.name = "sim::flux<float>", .time_ms = 60},
          {.name = "sim::flux<double>", .time_ms = 25},
          {.name = "update", .time_ms = 10},
          {.name = "halo", .time_ms = 5}};
}

TEST(KernelChoice, TakesTheFewestThatMakeUpNineTenths) {
  EXPECT_THAT(choose_kernels(four_kernels(), {}), ElementsAre(0, 1, 2));
}

TEST(KernelChoice, TakesTenAtMost) {
  const std::vector<capture::KernelUse> many(40, {.name = "step", .time_ms = 1});
  EXPECT_EQ(choose_kernels(many, {}).size(), 10);
  EXPECT_EQ(choose_kernels(many, {.top = 25}).size(), 25);
  EXPECT_EQ(choose_kernels(many, {.top = 99}).size(), 40);
}

TEST(KernelChoice, ANameTakesEveryInstanceOfATemplate) {
  EXPECT_THAT(choose_kernels(four_kernels(), {.names = {"halo", "flux"}}), ElementsAre(0, 1, 3));
  EXPECT_THAT(choose_kernels(four_kernels(), {.names = {"flux<double>"}}), ElementsAre(1));
}

TEST(KernelChoice, AMisspeltNameGetsTheNearest) {
  EXPECT_THAT([] { choose_kernels(four_kernels(), {.names = {"updat"}}); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("'update'")));
}

}  // namespace
}  // namespace warpfit::program
