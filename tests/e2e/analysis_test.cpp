// `portability`, and `report` as a browser shows it.
#include <gmock/gmock.h>

#include "tests/e2e/caches.hpp"

namespace warpfit::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using Json = nlohmann::json;

Json portability(const Sandbox& sandbox, std::vector<std::string> options = {}) {
  options.insert(options.begin(), {"portability", "blur", "--format", "json"});
  const ProcessResult result = sandbox.warpfit(options);
  EXPECT_EQ(result.exit_code, 0) << result.err;
  return Json::parse(result.out);
}

TEST(Portability, GivesOneMeasuredConfigurationItsScoreAndTheSmallestSet) {
  const Sandbox sandbox;
  import_three_devices(sandbox);
  const Json result = portability(sandbox);
  EXPECT_EQ(result["portable"]["config"], Json::parse(R"({"block": 64, "tile": 1})"));
  EXPECT_DOUBLE_EQ(result["portable"]["score"], 0.6);
  EXPECT_EQ(result["portable"]["efficiency"][0]["device"], "Card A");
  EXPECT_EQ(result["portable"]["efficiency"][0]["fraction"], 0.5);
  EXPECT_DOUBLE_EQ(result["winners"][0]["efficiency"][2]["fraction"], 1.0 / 3);
  EXPECT_EQ(result["cover"]["configs"].size(), 3);
  EXPECT_EQ(portability(sandbox, {"--max-loss", "100%"})["cover"]["configs"].size(), 1);
  EXPECT_EQ(portability(sandbox, {"--device", "card a"})["portable"]["score"], 1);
  EXPECT_THAT(sandbox.warpfit({"portability"}).out, HasSubstr("score 0.6000, worst slowdown 2.00x, over 3 cases"));
  EXPECT_THAT(sandbox.warpfit({"portability", "--format", "csv"}).out,
              HasSubstr("Card A,\"block=32,tile=1\",blur,Card C,"));
  EXPECT_EQ(sandbox.warpfit({"portability", "--max-loss", "5"}).exit_code, 2);
  EXPECT_EQ(sandbox.warpfit({"portability", "--size", "size_x=1"}).exit_code, 1);
}

TEST(Portability, SaysWhatWasNeverTriedAndHowToMeasureIt) {
  const Sandbox sandbox;
  auto sparse = made_up_cache("Card B", 2);
  sparse["cache"].erase("32,1");
  sandbox.warpfit(
      {"import", sandbox.write("a.json", made_up_cache("Card A", 0).dump()), sandbox.write("b.json", sparse.dump())});
  const Json result = portability(sandbox);
  EXPECT_EQ(result["winners"][0]["efficiency"][1]["status"], "untried");
  EXPECT_TRUE(result["winners"][0]["efficiency"][1]["fraction"].is_null());
  ASSERT_EQ(result["missing"].size(), 1);
  EXPECT_EQ(result["missing"][0]["config"]["block"], 32);
  EXPECT_THAT(sandbox.warpfit({"portability"}).err,
              AllOf(HasSubstr("Card B has not tried 1"), HasSubstr("--fill-gaps")));
}

TEST(Effects, FollowTheTableOfTrials) {
  const Sandbox sandbox;
  import_three_devices(sandbox);
  EXPECT_THAT(
      sandbox.warpfit({"query", "--trials", "--device", "Card A"}).out,
      AllOf(HasSubstr("Parameter effects on Card A"), ::testing::ContainsRegex("block +[0-9]+% +32 +128 +3.00x")));
}

class Report : public ::testing::Test, public Sandbox {
 protected:
  void SetUp() override {
    if (!find_program("chromium")) GTEST_SKIP() << "needs chromium";
  }

  // What `script`, the body of a function, returns when run in the finished page.
  Json in_browser(const std::string& script) const {
    const ProcessResult report = warpfit({"report", "-o", "report.html"});
    EXPECT_EQ(report.exit_code, 0) << report.err;
    write("probe.html", read("report.html") + R"(<script>
      const all = (selector, root = document) => [...root.querySelectorAll(selector)];
      const texts = (selector, root) => all(selector, root).map((element) => element.textContent);
      const named = (title) => document.querySelector(`figure[aria-label="${title}"]`);
      const pick = (select, index) => { select.selectedIndex = index; select.dispatchEvent(new Event("change")); };
      const broken = () => /NaN|undefined|Infinity/.test(document.querySelector("main").outerHTML);
      let answer;
      try { answer = (() => {)" +
                            script + R"(})(); } catch (error) { answer = String(error); }
      document.documentElement.textContent = "@" + JSON.stringify(answer).replace(/[<>&]/g, (c) => "\\u00" + c.charCodeAt(0).toString(16)) + "@";
      </script>)");
    const ProcessResult browser =
        run({"chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
             "--user-data-dir=" + path("profile"), "--dump-dom", "file://" + path("probe.html")});
    const std::size_t start = browser.out.find('@') + 1;
    EXPECT_NE(start, 0) << browser.err;
    return Json::parse(browser.out.substr(start, browser.out.rfind('@') - start));
  }
};

TEST_F(Report, DrawsEveryFigureSortsItsTableAndSwitchesCase) {
  import_three_devices(*this);
  const Json page = in_browser(R"js(
    const times = () => texts("tbody td:nth-child(2)", named("Trials"));
    const page = {figures: texts("h3"), matrix: texts("g > text", named("Portability")), ascending: times(),
                  failures: named("Failures by cause").textContent, broken: broken(),
                  outside: all("[src], link, a[href]:not([href^='#'])").length};
    all("th button", named("Trials"))[1].click();
    page.descending = times();
    pick(named("Heat map").querySelector("select"), 1);
    page.cells = all("g", named("Heat map")).length;
    pick(document.querySelector("select"), 2);
    page.device = texts("h2");
    page.heat = texts("g > title", named("Heat map"));
    return page;)js");
  ASSERT_TRUE(page.is_object()) << page;
  const auto list = [&](const char* key) { return page[key].get<std::vector<std::string>>(); };
  EXPECT_THAT(list("figures"), ElementsAre("Convergence", "Spread of times", "Which parameters matter", "Heat map",
                                           "Portability", "Failures by cause", "Trials"));
  EXPECT_THAT(list("matrix"),
              ElementsAre("100%", "50%", "33%", "50%", "100%", "50%", "33%", "50%", "100%", "50%", "100%", "50%"));
  EXPECT_THAT(list("ascending"), ElementsAre("1", "2", "2", "3", "4", ""));
  EXPECT_THAT(list("descending"), ElementsAre("4", "3", "2", "2", "1", ""));
  EXPECT_THAT(page["failures"].get<std::string>(), HasSubstr("1 compile_error"));
  EXPECT_EQ(page["cells"], 4);
  EXPECT_THAT(list("device"), ElementsAre("Card C"));
  EXPECT_THAT(list("heat"), IsSupersetOf({"block=128, tile=1: 100", "block=128, tile=2: failed"}));
  EXPECT_EQ(page["broken"], false);
  EXPECT_EQ(page["outside"], 0);
}

TEST_F(Report, PlotsTheFrontOfAnImportedMetricAndClaimsNoVarianceFromFewTrials) {
  Json cache = {{"device_name", "Card"}, {"kernel_name", "blur"}, {"tune_params_keys", {"v"}}};
  cache["cache"] = {{"1", {{"v", 1}, {"time", 1}, {"energy", 5}}},
                    {"2", {{"v", 2}, {"time", 2}, {"energy", 6}}},
                    {"3", {{"v", 3}, {"time", 3}, {"energy", 1}}},
                    {"4", {{"v", 4}, {"time", 0.5}}}};
  warpfit({"import", write("a.json", cache.dump())});
  const Json page = in_browser(R"js(
    const front = () => texts("circle.front title", named("Trade-offs"));
    const page = {lowest: front(), variance: named("Which parameters matter").textContent};
    pick(all("select", named("Trade-offs"))[1], 2);
    return {...page, highest: front(), broken: broken()};)js");
  ASSERT_TRUE(page.is_object()) << page;
  EXPECT_EQ(page["lowest"], Json({"v=1: 1, 5", "v=3: 3, 1"}));
  EXPECT_EQ(page["highest"], Json({"v=1: 1, 5", "v=2: 2, 6"}));
  EXPECT_THAT(page["variance"].get<std::string>(), HasSubstr("too few trials"));
  EXPECT_EQ(page["broken"], false);
}

TEST_F(Report, NamesStayTextAndOddDataStillDraws) {
  const std::string hostile = "</script><!--<script><img src=x onerror=\"window.ran=1\">/*data*/&amp;'";
  const auto result = [&](const std::string& kernel, const std::string& value, const std::string& status,
                          int registers) {
    return Json{{"KernelName", kernel},
                {"Status", status},
                {"TotalDuration", 2},
                {"Configuration", {{{"Name", hostile}, {"ValueType", "String"}, {"Value", value}}}},
                {"ComputationResults", {{{"CompilationData", {{"RegistersCount", registers}}}}}}};
  };
  const Json results = {result(hostile, hostile, "Ok", 32), result(hostile, "__proto__", "Ok", 32),
                        result("one trial", "a", "Ok", 0), result("nothing ran", "a", "ComputationFailed", 0)};
  warpfit({"import",
           write("ktt.json",
                 Json{{"Metadata", {{"Device", hostile}, {"TimeUnit", "Seconds"}}}, {"Results", results}}.dump())});
  const Json page = in_browser(R"js(
    return {problems: texts("h1"), devices: texts("h2"), cells: texts("td"), figures: texts("h3"),
            injected: all("img").length + (window.ran ?? 0), broken: broken()};)js");
  ASSERT_TRUE(page.is_object()) << page;
  const auto list = [&](const char* key) { return page[key].get<std::vector<std::string>>(); };
  EXPECT_THAT(list("problems"), ElementsAre(hostile, "nothing ran", "one trial"));
  EXPECT_THAT(list("devices"), ElementsAre(hostile, hostile, hostile));
  EXPECT_THAT(list("cells"), Contains("__proto__"));
  EXPECT_THAT(list("figures"), Contains("Time against registers"));
  EXPECT_EQ(page["injected"], 0);
  EXPECT_EQ(page["broken"], false);
}

TEST(ReportFile, NeverReplacesTheStore) {
  const Sandbox sandbox;
  import_three_devices(sandbox);
  EXPECT_EQ(sandbox.warpfit({"report", "-o", "./warpfit.db"}).exit_code, 2);
  EXPECT_EQ(sandbox.warpfit({"query"}).exit_code, 0);
}

}  // namespace
}  // namespace warpfit::testing
