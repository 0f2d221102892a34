#include "exports/review.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/delivery.hpp"
#include "core/text.hpp"
#include "core/verified.hpp"
#include "db/unverified.hpp"

namespace warpfit {
namespace {

using Content = ExportFormat::Content;

bool holds_profiles(const ExportedProblem& problem, Content content) {
  if (content == Content::listing) return !problem.sizes_given && !problem.profiles.empty();
  return content == Content::table || content == Content::records || content == Content::snapshot;
}

bool holds_selections(const ExportedProblem& problem, Content content) {
  if (content == Content::listing || content == Content::snapshot) {
    return !holds_profiles(problem, content) || problem.profiles.empty();
  }
  return content != Content::records;
}

std::vector<std::string> weaknesses_of(const ExportedProblem& problem, const Selection& selection) {
  const std::string subject = problem.name() + ", for " + selection.basis;
  const Answer& answer = selection.answer;
  std::vector<std::string> found;
  if (answer.is_stale()) found.push_back(subject + ": the profile is stale, because " + answer.staleness.text());
  if (const Refusal* stale = answer.stale_candidate()) {
    found.push_back(
        fmt::format("{}: {} is stale, because {}\nTune it again, or give --allow-stale to export it as it is.", subject,
                    stale->candidate, stale->detail));
  }
  if (answer.match == MatchKind::defaults) found.push_back(subject + ": no profile applies, so it gets its defaults");
  return found;
}

// Of the stale profiles that no selection has mentioned.
std::optional<std::string> other_stale_profiles(const ExportedProblem& problem, const std::string& mentioned) {
  std::vector<Answer> stale;
  for (const std::vector<Profile>* profiles : {&problem.profiles, &problem.withheld_profiles}) {
    for (const Profile& profile : *profiles) {
      Answer answer = problem.lookup->describe(profile);
      if (answer.is_stale() && answer.failure == nullptr) stale.push_back(std::move(answer));
    }
  }
  if (stale.empty()) return std::nullopt;
  const Answer& example = stale.front();
  if (stale.size() == 1 && mentioned.find(example.staleness.text()) != std::string::npos) return std::nullopt;
  return fmt::format("{}: the profile of {} is stale, because {}{}", problem.name(), example.profile->context.place(),
                     example.staleness.text(),
                     stale.size() > 1 ? fmt::format(" ({} more are stale too)", stale.size() - 1) : "");
}

}  // namespace

void refuse_undeliverable(const ExportedProblem& problem, const ExportFormat& format) {
  const ProblemRecord& record = problem.lookup->record();
  if (const std::optional<std::string> why = why_undeliverable(record)) {
    throw JobError(*why + "\nSettle it in " + record.location + " and tune again, or use `warpfit capture`.");
  }
  if (!format.sets_macros) return;
  std::vector<Configuration> configs;
  if (holds_selections(problem, format.content)) {
    for (const Selection& selection : problem.selections) configs.push_back(selection.answer.config);
  }
  if (holds_profiles(problem, format.content)) {
    for (const Profile& profile : problem.profiles) configs.push_back(profile.best.config);
  }
  for (const Configuration& config : configs) {
    const Configuration patched = values_needing_patch(record, config);
    if (patched.empty()) continue;
    throw InputError(
        fmt::format("{} was tuned to {} by editing a copy of its source, and --as {} cannot set that in yours\n"
                    "`warpfit export {} --as patch` gives the edit.",
                    problem.name(), patched.text(" "), format.name, shell_quote(problem.name())));
  }
}

std::vector<std::string> weaknesses_of(const ExportedProblem& problem, Content content) {
  std::vector<std::string> found;
  if (holds_selections(problem, content)) {
    for (const Selection& selection : problem.selections) {
      std::ranges::move(weaknesses_of(problem, selection), std::back_inserter(found));
    }
  }
  if (holds_profiles(problem, content)) {
    if (std::optional<std::string> more = other_stale_profiles(problem, join(found, "\n"))) found.push_back(*more);
  }
  return found;
}

std::vector<std::string> caveats_of(const ExportedProblem& problem, Content content) {
  const bool has_one_configuration = content == Content::selections || content == Content::kernel;
  bool is_unverified = !has_one_configuration && std::ranges::any_of(problem.profiles, is_online);
  std::vector<std::string> caveats;
  for (const Selection& selection : problem.selections) {
    Answer answer = selection.answer;
    is_unverified |= rests_on_online(*problem.lookup, answer);
    if (answer.match == MatchKind::exact) continue;
    // Those that are stale are weaknesses.
    std::erase_if(answer.passed_over, [](const Refusal& refusal) { return refusal.objection == Objection::stale; });
    for (const std::string& line : answer.refusal_lines()) caveats.push_back(problem.name() + ": " + line);

    const std::string& objective = problem.request.filter.objective;
    if (answer.match == MatchKind::defaults && !objective.empty() && objective != "time") {
      caveats.push_back("`warpfit tune` and `warpfit import` store such a profile when they are given --objective " +
                        shell_quote(objective));
    }
  }
  if (is_unverified) caveats.push_back(problem.name() + ": " + std::string(unverified_remark));
  return caveats;
}

}  // namespace warpfit
