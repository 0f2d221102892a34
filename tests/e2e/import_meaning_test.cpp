// Other tuners' results keep their meaning on the way in and out.
#include <gmock/gmock.h>

#include "tests/support/sandbox.hpp"

namespace warpfit::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

std::string one_parameter_cache(const std::string& objective, const std::string& entries) {
  return R"({"device_name": "GPU A", "kernel_name": "wave", "problem_size": 256, "tune_params_keys": ["p"], "objective": ")" +
         objective + R"(", "cache": {)" + entries + "}}";
}

TEST(ImportedMeaning, WisdomAnswersForItsArchitecture) {
  const Sandbox box;
  box.write("w", R"({"version": "1.0", "objective": "time", "tunable_parameters": ["BX"], "key": "flux"}
{"config": [32], "problem_size": [64], "time": 2.0, "environment": {"device_name": "Old", "compute_capability": 70}}
{"config": [32], "problem_size": [128], "time": 4.0, "environment": {"device_name": "Old", "compute_capability": 70}}
{"config": [256], "problem_size": [64], "time": 1.0, "environment": {"device_name": "New", "compute_capability": "9.0"}})");
  ASSERT_EQ(box.warpfit({"import", "w"}).exit_code, 0);
  EXPECT_THAT(box.warpfit({"query", "flux", "--device", "sm_90", "--size", "size_x=64", "--format", "json"}).out,
              AllOf(HasSubstr("\"BX\": 256"), Not(HasSubstr("portable"))));
  EXPECT_THAT(box.warpfit({"export", "flux", "--as", "wisdom"}).out, HasSubstr("\"compute_capability\":90"));
}

TEST(ImportedMeaning, TheOldFailureMarkIsAFailure) {
  const Sandbox box;
  box.write("c", one_parameter_cache("time", R"("1": {"p": 1, "time": 2}, "2": {"p": 2, "time": 1e+20})"));
  EXPECT_THAT(box.warpfit({"import", "c", "--format", "json"}).out,
              AllOf(HasSubstr("\"failed\": 1"), HasSubstr("\"dropped\": 0")));
}

TEST(ImportedMeaning, AFilesObjectiveGetsAProfile) {
  const Sandbox box;
  const std::string entries =
      R"("900": {"p": 900, "time": 2, "energy": 0.2, "score": 9}, "1400": {"p": 1400, "time": 1, "energy": 0.5, "score": 1})";
  const auto best = [&](const std::string& objective) {
    return box.warpfit({"query", "--objective", objective, "--format", "json"}).out;
  };
  box.write("c", one_parameter_cache("energy", entries));
  EXPECT_THAT(box.warpfit({"import", "c"}).err, HasSubstr("min:energy"));
  EXPECT_THAT(best("min:energy"), HasSubstr("\"p\": 900"));
  EXPECT_THAT(best("time"), HasSubstr("\"p\": 1400"));
  box.write("c", one_parameter_cache("score", entries));
  EXPECT_THAT(box.warpfit({"import", "c"}).err, HasSubstr("which direction"));
  ASSERT_EQ(box.warpfit({"import", "c", "--objective", "max:score"}).exit_code, 0);
  EXPECT_THAT(best("max:score"), HasSubstr("\"p\": 900"));
}

TEST(ImportedMeaning, TuplesAndNoneGoBackAsKernelTunerWroteThem) {
  const Sandbox box;
  box.write("c", one_parameter_cache("time", R"-("(2, 'a')": {"p": [2, "a"], "time": 1}, "(4,)": {"p": [4], "time": 2},
      "None": {"p": null, "time": 3}, "[1, 2]": {"p": "[1, 2]", "time": 4})-"));
  ASSERT_EQ(box.warpfit({"import", "c"}).exit_code, 0);
  EXPECT_THAT(box.warpfit({"export", "wave", "--as", "kernel-tuner-cache"}).out,
              AllOf(HasSubstr(R"-("(2, 'a')": {"p":[2,"a"])-"), HasSubstr(R"-("(4,)": {"p":[4])-"),
                    HasSubstr(R"("None": {"p":null)"), HasSubstr(R"("[1, 2]": {"p":"[1, 2]")")));
}

TEST(ImportedMeaning, StoredResultsAreReadIfTheyHaveTimes) {
  const Sandbox box;
  const auto file = [](const std::string& objective) {
    return R"({"data": [{"device_name": "Card_A_40GB", "problem_size": "64x32", "tunable_parameters": {"p": 8}, ")" +
           objective + R"(": 1.5}], "kernel_name": "wave", "objective": ")" + objective +
           R"(", "tunable_parameters": ["p"], "version_number": "1.0"})";
  };
  box.write("r", file("time"));
  EXPECT_THAT(box.warpfit({"import", "r"}).out,
              AllOf(HasSubstr("wave"), HasSubstr("Card A 40GB"), HasSubstr("size_x=64,size_y=32")));
  box.write("r", file("GFLOP/s"));
  EXPECT_THAT(box.warpfit({"import", "r"}).err, HasSubstr("only GFLOP/s and no times"));
}

TEST(ImportedMeaning, OtherFormatsAreNotGuessedAt) {
  const Sandbox box;
  for (const char* text :
       {R"({"kernel_family": "copy", "results": [{"kernel": "Copy", "time": 0.5}]})", R"({"results": 3})",
        R"({"Results": [{"score": 1}]})", R"({"data": [1, 2]})", R"({"cache": true})"}) {
    box.write("r", text);
    const ProcessResult result = box.warpfit({"import", "r"});
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_THAT(result.err, AllOf(HasSubstr("does not read"), Not(HasSubstr("dropped")))) << text;
  }
}

}  // namespace
}  // namespace warpfit::testing
