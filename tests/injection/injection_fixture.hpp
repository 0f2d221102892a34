// Runs plugin_host with the injected libraries. A test's winner computes something else than the program's own kernel,
// so that the program's output shows which launches were replaced.
#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <memory>

#include "capture/program_run.hpp"
#include "core/text.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/sandbox.hpp"

namespace warpfit::capture {

using ::testing::HasSubstr;
using Words = std::vector<std::string>;
using Outcomes = std::map<std::string, std::uint64_t>;  // By name.

struct Substituted {
  std::string output;
  Outcomes outcomes;
};

inline std::string plugin_file(const std::string& name) {
  return testing::build_path("tests/injection/" + name + ".so");
}

inline std::string bytes_of(int value) { return {reinterpret_cast<const char*>(&value), sizeof(value)}; }

class InjectionTest : public ::testing::Test {
 protected:
  explicit InjectionTest(std::string plugin) : plugin_(std::move(plugin)) {}

  void SetUp() override {
    if (!std::filesystem::exists(plugin_file(plugin_))) GTEST_SKIP() << plugin_ << " could not be built";
  }

  // `steps` has spaces between its words.
  ProgramRun program(const std::string& steps) const {
    Words command = {"env", "-C", box_.path("")};
    command.insert(command.end(), launcher_.begin(), launcher_.end());
    command.insert(command.end(),
                   {testing::build_path("tests/injection/plugin_host"), "plugin=" + plugin_file(plugin_)});
    for (const std::string& word : split(steps, ' ')) command.push_back(word);
    return {.command = command,
            .output = ProgramRun::Output::to_file,
            .output_file = box_.path("output"),
            .timeout_s = 300};
  }

  std::string output() const { return box_.read("output"); }

  std::string plain(const std::string& steps) const {
    EXPECT_EQ(run_plain(program(steps)).exit.code, 0) << output();
    return output();
  }

  const SpoolFolder& new_spool() { return *(spool_ = std::make_unique<SpoolFolder>(box_.path(""))); }

  std::vector<KernelUse> listed(const std::string& steps) {
    EXPECT_EQ(run_listing(program(steps), new_spool()).exit.code, 0) << output();
    return spool_->kernels();
  }

  // One for each wanted launch, and nothing where it was not saved. The program must print what it prints alone.
  std::vector<std::optional<LaunchFacts>> recorded(const std::string& steps, const RecordingRequest& request) {
    const std::string alone = plain(steps);
    const auto answer_questions = [&] {
      for (std::size_t i = 0; i < request.launches.size(); ++i) {
        if (spool_->launch(i).open_question()) spool_->launch(i).answer(answer_);
      }
    };
    EXPECT_EQ(run_recording(program(steps), new_spool(), request, answer_questions).exit.code, 0);
    EXPECT_EQ(output(), alone);
    std::vector<std::optional<LaunchFacts>> facts;
    facts.reserve(request.launches.size());
    for (std::size_t i = 0; i < request.launches.size(); ++i) facts.push_back(spool_->launch(i).facts());
    return facts;
  }

  LaunchFacts first_launch(const std::string& steps) {
    return recorded(steps, {{{"mark"}}}).front().value_or(LaunchFacts{.refused = "it was not reached"});
  }

  // It replaces launches like the first of `mark`, with two blocks of 32 threads.
  BundleRow row_for(const std::string& steps) {
    const LaunchFacts facts = first_launch(steps);
    EXPECT_EQ(facts.refused, "");
    return {.kernel = "mark",
            .code = facts.code,
            .shape = facts.shape,
            .entry = "mark",
            .grid = {2, 1, 1},
            .block = {32, 1, 1}};
  }

  Substituted substituted(const std::string& steps, const std::vector<BundleRow>& rows) {
    EXPECT_EQ(run_substituted(program(steps), new_spool(), rows).exit.code, 0) << output();
    return {output(), outcomes()};
  }

  Outcomes outcomes() const {
    Outcomes counts;
    for (const KernelSubstitutions& kernel : spool_->substitutions()) {
      for (const auto& [outcome, count] : kernel.launches) counts[std::string(text_of(outcome).name)] += count;
    }
    return counts;
  }

  void expect_unchanged(const std::string& steps, const BundleRow& row, const Outcomes& reasons) {
    const Substituted run = substituted(steps, {row});
    EXPECT_EQ(run.outcomes, reasons) << steps;
    EXPECT_EQ(run.output, plain(steps)) << steps;
  }

  testing::Sandbox box_;
  std::string plugin_;
  Words launcher_;  // Variables for `env`, and then perhaps a program that starts plugin_host.
  Records answer_;
  std::unique_ptr<SpoolFolder> spool_;
};

}  // namespace warpfit::capture
