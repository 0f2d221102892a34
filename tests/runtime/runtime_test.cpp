#include <atomic>
#include <random>
#include <thread>
#include <warpfit/runtime.hpp>

#include "core/host.hpp"
#include "system/process.hpp"
#include "tests/db/store_fixture.hpp"
#include "tests/support/paths.hpp"

namespace warpfit::testing {
namespace {

class RuntimeTest : public StoreFixture {
 public:
  RuntimeTest() {
    Store store = open();
    tune_three_gpus(store);
    tune(store, context_of({processor_name(), "cpu", 2, "cpu", true}), {{2048, 1}});
  }
};

// "exact 64"
std::string answer(const std::optional<Tuned>& tuned) {
  if (!tuned) return "none";
  return std::string(to_string(tuned->match())) + " " + tuned->get<std::string>("BLOCK") +
         (tuned->stale() ? " stale" : "");
}

TEST_F(RuntimeTest, SaysHowWellEachAnswerMatchesWithTheFileGone) {
  const Profiles profiles{path};
  EXPECT_EQ(profiles.error(), "");
  EXPECT_EQ(file_count(), 1);
  std::filesystem::remove(path);

  for (int repeat = 0; repeat < 2; ++repeat) {
    EXPECT_EQ(answer(profiles.find("saxpy", a100().name, {{"n", 4096}})), "exact 64");
    EXPECT_EQ(answer(profiles.find("saxpy", Device{"A100 PG509", "sm_80", 108})), "exact 64");
    EXPECT_EQ(answer(profiles.find("saxpy", Device{a100().name, "sm_80", 14})), "same_architecture 64");
    EXPECT_EQ(answer(profiles.find("saxpy", h100().name, {{"n", 512.0}})), "nearest_size 256");
    EXPECT_EQ(answer(profiles.find("saxpy", "Some other GPU", {})), "portable 128");
    EXPECT_EQ(answer(profiles.find("saxpy", "cpu")), "exact 2048");
    EXPECT_EQ(answer(profiles.find("saxpy", a100().name, {{"n", 33}})), "none");
    EXPECT_EQ(answer(profiles.find("saxpy", a100().name, std::vector<NamedSize>{{"precision", "f64"}})), "none");
  }
}

TEST_F(RuntimeTest, KnowsWhereAConfigurationFailedAlsoFromItsBytes) {
  const std::string file = folder / "failures.db";
  Store store = open(file);
  tune(store, context_of(a100()), {{64, 1}, {128, 2}});
  store.put_trial(context_of(a100(), size_of(1024)), {block(64), Outcome::failure(Status::timeout, "")});
  const Profiles from_file(file);
  for (const Profiles& profiles : {from_file, Profiles::from_memory(from_file.bytes())}) {
    const auto block_at = [&](int n) { return profiles.find("saxpy", "A100", {{"n", n}}).value().get<int>("BLOCK"); };
    EXPECT_EQ(block_at(2048), 64);
    EXPECT_EQ(block_at(1024), 128);
    EXPECT_TRUE(profiles.find("saxpy", "sm_80").value().verified());
  }
}

TEST_F(RuntimeTest, FlagsAnotherDriver) {
  const Profiles profiles{path};
  Device device = a100().name;
  device.driver = "CUDA 12.4";
  EXPECT_EQ(answer(profiles.find("saxpy", device)), "exact 64");
  device.driver = "560";
  EXPECT_EQ(answer(profiles.find("saxpy", device)), "exact 64 stale");
}

TEST_F(RuntimeTest, GivesAProfileOfOtherSourceOnlyWhereThatIsAllowed) {
  EXPECT_EQ(answer(Profiles{path}.find("saxpy", a100().name, {}, {.fingerprint = "v2"})), "none");
  open().put_problem(saxpy("v2"));
  Profiles profiles{path};
  EXPECT_EQ(answer(profiles.find("saxpy", a100().name)), "none");
  EXPECT_NE(profiles.explain("saxpy", a100().name).find("(stale)"), std::string::npos);
  profiles.allow_stale();
  EXPECT_EQ(answer(profiles.find("saxpy", a100().name)), "exact 64 stale");
}

TEST_F(RuntimeTest, ReadsTheStoresOfEarlierReleases) {
  for (const char* script : {"format_1_first_release.sql", "format_1_second_release.sql"}) {
    const std::string file = folder / script;
    db::Database(db::file_uri(file, db::Access::create, db::Locks::used), file)
        .execute(read_file(source_path(std::string("tests/db/") + script)).c_str());
    const std::string before = read_file(file);
    const Profiles from_file(file);
    EXPECT_EQ(from_file.error(), "");
    for (const Profiles& profiles :
         {from_file, Profiles::from_memory(before), Profiles::from_memory(from_file.bytes())}) {
      EXPECT_EQ(profiles.find("scale", "cpu").value().match(), Match::exact) << script;
    }
    EXPECT_TRUE(read_file(file) == before);
  }
}

TEST_F(RuntimeTest, AMisspeltNameFindsNothingAndIsExplained) {
  const Profiles profiles{path};
  EXPECT_FALSE(profiles.find("saxpi", a100().name));
  EXPECT_FALSE(profiles.find("saxpy", a100().name, {{"N", 4096}}));
  EXPECT_NE(profiles.explain("saxpi", a100().name).find("did you mean 'saxpy'"), std::string::npos);
  EXPECT_NE(profiles.explain("saxpy", a100().name, {{"N", 4096}}).find("did you mean 'n'"), std::string::npos);
}

TEST_F(RuntimeTest, GivesAValueOnlyAsATypeThatHoldsIt) {
  Profile profile = profile_of(context_of(a100()), 512);
  profile.best.config = profile.best.config.with({{"T", "float4"}, {"CUT", 0.5}, {"SHIFT", -1}, {"PAD", 0}});
  ProblemRecord record = saxpy();
  record.defaults = profile.best.config;
  open().put_problem(record);
  open().put_profile(profile);
  const Tuned tuned = Profiles{path}.find("saxpy", a100().name).value();

  EXPECT_EQ(tuned.parameters(), (std::vector<std::string>{"BLOCK", "AHEAD", "T", "CUT", "SHIFT", "PAD"}));
  EXPECT_TRUE(tuned.get<bool>("AHEAD"));
  EXPECT_EQ(tuned.get<std::string>("T"), "float4");
  EXPECT_EQ(tuned.get<double>("CUT"), 0.5);
  EXPECT_EQ(tuned.get<float>("PAD"), 0);
  EXPECT_EQ(tuned.get("PAD", 9), 0);
  EXPECT_EQ(tuned.get("MISSING", 9), 9);
  EXPECT_THROW(tuned.get<int>("MISSING"), std::out_of_range);
  EXPECT_THROW(tuned.get<int>("CUT"), std::out_of_range);
  EXPECT_THROW(tuned.get<double>("T"), std::out_of_range);
  EXPECT_THROW(tuned.get<std::uint8_t>("BLOCK"), std::out_of_range);
  EXPECT_THROW(tuned.get<std::size_t>("SHIFT"), std::out_of_range);
}

TEST_F(RuntimeTest, ABadStoreIsAnEmptyOneWithAReason) {
  const std::string sound = read_file(path);
  write_file_atomically(folder / "empty.db", "");
  write_file_atomically(folder / "text.db", std::string(5000, 'x'));
  write_file_atomically(folder / "cut.db", sound.substr(0, sound.size() / 2));
  sql(path, "PRAGMA user_version = 99");
  for (const auto& [name, cause] : {std::pair("missing.db", "no such store"),
                                    {"empty.db", "empty"},
                                    {"text.db", "not a warpfit store"},
                                    {"cut.db", "damaged"},
                                    {"warpfit.db", "newer"},
                                    {"", "folder"}}) {
    const Profiles profiles{folder / name};
    EXPECT_NE(profiles.error().find(cause), std::string::npos) << profiles.error();
    EXPECT_FALSE(profiles.find("saxpy", a100().name));
  }
  EXPECT_EQ(file_count(), 4);
  EXPECT_NE(Profiles::from_memory(std::vector<char>()).error(), "");
}

TEST_F(RuntimeTest, SurvivesRandomDamage) {
  const std::string sound = snapshot({open().lookup("saxpy").stored()});
  EXPECT_EQ(answer(Profiles::from_memory(sound).find("saxpy", mi250().name)), "exact 1024");
  std::mt19937 random(3);
  int refused = 0;
  for (int round = 0; round < 200; ++round) {
    std::string bytes = sound;
    for (int harm = 0; harm < 8; ++harm) bytes[random() % bytes.size()] = static_cast<char>(random());
    if (!Profiles::from_memory(bytes).find("saxpy", mi250().name)) ++refused;
  }
  EXPECT_GT(refused, 0);
}

TEST_F(RuntimeTest, AnswersManyThreadsAtOnce) {
  const Profiles profiles{path};
  std::atomic<int> wrong = 0;
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int n = 256; n < 256 * 500; n += 256) {
          const std::optional<Tuned> tuned = profiles.find("saxpy", mi250().name, {{"n", n}});
          if (!tuned || tuned->get<int>("BLOCK") != (n % 1024 == 0 ? 1024 : 128)) ++wrong;
        }
      });
    }
  }
  EXPECT_EQ(wrong, 0);
}

class ConsumerTest : public RuntimeTest, public ::testing::WithParamInterface<const char*> {
 public:
  std::string program = build_path(std::string("tests/runtime/runtime_consumer_") + GetParam());

  std::string output(const std::string& store, const std::string& device, const ProcessOptions& options = {}) const {
    const ProcessResult result = run_process({program, store, device}, options);
    EXPECT_TRUE(result.ok()) << result.err;
    return result.out;
  }
};

TEST_P(ConsumerTest, GetsTheSameAnswers) {
  if (!std::filesystem::exists(program)) GTEST_SKIP() << "no compiler for this language";
  EXPECT_EQ(output(path, h100().name), "256 true match=1 stale=0\n");
  EXPECT_EQ(output(path, "Another GPU"), "128 true match=3 stale=0\n");
  EXPECT_EQ(output(folder / "missing.db", h100().name), "no store\n7 none match=4 stale=0\n");
  const ProcessOptions no_gpu{.environment = {{"CUDA_VISIBLE_DEVICES", "-1"}, {"HIP_VISIBLE_DEVICES", "-1"}}};
  EXPECT_EQ(output(path, "", no_gpu), "2048 true match=1 stale=0\n");
  open().put_problem(saxpy("v2"));
  EXPECT_EQ(output(path, h100().name), "7 none match=4 stale=0\n");
}

INSTANTIATE_TEST_SUITE_P(Languages, ConsumerTest, ::testing::Values("c", "cpp", "fortran"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace warpfit::testing
