// A scratch store, and plain SQL to look into it.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "db/schema.hpp"
#include "db/writer.hpp"
#include "system/files.hpp"
#include "tests/db/fixtures.hpp"

namespace warpfit::testing {

// The first column of each row, a line each.
inline std::string sql(const std::string& path, const std::string& statement) {
  db::Database database(db::file_uri(path, db::Access::create, db::Locks::used), path);
  std::string lines;
  for (db::Statement row = database.prepare(statement); row.step();) lines.append(row.text()).append("\n");
  return lines;
}

template <class Error, class Work>
void expect_error(Work work, const std::string& part) {
  try {
    work();
    ADD_FAILURE() << "no error with: " << part;
  } catch (const Error& error) {
    EXPECT_NE(std::string(error.what()).find(part), std::string::npos) << error.what();
  }
}

class StoreFixture : public ::testing::Test {
 public:
  Store open(const std::string& file) {
    return Store::open_for_writing(file, [this](const std::string& text) { notices.push_back(text); });
  }
  Store open() { return open(path); }
  std::ptrdiff_t file_count() const { return std::distance(std::filesystem::directory_iterator(folder.path()), {}); }

  TemporaryFolder folder;
  std::string path = folder / "warpfit.db";
  std::vector<std::string> notices;
};

}  // namespace warpfit::testing
