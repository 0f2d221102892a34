// Stores that released versions wrote, as today's readers and writers see them.
#include "db/maintenance.hpp"
#include "tests/db/store_fixture.hpp"
#include "tests/support/paths.hpp"

namespace warpfit::testing {
namespace {

struct ReleasedStore {
  const char* script;
  std::int64_t profiles;
  std::int64_t trials;
};

class MigrationTest : public StoreFixture, public ::testing::WithParamInterface<ReleasedStore> {
 protected:
  MigrationTest() {
    db::Database database(db::file_uri(path, db::Access::create, db::Locks::used), path);
    database.execute(read_file(source_path(std::string("tests/db/") + GetParam().script)).c_str());
  }

  static std::string views_of(const std::string& file) {
    return sql(file,
               "SELECT json_array(problem, device, size, config, time_ms, metrics, speedup, objective, timing, "
               "compiler, origin, stale, trials, created) FROM profiles ORDER BY 1") +
           sql(file,
               "SELECT json_array(problem, device, size, config, status, time_ms, metrics, message, timing, stale, "
               "tried_us) FROM trials ORDER BY 1");
  }
};

TEST_P(MigrationTest, AReaderSeesEverythingAndChangesNoByte) {
  const std::string before = read_file(path);
  const CheckReport report = check_store(path);
  EXPECT_TRUE(report.damage.empty());
  EXPECT_EQ(report.profiles, GetParam().profiles);
  EXPECT_EQ(report.trials, GetParam().trials);
  EXPECT_EQ(report.stale_profiles, 0);
  EXPECT_TRUE(read_file(path) == before);
}

TEST_P(MigrationTest, AWriterKeepsEveryRowOfTheViews) {
  const std::string before = views_of(path);
  open();
  EXPECT_EQ(sql(path, "PRAGMA user_version"), "2\n");
  EXPECT_EQ(views_of(path), before);
  EXPECT_TRUE(check_store(path).damage.empty());
}

TEST_P(MigrationTest, AMergeBringsEveryRowIntoANewStore) {
  merge_stores(folder / "new.db", {path});
  EXPECT_EQ(views_of(folder / "new.db"), views_of(path));
}

TEST_P(MigrationTest, EndsWithTheSchemaOfANewStore) {
  open();
  open(folder / "new.db");
  const std::string schema = "SELECT sql FROM sqlite_master ORDER BY name";
  EXPECT_EQ(sql(path, schema), sql(folder / "new.db", schema));
}

TEST_P(MigrationTest, ItsProfilesStillAnswerAtOtherSizes) {
  const Lookup lookup = open().lookup("scale");
  const Answer answer = lookup.find({.device = {"cpu"}, .size = {{"n", 77777}}});
  EXPECT_EQ(answer.match, MatchKind::nearest_size);
  EXPECT_FALSE(answer.is_stale());
}

INSTANTIATE_TEST_SUITE_P(Releases, MigrationTest,
                         ::testing::Values(ReleasedStore{"format_1_first_release.sql", 6, 32},
                                           ReleasedStore{"format_1_second_release.sql", 4, 27}),
                         [](const auto& info) { return info.index == 0 ? "First" : "Second"; });

}  // namespace
}  // namespace warpfit::testing
