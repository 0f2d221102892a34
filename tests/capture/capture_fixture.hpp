// Captures one of the programs in programs/, and runs what comes out.
#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "tests/support/paths.hpp"
#include "tests/support/sandbox.hpp"

namespace warpfit::testing {

using ::testing::HasSubstr;
using ::testing::Not;
using Words = std::vector<std::string>;

class CaptureTest : public ::testing::Test {
 protected:
  CaptureTest(const std::string& program, std::string device)
      : program_(build_path("tests/capture/" + program)), device_(std::move(device)) {}

  Words command(Words arguments) const {
    arguments.insert(arguments.begin(), program_);
    return arguments;
  }

  ProcessResult capture(Words options, const Words& whole_command) const {
    options.insert(options.begin(), "capture");
    options.emplace_back("--");
    options.insert(options.end(), whole_command.begin(), whole_command.end());
    return box_.warpfit(options);
  }

  // Into the folder `out`. The program must print what it prints alone.
  void capture_unnoticed(Words options, const Words& arguments) const {
    options.insert(options.end(), {"-o", "out"});
    const ProcessResult captured = capture(options, command(arguments));
    ASSERT_EQ(captured.exit_code, 0) << captured.err;
    EXPECT_EQ(captured.out, box_.run(command(arguments)).out);
  }

  void expect_refusal(Words options, const Words& arguments, int status, const std::string& reason) const {
    options.insert(options.end(), {"-o", "refused"});
    const ProcessResult captured = capture(options, command(arguments));
    EXPECT_EQ(captured.exit_code, status);
    EXPECT_THAT(captured.err, HasSubstr(reason));
    EXPECT_EQ(captured.out, box_.run(command(arguments)).out);
    EXPECT_FALSE(std::filesystem::exists(box_.path("refused")));
  }

  std::map<std::string, int> launches_of(const Words& whole_command) const {
    std::map<std::string, int> launches;
    double time_before = 1e300;
    for (const auto& row : nlohmann::json::parse(capture({"--format", "json"}, whole_command).out)) {
      launches[row.at("kernel")] = row.at("launches");
      EXPECT_GT(row.at("time_ms"), 0);
      EXPECT_LE(row.at("time_ms"), std::exchange(time_before, row.at("time_ms")));
    }
    return launches;
  }

  // Verifies one configuration against the program's results.
  ProcessResult replay(const std::string& problem, Words options = {}) const {
    options.insert(options.begin(), {"run", problem, "--device", device_});
    return box_.warpfit(options);
  }

  void expect_replays(const std::string& problem, const Words& options = {}) const {
    const ProcessResult result = replay(problem, options);
    EXPECT_EQ(result.exit_code, 0) << result.out << result.err << box_.read(problem);
  }

  Sandbox box_;
  std::string program_;
  std::string device_;
};

}  // namespace warpfit::testing
