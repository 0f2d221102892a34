#include "core/portable.hpp"
#include "db/devices.hpp"
#include "tests/db/store_fixture.hpp"

namespace warpfit::testing {
namespace {

using FallbackTest = StoreFixture;

Lookup lookup_of(std::vector<Profile> profiles, const ProblemRecord& record = saxpy()) {
  return Lookup({.name = "saxpy", .measured = record, .profiles = std::move(profiles)});
}

// "exact 64". Stale profiles may answer.
std::string answer(const Lookup& lookup, const DeviceIdentity& device, const Size& size = {}) {
  const Answer found = lookup.find({.device = device, .size = size, .allow_stale = true});
  return std::string(to_string(found.match)) + " " + found.config.at("BLOCK").text() +
         (found.is_stale() ? " stale" : "");
}

TEST(Lookup, TakesTheNearestSizeInLogSpaceWithEqualWords) {
  const Lookup lookup = lookup_of({profile_of(context_of(a100(), size_of(1 << 10)), 64),
                                   profile_of(context_of(a100(), size_of(1 << 20)), 256),
                                   profile_of(context_of(a100(), size_of(1 << 16, "f64")), 128)});
  EXPECT_EQ(answer(lookup, a100(), {{"n", 1 << 10}}), "exact 64");
  EXPECT_EQ(answer(lookup, a100(), {{"n", 1048576.0}}), "exact 256");
  EXPECT_EQ(answer(lookup, a100(), {{"n", 1 << 16}}), "nearest_size 256");
  EXPECT_EQ(answer(lookup, a100(), {{"n", 0}}), "nearest_size 64");
  EXPECT_EQ(answer(lookup, a100(), size_of(1 << 10, "f64")), "nearest_size 128");
  EXPECT_EQ(answer(lookup, a100(), size_of(1 << 10, "f16")), "default 32");
  expect_error<InputError>([&] { answer(lookup, a100(), {{"precison", "f64"}}); }, "did you mean 'precision'");
  expect_error<InputError>([&] { answer(lookup, a100(), {{"n", "4k"}}); }, "is a number");
}

TEST_F(FallbackTest, SizesLeftOutAreTheCpusOwnDefaultsOnACpu) {
  Store store = open();
  tune(store, context_of(epyc(), size_of(256)), {{64, 1}});
  tune(store, context_of(a100()), {{128, 1}});
  store.put_problem(saxpy(), Origin::measured, {{"n", 256}});
  EXPECT_EQ(answer(store.lookup("saxpy"), epyc(), {{"precision", "f32"}}), "exact 64");
  EXPECT_EQ(answer(store.lookup("saxpy"), a100(), {{"precision", "f32"}}), "exact 128");
}

TEST(Lookup, AWordThatReadsAsANumberIsStillAWord) {
  const Lookup lookup = lookup_of({profile_of(context_of(a100(), size_of(4096, "16")), 64)});
  EXPECT_EQ(answer(lookup, a100(), NamedValues::parse("precision=16")), "exact 64");
  EXPECT_EQ(answer(lookup, a100(), NamedValues::parse("precision=17")), "default 32");
}

TEST(Lookup, ShapeCountsAndNotVolume) {
  const auto shape = [](int m, int n) { return Size{{"m", m}, {"n", n}}; };
  const Lookup lookup = lookup_of(
      {profile_of(context_of(a100(), shape(4096, 64)), 64), profile_of(context_of(a100(), shape(128, 8192)), 128)},
      {.name = "saxpy", .fingerprint = "v1", .default_size = shape(1, 1)});
  EXPECT_EQ(answer(lookup, a100(), shape(64, 4096)), "nearest_size 128");
}

TEST(Lookup, NeverBreaksAConstraintAtTheAskedSizeOrOnTheAskedDevice) {
  ProblemRecord record = saxpy();
  record.constraints.emplace_back("BLOCK <= 8 * device.units and BLOCK <= device.max_threads");
  std::vector profiles{profile_of(context_of(a100(), size_of(1024)), 256),
                       profile_of(context_of(a100(), size_of(64)), 64)};
  for (Profile& profile : profiles) profile.device_facts = {{"device.units", 108}, {"device.max_threads", 1024}};
  const Lookup lookup = lookup_of(profiles, record);

  EXPECT_EQ(answer(lookup, a100(), {{"n", 1024 + 256}}), "nearest_size 256");
  EXPECT_EQ(answer(lookup, a100(), {{"n", 1024 + 64}}), "nearest_size 64");
  EXPECT_EQ(answer(lookup, a100(), {{"n", 1024 + 32}}), "default 32");
  EXPECT_EQ(answer(lookup, {a100().name, "sm_80", 14}, {{"n", 1024}}), "same_architecture 64");
  EXPECT_NE(lookup.find({.device = a100(), .size = {{"n", 1088}}}).explanation().find("n % BLOCK"), std::string::npos);
}

TEST(Lookup, KnowsHardwareUnderAnotherNameButNotASliceOrAnotherModel) {
  const Lookup lookup = lookup_of({profile_of(context_of(h100()), 64), profile_of(context_of(mi250()), 128)});
  EXPECT_EQ(answer(lookup, {"h100_80gb_hbm3"}), "exact 64");
  EXPECT_EQ(answer(lookup, {"H100 SXM5", "sm_90a", 132}), "exact 64");
  EXPECT_EQ(answer(lookup, {"AMD Radeon Graphics", "gfx90a:sramecc+:xnack-", 110}), "exact 128");
  EXPECT_EQ(answer(lookup, {h100().name, "sm_90", 16}), "same_architecture 64");
  EXPECT_EQ(answer(lookup, {h100().name, "", 16}), "same_architecture 64");
  EXPECT_EQ(answer(lookup, {"NVIDIA H200", "sm_90", 132}), "same_architecture 64");
  EXPECT_EQ(answer(lookup, {"", "sm_90"}), "same_architecture 64");
  EXPECT_EQ(answer(lookup, a100()), "default 32");
}

TEST(Lookup, ANameAloneIsTheWholeCard) {
  const DeviceIdentity slice{h100().name, "sm_90", 16, "cuda"};
  const Lookup lookup = lookup_of({profile_of(context_of(slice), 64), profile_of(context_of(h100()), 128)});
  EXPECT_EQ(answer(lookup, {h100().name}), "exact 128");
  EXPECT_EQ(answer(lookup, slice), "exact 64");
}

TEST(Lookup, FlagsAnotherDriverOrCompilerAndPassesOverOtherSource) {
  const std::vector profiles{profile_of(context_of(a100()), 64)};
  const Lookup lookup = lookup_of(profiles);
  EXPECT_FALSE(
      lookup.find({.device = a100(), .driver = "550.54", .compiler = "nvrtc 13.0", .fingerprint = "v1"}).is_stale());
  EXPECT_TRUE(lookup.find({.device = a100(), .driver = "560"}).is_stale());
  EXPECT_TRUE(lookup.find({.device = a100(), .compiler = "nvrtc 13.1"}).is_stale());
  EXPECT_EQ(lookup.find({.device = a100(), .driver = "560"}).match, MatchKind::exact);
  EXPECT_EQ(lookup.find({.device = a100(), .fingerprint = "v2"}).match, MatchKind::defaults);

  ProblemRecord edited = saxpy("v2");
  edited.defaults.set("UNROLL", 2);
  EXPECT_EQ(answer(lookup_of(profiles, edited), a100()), "exact 64 stale");
  EXPECT_EQ(lookup_of(profiles, edited).find({.device = a100()}).config.at("UNROLL"), 2);
}

TEST(Devices, AreSelectedByLabelNameOrArchitecture) {
  const std::vector stored{a100(), h100(), mi250(), epyc()};
  using Devices = std::vector<DeviceIdentity>;
  EXPECT_EQ(select_devices("", stored), stored);
  EXPECT_EQ(select_devices("All", stored), stored);
  EXPECT_EQ(select_devices("CPU", stored), Devices{epyc()});
  EXPECT_EQ(select_devices("CUDA:0", stored), (Devices{a100(), h100()}));
  EXPECT_EQ(select_devices("nvidia h100 80gb hbm3", stored), Devices{h100()});
  EXPECT_EQ(select_devices("a100", stored), Devices{a100()});
  EXPECT_EQ(select_devices("gfx90a", stored), Devices{mi250()});
  EXPECT_EQ(select_devices("sm_70", stored), Devices{{.arch = "sm_70"}});
  EXPECT_TRUE(select_devices("cpu", {a100()}).at(0).is_cpu);
  expect_error<InputError>([&] { select_devices("AMD Instinkt MI250X", stored); },
                           "did you mean 'AMD Instinct MI250X'");
  expect_error<InputError>([&] { select_devices("A10", stored); }, "unknown device");
}

Configuration block_of(PortableRanking::Id id) { return block(static_cast<int>(id)); }

TEST(PortableRanking, UntriedIsNeitherFailedNorGood) {
  PortableRanking ranking(2);
  ranking.add(0, 1, 1);
  ranking.add(0, 2, 2);
  ranking.add(1, 2, 40);
  ranking.add(1, 3, 10);
  ranking.exclude(3);

  const std::vector<PortableChoice> best = ranking.best(5, block_of);
  ASSERT_EQ(best.size(), 2);
  EXPECT_EQ(best[0].config, block(2));
  EXPECT_DOUBLE_EQ(best[0].score, 2.0 / (2 + 4));
  EXPECT_DOUBLE_EQ(best[0].worst_slowdown, 4);
  EXPECT_EQ(best[1].efficiency, (std::vector<std::optional<double>>{1, std::nullopt}));
}

TEST(PortableRanking, ScoresAMaximisedMetric) {
  PortableRanking ranking(1);
  ranking.add(0, 1, -50);
  ranking.add(0, 2, -200);
  EXPECT_DOUBLE_EQ(ranking.best(2, block_of).at(1).score, 0.25);
}

TEST(PortableRanking, TiesFallByTheConfigurationsAndNotTheirNumbers) {
  PortableRanking ranking(1);
  for (int id = 1; id < 9; ++id) ranking.add(0, id, 1);
  EXPECT_EQ(ranking.best(1, block_of).at(0).config, block(1));
  EXPECT_EQ(ranking.best(1, [](PortableRanking::Id id) { return block_of(9 - id); }).at(0).config, block(1));
}

TEST_F(FallbackTest, IsOneMeasuredConfigurationThatFailedNowhere) {
  Store store = open();
  tune_three_gpus(store);
  const Lookup lookup = store.lookup("saxpy");
  const Answer found = lookup.find({.device = {"Unheard of", "sm_120", 170}});
  ASSERT_EQ(found.match, MatchKind::portable);
  EXPECT_EQ(found.config, block(128));
  EXPECT_DOUBLE_EQ(found.fallback->worst_slowdown, 1.25);
  EXPECT_DOUBLE_EQ(found.fallback->score, 3 / (1.25 + 1.1 + 1.2));
  EXPECT_EQ(answer(lookup, {}, {{"n", 64}}), "portable 64");
  EXPECT_EQ(answer(lookup, {}, size_of(4096, "f64")), "default 32");

  // With no profile after it, as in a run that is killed.
  store.put_trial(context_of({"Another", "sm_70", 80, "cuda"}), trial_of(128, 0));
  EXPECT_EQ(answer(store.lookup("saxpy"), {}), "portable 256");
}

TEST_F(FallbackTest, HasTheDefaultOfAParameterThatWasAddedSince) {
  Store store = open();
  tune_three_gpus(store);
  ProblemRecord grown = saxpy();
  grown.defaults.set("UNROLL", 2);
  store.put_problem(grown);
  EXPECT_EQ(store.lookup("saxpy").find({.allow_stale = true}).config, block(128).with({{"UNROLL", 2}}));
}

TEST_F(FallbackTest, ACpuNeverAnswersForAGpuNorAGpuForACpu) {
  Store store = open();
  tune(store, context_of(epyc()), {{32, 2}, {2048, 1}, {128, 0}});
  EXPECT_EQ(answer(store.lookup("saxpy"), {}), "default 32");
  EXPECT_EQ(answer(store.lookup("saxpy"), {epyc().name, "sm_90", 64}), "default 32");
  EXPECT_EQ(answer(store.lookup("saxpy"), {epyc().name}), "exact 2048");

  tune_three_gpus(store);
  EXPECT_EQ(answer(store.lookup("saxpy"), {}), "portable 128");
  EXPECT_EQ(answer(store.lookup("saxpy"), {.name = "pthread", .is_cpu = true}), "portable 2048");
}

TEST_F(FallbackTest, WarmTimesAreNeverRankedAgainstColdOnes) {
  Store store = open();
  tune(store, context_of(a100()), {{64, 10}, {128, 20}});
  Context warm = context_of(a100());
  warm.timing = "warm";
  tune(store, warm, {{128, 1}, {256, 0.5}});

  const Lookup lookup = store.lookup("saxpy");
  EXPECT_EQ(answer(lookup, a100()), "exact 64");
  EXPECT_EQ(answer(lookup, {}), "portable 64");
  EXPECT_DOUBLE_EQ(lookup.find({}).fallback->score, 1);
  EXPECT_EQ(store.current_contexts("saxpy"), std::vector{context_of(a100())});
}

TEST_F(FallbackTest, ComesFromOldSourceOnlyUntilThereIsNew) {
  Store store = open();
  tune_three_gpus(store);
  store.put_problem(saxpy("v2"));
  EXPECT_EQ(answer(store.lookup("saxpy"), {}), "portable 128 stale");

  Context context = context_of(a100());
  context.fingerprint = "v2";
  tune(store, context, {{128, 2}, {512, 1}});
  EXPECT_EQ(answer(store.lookup("saxpy"), {}), "portable 512");
}

}  // namespace
}  // namespace warpfit::testing
