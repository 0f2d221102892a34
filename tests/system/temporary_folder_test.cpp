#include <gtest/gtest.h>

#include <filesystem>

#include "system/files.hpp"
#include "system/utf8.hpp"

namespace warpfit::testing {
namespace {

TEST(TemporaryFolders, OnlyThoseThatNobodyHoldsAreRemoved) {
  const TemporaryFolder living;
  // A killed process leaves a folder of the same pattern, with no lock on it.
  const std::string abandoned = living.path() + "-abandoned";
  std::filesystem::create_directories(abandoned + "/inner");
  const std::string users_own =
      std::filesystem::path(living.path())
          .replace_filename("warpfit-source-" + living.path().substr(living.path().size() - 6));
  std::filesystem::create_directory(users_own);

  remove_abandoned_temporary_folders();
  EXPECT_TRUE(std::filesystem::exists(living.path()));
  EXPECT_FALSE(std::filesystem::exists(abandoned));
  EXPECT_TRUE(std::filesystem::remove(users_own));
}

TEST(Utf8, KeepsValidTextAndMarksOtherBytes) {
  EXPECT_EQ(valid_utf8("Müller \"a\\b\"\n"), "Müller \"a\\b\"\n");
  EXPECT_EQ(valid_utf8("M\xFCller"), "M\uFFFDller");
  EXPECT_EQ(valid_utf8("cut \xE2\x82"), "cut \uFFFD");
}

}  // namespace
}  // namespace warpfit::testing
