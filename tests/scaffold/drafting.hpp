// What the tests of drafts share.
#pragma once

#include <gmock/gmock.h>

#include <memory>
#include <string>

#include "problem_file/problem_file.hpp"
#include "scaffold/subject.hpp"
#include "system/files.hpp"

namespace warpfit::scaffold {

class DraftingTest : public ::testing::Test {
 protected:
  void SetUp() override {
    setenv("WARPFIT_CACHE", (folder_ / "cache").c_str(), 1);
    if (const auto probe = read_declarations({}); !probe->unavailable.empty()) GTEST_SKIP() << probe->unavailable;
  }

  const Subject& read(const std::string& source, const std::string& kernel, const std::string& file,
                      const DeviceInfo& device) {
    write_file_atomically(folder_ / file, source);
    subject_.reset();
    request_.source = {folder_ / file, source};
    request_.location = folder_ / "k.toml";
    request_.kernel = kernel;
    subject_ = std::make_unique<Subject>(request_, device);
    return *subject_;
  }

  // Whatever is drafted must load.
  std::string text_of(Problem problem) {
    problem_ = problem;
    problem.space.parameters.push_back({.name = "UNUSED", .values = {1}, .default_value = 1});
    std::string text = problem_file_text(problem);
    write_file_atomically(request_.location, text);
    EXPECT_EQ(read_problem_file(request_.location).unrunnable, "") << text;
    return text;
  }

  std::int64_t size(const std::string& name) const { return problem_.size.at(name).as_int(); }
  std::int64_t cpu_size(const std::string& name) const {
    return problem_.size.with(problem_.cpu_size).at(name).as_int();
  }

  TemporaryFolder folder_;
  DraftRequest request_;
  std::unique_ptr<Subject> subject_;
  Problem problem_;
};

}  // namespace warpfit::scaffold
