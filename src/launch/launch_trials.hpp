// Runs the launches that rules propose. They are all configurations of one problem whose grid, block and shared memory
// are parameters, so every rule shares one worker, one copy of the data, and what has been tried already.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "launch/launch_rule.hpp"
#include "tune/checker.hpp"

namespace warpfit::settling {

// One launch to try.
struct Attempt {
  LaunchNumbers numbers;
  NamedValues constants;
  std::vector<ResultRule> results;
  std::int64_t missing_results = 0;  // Buffers of partial results are this much shorter than the grid.
  // For each axis, whether a constant follows it, and so may size a shared array.
  std::array<bool, 3> is_stated = {false, false, false};
};

enum class Verdict : std::uint8_t {
  passed,
  failed,
  too_large,  // For the device, or for this kernel on it.
  unsafe,     // It passed, but may have overrun a fixed shared array.
  untried,    // The rule has no such configuration.
};

struct Tried {
  Verdict verdict = Verdict::untried;
  Outcome outcome;

  // Why it failed, in one line.
  std::string reason() const;
};

class LaunchTrials {
 public:
  LaunchTrials(const GivenLaunch& given, const Environment& environment);

  const GivenLaunch& given() const { return given_; }
  // All that follows is at this one of the given sizes, which starts as the first.
  void use_size(std::size_t size) { size_ = size; }
  std::size_t size() const { return size_; }

  Attempt given_attempt(const std::vector<ResultRule>& results) const;
  // The rule's valid configuration that has the `pinned` values, and is otherwise most like the given launch with the
  // `wished` ones. Nothing if there is none.
  std::optional<Attempt> attempt_of(const LaunchRule& rule, const Configuration& pinned,
                                    const Configuration& wished = {}) const;

  // Throws InputError if the problem cannot run as written.
  Outcome run_given(const std::vector<ResultRule>& results);
  // They compile in parallel.
  std::vector<Tried> run(const std::vector<std::optional<Attempt>>& attempts);
  Verdict verdict(const std::optional<Attempt>& attempt) { return run({attempt}).front().verdict; }
  bool passes(const std::optional<Attempt>& attempt) { return verdict(attempt) == Verdict::passed; }
  bool fails(const std::optional<Attempt>& attempt) { return verdict(attempt) == Verdict::failed; }

  // Whether it verifies with every access checked. Only the cpu device can check.
  bool stays_in_bounds(const Attempt& attempt);

  // Asked before each part of the search that can be done without.
  bool has_time_for_more();
  bool ran_out_of_time() const { return ran_out_of_time_; }

 private:
  enum class Bounds : std::uint8_t { unchecked, checked };
  struct OpenChecker {
    std::string key;
    std::unique_ptr<Checker> checker;
  };

  Problem open_problem(const std::vector<ResultRule>& results) const;
  std::string key_of(const std::vector<ResultRule>& results, Bounds bounds) const;
  std::vector<Outcome> outcomes_of(const std::vector<Attempt>& attempts, Bounds bounds);
  Verdict judge(const Attempt& attempt, const Outcome& outcome);
  bool may_overrun_shared_array(const Attempt& attempt, const Outcome& outcome);

  const GivenLaunch& given_;
  Environment environment_;
  std::size_t size_ = 0;
  std::map<Bounds, OpenChecker> checkers_;
  std::map<std::string, Outcome> outcomes_;
  std::map<std::string, Outcome> timeouts_;  // However the results are compared, these would hang again.
  std::optional<double> timeout_s_;
  std::int64_t given_array_bytes_ = 0;
  bool ran_out_of_time_ = false;
};

}  // namespace warpfit::settling
