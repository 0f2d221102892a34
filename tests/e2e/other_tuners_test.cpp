// `import`, T1 problems, and the exports for other tuners.
#include <gmock/gmock.h>

#include <filesystem>

#include "core/text.hpp"
#include "tests/e2e/caches.hpp"
#include "tests/support/paths.hpp"

namespace warpfit::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using Json = nlohmann::json;

class OtherTuners : public ::testing::Test, public Sandbox {
 protected:
  std::string output_of(const std::vector<std::string>& arguments) const {
    const ProcessResult result = warpfit(arguments);
    EXPECT_EQ(result.exit_code, 0) << join(arguments, " ") << "\n" << result.err;
    return result.out;
  }
  Json json_from(std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(), {"--format", "json"});
    return Json::parse(output_of(arguments));
  }
  std::string refusal_of(const std::vector<std::string>& arguments) const {
    const ProcessResult result = warpfit(arguments);
    EXPECT_EQ(result.exit_code, 2) << result.err;
    return result.err;
  }
  // The columns that every format has a place for.
  Json essentials_of(const std::vector<std::string>& query) const {
    Json rows = Json::array();
    for (Json row : json_from(query)) {
      rows.push_back({row["problem"], row["device"], row["size"], row["config"], row["status"], row["time_ms"]});
    }
    return rows;
  }
  // By configuration.
  std::map<std::string, std::string> statuses_of_tuning(const std::string& file) const {
    std::map<std::string, std::string> statuses;
    const Json tuned = json_from({"tune", file, "--device", "cpu", "--strategy", "exhaustive"});
    for (const Json& trial : tuned.at(0).at("trials")) statuses[trial["config"].dump()] = trial["status"];
    return statuses;
  }

  const std::string python_ = source_path(".venv/bin/python");
  std::string peer(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {python_, source_path("tests/e2e/kernel_tuner_peer.py")});
    const ProcessResult result = run(arguments);
    EXPECT_EQ(result.exit_code, 0) << result.err;
    return result.out;
  }
};

TEST_F(OtherTuners, AnImportGivesEachDeviceAProfileWithTheFilesTime) {
  ASSERT_EQ(import_three_devices(*this).exit_code, 0);
  const Json profile = json_from({"query", "blur", "--device", "Card C"}).at(0);
  EXPECT_EQ(profile["config"], Json::parse(R"({"block": 128, "tile": 1})"));
  EXPECT_EQ(profile["time_ms"], 1);
  EXPECT_EQ(profile["origin"], "imported");
  EXPECT_EQ(profile["stale"], false);
  EXPECT_EQ(json_from({"query", "blur", "--trials"}).size(), 18);
}

TEST_F(OtherTuners, ImportingAgainOrFailingToImportLeavesTheStoresBytesAlone) {
  write("new.json", made_up_cache("Card D", 0).dump());
  write("bad.json", R"({"results": [{"configuration": {}} 2]})");
  EXPECT_THAT(refusal_of({"import", "new.json", "bad.json"}), HasSubstr("bad.json:1:"));
  EXPECT_FALSE(std::filesystem::exists(path("warpfit.db")));
  import_three_devices(*this);
  const std::string before = read("warpfit.db");
  EXPECT_THAT(import_three_devices(*this).err, HasSubstr("already holds"));
  refusal_of({"import", "new.json", "bad.json"});
  EXPECT_TRUE(read("warpfit.db") == before);
}

TEST_F(OtherTuners, ALaterPartOfARecordingDoesNotDisplaceAFasterProfile) {
  auto rest = made_up_cache("Card A", 0);
  output_of({"import", write("whole.json", rest.dump())});
  rest["cache"].erase("32,1");
  output_of({"import", write("rest.json", rest.dump())});
  EXPECT_EQ(json_from({"query", "blur"}).at(0)["time_ms"], 1);
}

TEST_F(OtherTuners, ATornCacheImportsWithACountOfWhatWasDropped) {
  const std::string text = made_up_cache("=cmd|' /C calc'!A0", 0).dump();
  const ProcessResult result =
      warpfit({"import", write("torn.json", text.substr(0, text.size() - 20)), "--format", "csv"});
  EXPECT_THAT(result.err, HasSubstr("dropped 1 entry"));
  EXPECT_THAT(result.out, HasSubstr("blur,'=cmd|' /C calc'!A0,\"size_x=640,size_y=480\",5,0,1,1\n"));
}

TEST_F(OtherTuners, ResultsSurviveTheWayOutAndBack) {
  import_three_devices(*this);
  for (const std::string format : {"t4", "kernel-tuner-cache"}) {
    EXPECT_THAT(refusal_of({"export", "blur", "--as", format}), HasSubstr("--device 'Card B'"));
    output_of({"export", "blur", "--as", format, "--device", "Card B", "-o", format});
    output_of({"import", format, "--db", format + ".db"});
    EXPECT_EQ(essentials_of({"query", "--trials", "--db", format + ".db"}),
              essentials_of({"query", "--trials", "--device", "Card B"}));
  }
  output_of({"export", "blur", "--as", "wisdom", "-o", "blur.wisdom"});
  EXPECT_THAT(read("blur.wisdom"), HasSubstr(R"("tunable_parameters":["block","tile"],"key":"blur"})"
                                             "\n"
                                             R"({"config":[32,1],"problem_size":[640,480],"time":1.0,)"));
  output_of({"import", "blur.wisdom", "--db", "wisdom.db"});
  EXPECT_EQ(essentials_of({"query", "--db", "wisdom.db"}), essentials_of({"query"}));
}

TEST_F(OtherTuners, KernelTunerReplaysOurCacheAndOurT4FitsTheSchema) {
  if (!std::filesystem::exists(python_)) GTEST_SKIP() << "needs .venv: run scripts/make-venv";
  output_of({"import", write("a.json", made_up_cache("Card \u00c4", 1).dump())});
  output_of({"export", "--as", "kernel-tuner-cache", "-o", "cache.json"});
  output_of({"export", "--as", "t4", "-o", "t4.json"});
  EXPECT_THAT(
      split(std::string(trim(peer({"replay", "cache.json"}))), '\n'),
      ::testing::UnorderedElementsAre("32 1 2.0", "32 2 4.0", "64 1 1.0", "64 2 2.0", "128 1 2.0", "128 2 failed"));
  peer({"t4", "t4.json"});
}

// The kernel compiles, and is right, only if every one of the conventions is kept.
TEST_F(OtherTuners, AKernelWrittenForKernelTunerRunsUnedited) {
  copy_problem("t1");
  const auto statuses = statuses_of_tuning("smooth.json");
  EXPECT_EQ(statuses.size(), 6);
  for (const auto& [config, status] : statuses) EXPECT_EQ(status, "ok") << config;
  EXPECT_EQ(json_from({"query", "smooth.json"}).at(0)["size"], Json::parse(R"({"size_x": 1000, "size_y": 3})"));
}

TEST_F(OtherTuners, AKttProblemIsCheckedAgainstItsReferenceEvenWhereThatIsNegative) {
  copy_problem("t1");
  const std::map<std::string, std::string> expected = {{R"({"FAULT":0,"GROUP":16})", "ok"},
                                                       {R"({"FAULT":0,"GROUP":48})", "wrong_result"},
                                                       {R"({"FAULT":1,"GROUP":16})", "wrong_result"},
                                                       {R"({"FAULT":2,"GROUP":16})", "wrong_result"}};
  EXPECT_EQ(statuses_of_tuning("negate.json"), expected);
}

TEST_F(OtherTuners, AT1FilesBudgetHoldsUnlessOneIsGiven) {
  copy_problem("t1");
  write("negate.json",
        R"({"Budget": [{"Type": "ConfigurationCount", "BudgetValue": 1}],)" + read("negate.json").substr(1));
  EXPECT_EQ(statuses_of_tuning("negate.json").size(), 1);
  EXPECT_EQ(json_from({"tune", "negate.json", "--device", "cpu", "--budget", "2"}).at(0)["trials"].size(), 2);
}

TEST_F(OtherTuners, AReplayNeverReusesTheTimesOfAnotherFileWithTheSameNames) {
  for (const int favourite : {0, 2}) {
    write("cache.json", made_up_cache("Card A", favourite).dump());
    const Json tuned = json_from({"tune", "--replay", "cache.json", "--strategy", "exhaustive"});
    EXPECT_EQ(tuned.at(0)["best"]["config"]["block"], 32 << favourite);
    EXPECT_EQ(json_from({"query"}).at(0)["config"]["block"], 32 << favourite);
  }
}

TEST_F(OtherTuners, AT1FileWithoutItsKernelHasASpaceButIsNotRun) {
  copy_problem("t1");
  std::filesystem::remove(path("smooth.cu"));
  EXPECT_EQ(json_from({"space", "smooth.json"})["valid"], 6);
  EXPECT_THAT(refusal_of({"tune", "smooth.json", "--device", "cpu"}),
              AllOf(HasSubstr("smooth.json:"), HasSubstr("'smooth.cu'")));
}

TEST_F(OtherTuners, AProblemExportedAsT1KeepsItsSpaceAndStillRuns) {
  copy_problem("scale");
  copy_problem("t1");
  std::filesystem::create_directory(path("out"));
  for (const std::string problem : {"scale.toml", "smooth.json"}) {
    const std::string exported = "out/" + problem + ".json";
    output_of({"tune", problem, "--device", "cpu", "--budget", "1"});
    output_of({"export", problem, "--as", "t1", "-o", exported});
    EXPECT_THAT(read(exported), AllOf(Not(HasSubstr("ceil_div")), Not(HasSubstr("device."))));
    EXPECT_EQ(json_from({"space", exported})["valid"], json_from({"space", problem})["valid"]);
    output_of({"tune", exported, "--device", "cpu", "--budget", "1", "--db", "other.db"});
  }
  if (!std::filesystem::exists(python_)) GTEST_SKIP() << "the schema is in .venv: run scripts/make-venv";
  peer({"t1", "out/scale.toml.json", "out/smooth.json.json"});
}

}  // namespace
}  // namespace warpfit::testing
