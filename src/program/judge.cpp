#include "program/judge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "core/error.hpp"

namespace warpfit::program {
namespace {

// What a series of runs with and without some winners showed.
struct Comparison {
  std::optional<Outcome> failure;
  Speedup speedup;
  OutputChange output;
};

Rejection rejection_for(const Outcome& failure) {
  return {.cause = Rejection::Cause::failure, .reason = "with it, " + failure.message, .status = failure.status};
}

Rejection rejection_for(const std::string& change_of_output) {
  return {
      .cause = Rejection::Cause::other_output,
      .reason = fmt::format("with it, the program {}; if that is harmless, as rounding may be, give --check a command "
                            "that says what is right",
                            change_of_output)};
}

class Judge {
 public:
  Judge(JudgedProgram& program, std::size_t winner_count, const JudgeSettings& settings)
      : program_(program), settings_(settings) {
    judgement_.kept.resize(winner_count);
    std::iota(judgement_.kept.begin(), judgement_.kept.end(), std::size_t{0});
  }

  // Each turn either accepts the winners that are left, or rejects at least one.
  Judgement decide() && {
    while (!judgement_.kept.empty()) {
      Comparison comparison = compare();
      if (comparison.failure) {
        blame_for_failure(*comparison.failure);
      } else if (settings_.compares_output && changes_more_than_times(comparison.output)) {
        blame_for_output(comparison.output);
      } else if (comparison.speedup.is_slower()) {
        reject_all({.cause = Rejection::Cause::slower,
                    .reason = fmt::format("with the winners, the program took {:.2f} times as long",
                                          1 / comparison.speedup.ratio())});
      } else {
        judgement_.speedup = comparison.speedup;
        return std::move(judgement_);
      }
    }
    judgement_.speedup = no_speedup(run_plain().wall_ms);
    return std::move(judgement_);
  }

 private:
  using FaultFinder = std::function<std::optional<Rejection>(const FinishedRun&)>;

  FinishedRun run_with(const WinnerSet& winners) {
    FinishedRun run = program_.run_with(winners);
    spent_s_ += run.wall_ms / 1000;
    return run;
  }

  FinishedRun run_plain() {
    FinishedRun run = run_with({});
    if (run.failure) throw JobError("with no winner in place, " + run.failure->message);
    return run;
  }

  Comparison compare() {
    // This run is not timed, because a driver compiles what it has not seen before, and then keeps it.
    const FinishedRun first = run_with(judgement_.kept);
    if (first.failure) return {.failure = first.failure};

    Comparison comparison;
    comparison.output.add_substituted_run(first.lines);
    std::vector<TimedPair> pairs;
    do {
      // The order alternates, so that a steady drift of the machine favours neither.
      const bool plain_goes_first = pairs.size() % 2 == 0;
      FinishedRun plain;
      if (plain_goes_first) plain = run_plain();
      const FinishedRun substituted = run_with(judgement_.kept);
      if (substituted.failure) return {.failure = substituted.failure};
      if (!plain_goes_first) plain = run_plain();

      comparison.output.add_plain_run(plain.lines);
      comparison.output.add_substituted_run(substituted.lines);
      pairs.push_back({.plain_ms = plain.wall_ms, .substituted_ms = substituted.wall_ms});
    } while (wants_another_pair(pairs));
    comparison.speedup = speedup_of(pairs);
    return comparison;
  }

  bool wants_another_pair(const std::vector<TimedPair>& pairs) const {
    if (pairs.size() < fewest_pairs) return true;
    if (pairs.size() == most_pairs || spent_s_ >= settings_.seconds) return false;
    return !speedup_of(pairs).is_settled();
  }

  // Each delayed run is made only if there is something that it could excuse.
  bool changes_more_than_times(OutputChange& change) {
    if (change.has_lost_lines() || change.has_added_lines()) {
      const FinishedRun delayed = program_.run_delayed({});
      if (!delayed.failure) change.excuse_by_delayed_plain_run(delayed.lines);
    }
    if (change.has_added_lines()) {
      const FinishedRun delayed = program_.run_delayed(judgement_.kept);
      if (!delayed.failure) change.excuse_by_delayed_substituted_run(delayed.lines);
    }
    return change.has_lost_lines() || change.has_added_lines();
  }

  void blame_for_failure(const Outcome& failure) {
    const auto find_failure = [](const FinishedRun& run) {
      return run.failure ? std::optional(rejection_for(*run.failure)) : std::nullopt;
    };
    // Otherwise a program or a check that has broken meanwhile would be held against every winner.
    run_plain();
    if (reject_each_at_fault(find_failure)) return;
    reject_all({.cause = Rejection::Cause::intermittent_failure,
                .reason = fmt::format("once with the winners, {}; it did not happen again", failure.message)});
  }

  void blame_for_output(const OutputChange& change) {
    const auto find_change = [&change](const FinishedRun& run) -> std::optional<Rejection> {
      if (run.failure) return rejection_for(*run.failure);
      const std::optional<std::string> shown = change.shown_by(run.lines);
      return shown ? std::optional(rejection_for(*shown)) : std::nullopt;
    };
    if (!reject_each_at_fault(find_change)) reject_all(rejection_for(change.text()));
  }

  // Adds the winners one at a time, so a fault that needs two of them falls on the later. False if none was at fault.
  bool reject_each_at_fault(const FaultFinder& find_fault) {
    WinnerSet accepted;
    for (const std::size_t winner : judgement_.kept) {
      accepted.push_back(winner);
      if (const std::optional<Rejection> fault = find_fault(run_with(accepted))) {
        reject(winner, *fault);
        accepted.pop_back();
      }
    }
    const bool found_fault = accepted.size() < judgement_.kept.size();
    judgement_.kept = std::move(accepted);
    return found_fault;
  }

  void reject_all(const Rejection& rejection) {
    for (const std::size_t winner : judgement_.kept) reject(winner, rejection);
    judgement_.kept.clear();
  }

  void reject(std::size_t winner, Rejection rejection) {
    rejection.winner = winner;
    judgement_.rejections.push_back(std::move(rejection));
  }

  JudgedProgram& program_;
  JudgeSettings settings_;
  Judgement judgement_;
  double spent_s_ = 0;
};

}  // namespace

Judgement judge(JudgedProgram& program, std::size_t winner_count, const JudgeSettings& settings) {
  return Judge(program, winner_count, settings).decide();
}

}  // namespace warpfit::program
