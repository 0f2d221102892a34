#include "program/winner_trials.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace warpfit::program {
namespace {

bool has_sizes_of(const capture::ShapeUse& shape, const SeenLaunch& launch) {
  return std::ranges::all_of(launch.size_arguments, [&shape](const ArgumentValue& size) {
    const bool is_known = size.argument < shape.arguments.size() &&
                          shape.arguments[size.argument].is_constant(size.offset, size.bytes.size());
    return !is_known || shape.arguments[size.argument].bytes.substr(size.offset, size.bytes.size()) == size.bytes;
  });
}

bool made_launch(const capture::KernelUse& kernel, const SeenLaunch& launch) {
  return kernel.code == launch.code && std::ranges::any_of(kernel.shapes, [&launch](const capture::ShapeUse& shape) {
           // A launch that `capture` saved without a listing could have any of the shapes.
           const bool has_shape = launch.listed_shape.empty() || launch.listed_shape == shape.shape;
           return has_shape && has_sizes_of(shape, launch);
         });
}

std::vector<SeenLaunch> launches_with_unpassed_winner(const Winners& winners, const Verdicts& verdicts) {
  std::vector<SeenLaunch> launches = winners.unbuilt;
  for (const Winner& winner : winners.usable) {
    for (const Replacement& replacement : winner.replacements) {
      if (verdicts.on(replacement).kind != Verdict::Kind::passed) launches.push_back(replacement.launch);
    }
  }
  return launches;
}

// The failure is stored as a trial, so that no later search picks that configuration again.
void withdraw(const Profile& profile, const Rejection& rejection, Store& store) {
  store.put_trial(profile.context, {profile.best.config, Outcome::failure(rejection.status, rejection.reason)});
  store.withdraw_profile(profile);
}

}  // namespace

Speedup WinnerTrials::judge_stored_winners(const ProgramFolder& folder, const std::string& db, Verdicts& verdicts,
                                           const JudgeSettings& settings) {
  Store store = Store::open_for_writing(db, environment_.notice);
  winners_ = prepare_winners(folder, store, environment_);
  if (!winners_.has_unread_problem) verdicts.await_only(launches_with_unpassed_winner(winners_, verdicts));
  for (Winner& winner : winners_.usable)
    std::erase_if(winner.replacements, [this](const Replacement& one) { return !is_made_with_this_input(one.launch); });
  std::erase_if(winners_.usable, [](const Winner& winner) { return winner.replacements.empty(); });

  // If this is cut short, `run` must not use a winner that the program may just have failed with.
  for (const Winner& winner : winners_.usable) {
    for (const Replacement& replacement : winner.replacements)
      verdicts.hold(replacement.launch, "`warpfit tune` was stopped while it tried the winner in the program");
  }
  verdicts.save();
  if (!winners_.usable.empty()) environment_.notice("timing the program with and without the winners, in turns");

  const Judgement judgement = judge(*this, winners_.usable.size(), settings);
  for (const std::size_t kept : judgement.kept) pass(winners_.usable[kept], verdicts);
  for (const Rejection& rejection : judgement.rejections) act_on(rejection, store, verdicts);
  verdicts.save();
  if (judgement.kept.empty()) substitutions_.clear();
  return judgement.speedup;
}

FinishedRun WinnerTrials::run_with(const WinnerSet& winners) {
  if (winners.empty()) return program_.run_plain();
  SubstitutedRun substituted = program_.run_substituted(rows_to_try(winners));
  substitutions_ = std::move(substituted.substitutions);
  note_used_rows(winners);
  return std::move(substituted.run);
}

FinishedRun WinnerTrials::run_delayed(const WinnerSet& winners) { return program_.run_delayed(rows_to_try(winners)); }

std::vector<const Replacement*> WinnerTrials::replacements_of(const WinnerSet& winners) const {
  std::vector<const Replacement*> replacements;
  for (const std::size_t index : winners) {
    for (const Replacement& replacement : winners_.usable[index].replacements) replacements.push_back(&replacement);
  }
  return replacements;
}

// A trial replaces launches with any integers, since it is there to find out whether that is right.
std::vector<capture::BundleRow> WinnerTrials::rows_to_try(const WinnerSet& winners) const {
  std::vector<capture::BundleRow> rows;
  for (const Replacement* replacement : replacements_of(winners)) {
    rows.push_back(replacement->row);
    for (capture::RangeGuard& guard : rows.back().range_guards) guard.range = capture::IntegerRange::everything();
  }
  return rows;
}

void WinnerTrials::note_used_rows(const WinnerSet& winners) {
  if (winners != last_tried_) covered_.clear();
  last_tried_ = winners;
  const std::vector<const Replacement*> replacements = replacements_of(winners);
  for (const capture::KernelSubstitutions& kernel : substitutions_) {
    for (const auto& [row, ranges] : kernel.used_rows) {
      const Replacement& replacement = *replacements.at(row);
      std::vector<capture::RangeGuard>& guards =
          covered_.try_emplace(replacement.key, replacement.row.range_guards).first->second;
      for (std::size_t i = 0; i < guards.size(); ++i) guards[i].range.include(ranges.at(i));
    }
  }
}

void WinnerTrials::pass(const Winner& winner, Verdicts& verdicts) const {
  for (const Replacement& replacement : winner.replacements) {
    if (const auto covered = covered_.find(replacement.key); covered != covered_.end()) {
      verdicts.pass(replacement, covered->second);
    } else {
      verdicts.leave_untried(replacement);
    }
  }
}

bool WinnerTrials::is_made_with_this_input(const SeenLaunch& launch) const {
  return std::ranges::any_of(kernels_,
                             [&launch](const capture::KernelUse& kernel) { return made_launch(kernel, launch); });
}

void WinnerTrials::act_on(const Rejection& rejection, Store& store, Verdicts& verdicts) {
  const Winner& winner = winners_.usable[rejection.winner];
  const bool is_wrong = rejection.cause == Rejection::Cause::failure;
  if (is_wrong) withdraw(winner.profile, rejection, store);
  const std::string reason =
      fmt::format("its winner is {}: {}", is_wrong ? "withdrawn" : "held back", rejection.reason);
  for (const Replacement& replacement : winner.replacements) {
    verdicts.reject(replacement.launch, reason);
    rejected_[replacement.launch.code] = reason;
  }
}

void WinnerTrials::describe(const capture::KernelUse& kernel, KernelSummary& summary) const {
  const auto seen = std::ranges::find(substitutions_, kernel.code, &capture::KernelSubstitutions::code);
  if (seen != substitutions_.end()) {
    const auto replaced = seen->launches.find(capture::LaunchOutcome::replaced);
    if (replaced != seen->launches.end()) summary.replaced_launches = replaced->second;
  }
  if (summary.is_substituted()) {
    summary.reason.clear();
  } else if (summary.reason.empty()) {
    summary.reason = why_not_replaced(kernel, summary);
  }
}

std::string WinnerTrials::why_not_replaced(const capture::KernelUse& kernel, const KernelSummary& summary) const {
  if (const auto rejection = rejected_.find(kernel.code); rejection != rejected_.end()) return rejection->second;
  const auto unchanged = std::ranges::find(winners_.unchanged, kernel.code, &UnchangedLaunch::code);
  if (unchanged != winners_.unchanged.end()) return unchanged->reason;
  const auto seen = std::ranges::find(substitutions_, kernel.code, &capture::KernelSubstitutions::code);
  if (seen == substitutions_.end() || seen->launches.empty())
    return fmt::format("the program did not launch {} as it did when it was captured", summary.kernel);
  const auto commonest = std::ranges::max_element(seen->launches, {}, [](const auto& entry) { return entry.second; });
  return std::string(capture::text_of(commonest->first).reason);
}

}  // namespace warpfit::program
