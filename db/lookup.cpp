#include "db/lookup.hpp"

#include <algorithm>
#include <array>

#include "core/constraints.hpp"
#include "core/delivery.hpp"
#include "core/verified.hpp"
#include "db/failure_rule.hpp"
#include "db/rank.hpp"
#include "db/reach.hpp"

namespace warpfit {
namespace {

std::string name_of_candidate(const Answer& candidate) {
  if (candidate.profile != nullptr) return "the profile of " + candidate.profile->context.place();
  return "the portable " + candidate.config.text();
}

std::string text_of_failure(const KnownFailure& failure) {
  return "gave " + std::string(to_string(failure.status)) + " on " + failure.context.place();
}

// A candidate stands for several configurations once the problem's parameters have changed: the stored one, the one
// that is given, and that one without the parameters that the problem lacks. An export gives yet another where an
// argument was fixed. A failure of any of them counts.
std::vector<Configuration> forms_of(const Answer& candidate, const ProblemRecord& record) {
  std::vector<Configuration> forms{candidate.config};
  const auto add = [&](const Configuration& form) {
    if (std::ranges::count(forms, form) == 0) forms.push_back(form);
  };
  if (candidate.profile != nullptr) add(candidate.profile->best.config);
  if (candidate.fallback != nullptr) add(candidate.fallback->config);
  add(with_parameters_of(record.defaults, candidate.config, true));
  add(with_no_argument_fixed(record, candidate.config));
  return forms;
}

// The store ranked its portable configurations for the problem as it was last tuned. They rest on the trials of every
// context, so they are stale as soon as an edit to the file makes any profile stale.
Staleness changes_since_last_tuning(const StoredProblem& problem, const Definition& today) {
  if (!problem.current || !problem.measured) return {};
  const Definition then({.name = problem.name,
                         .measured = problem.measured,
                         .latest_data = problem.latest_data,
                         .device_facts = problem.device_facts});
  // A program that tunes itself leaves no fingerprint.
  if (const std::string& tuned = problem.measured->fingerprint; !tuned.empty()) {
    Staleness changes = staleness_of(Context{.fingerprint = tuned}, today);
    if (changes.any()) return changes;
  }
  for (const Profile& profile : problem.profiles) {
    if (!profile.context.is_measured() || profile.objective != "time") continue;
    const Staleness changes = staleness_of(profile, today);
    if (!changes.any() || staleness_of(profile, then).any()) continue;
    Staleness inherited;
    inherited.add(changes.reasons().front().change, "it was chosen before an edit that made a profile stale");
    return inherited;
  }
  return {};
}

}  // namespace

std::string_view to_string(MatchKind match) {
  constexpr std::array<std::string_view, 5> names = {"exact", "nearest_size", "same_architecture", "portable",
                                                     "default"};
  return names.at(static_cast<std::size_t>(match));
}

std::string_view to_string(Objection objection) {
  constexpr std::array<std::string_view, 8> names = {"failed_at_own_size", "failed_here",   "stale",
                                                     "breaks_constraint",  "own_size_only", "wrong_elsewhere",
                                                     "not_checked_here",   "over_limit"};
  return names.at(static_cast<std::size_t>(objection));
}

std::string Refusal::text() const {
  return "passed over " + candidate + " (" + std::string(to_string(objection)) + "): " + detail;
}

const Refusal* Answer::stale_candidate() const {
  const auto found = std::ranges::find(passed_over, Objection::stale, &Refusal::objection);
  return found == passed_over.end() ? nullptr : &*found;
}

std::vector<std::string> Answer::refusal_lines() const {
  // A long list would bury the answer.
  constexpr std::size_t most_lines = 5;
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < std::min(most_lines, passed_over.size()); ++i) lines.push_back(passed_over[i].text());
  return lines;
}

std::string Answer::explanation() const {
  std::string text = basis;
  for (const Staleness::Reason& reason : staleness.reasons()) text += "\nstale: " + reason.text;
  for (const std::string& line : refusal_lines()) text += "\n" + line;
  return text;
}

Lookup::Lookup(StoredProblem problem)
    : problem_(std::move(problem)),
      definition_(problem_),
      fallback_staleness_(changes_since_last_tuning(problem_, definition_)) {
  for (const Profile& profile : problem_.profiles) {
    if (devices_.empty() || devices_.back() != profile.context.device) devices_.push_back(profile.context.device);
  }
  sort_distinct_devices(devices_);
  problem_.known_devices.insert(problem_.known_devices.end(), devices_.begin(), devices_.end());
  sort_distinct_devices(problem_.known_devices);
  for (std::size_t i = 0; i < problem_.failures.size(); ++i) {
    failures_by_config_.emplace(problem_.failures[i].config.key(), i);
  }
}

Answer Lookup::find(const Request& request) const {
  const DeviceIdentity device = identify(request.device);
  const Size size = full_size(request.size, device.is_cpu);
  std::vector<Refusal> passed_over;

  std::optional<Answer> answer = first_profile(device, size, request, passed_over);
  if (!answer) answer = first_portable(device, size, request, passed_over);
  if (!answer) answer = default_answer(device, size, request);

  if (answer->match != MatchKind::exact) answer->size = size;
  answer->passed_over = std::move(passed_over);
  return std::move(*answer);
}

std::optional<Refusal> Lookup::objection_to(const Answer& candidate, const DeviceIdentity& device, const Size& size,
                                            const Request& request) const {
  const auto refusal = [&](Objection objection, std::string detail) {
    return Refusal{objection, std::move(detail), name_of_candidate(candidate)};
  };
  if (candidate.failure != nullptr) {
    return refusal(Objection::failed_at_own_size, "it " + text_of_failure(*candidate.failure));
  }
  if (const KnownFailure* failure = failure_at(candidate, device, size, request)) {
    return refusal(Objection::failed_here, "it " + text_of_failure(*failure));
  }
  if (candidate.staleness.problem_changed() && !request.allow_stale) {
    return refusal(Objection::stale, candidate.staleness.text());
  }

  // The conditions read the facts of the device that was tuned. A portable configuration has no such device.
  std::vector<NamedValues> scopes =
      candidate.profile != nullptr ? std::vector{candidate.profile->device_facts} : stored_device_facts(device.is_cpu);
  for (NamedValues& scope : scopes) {
    scope = size.with(candidate.config).with(device_scope(scope, device)).with(request.device_facts);
    if (const Expression* broken = broken_constraint(definition_.constraints(), scope)) {
      return refusal(Objection::breaks_constraint, "it breaks " + broken->text());
    }
  }
  if (const std::optional<SizeLimit>& limit = candidate.size_limit) {
    const Size usual = full_size({}, device.is_cpu);
    const auto is_asked = [&](const Size& allowed) { return is_same_size(size, usual, allowed); };
    if (std::ranges::none_of(limit->sizes, is_asked))
      return refusal(limit->elsewhere.objection, limit->elsewhere.detail);
  }
  for (const NamedValues& scope : scopes) {
    if (const Expression* broken = broken_constraint(definition_.launch_limits(), scope)) {
      return refusal(Objection::over_limit, "its launch needs " + broken->text());
    }
  }
  return std::nullopt;
}

std::optional<Answer> Lookup::first_profile(const DeviceIdentity& device, const Size& size, const Request& request,
                                            std::vector<Refusal>& passed_over) const {
  for (const auto& [rank, profile] : ranked_profiles(problem_.profiles, definition_, device, size, request)) {
    Answer candidate = describe(*profile, request);
    if (std::optional<Refusal> refusal = objection_to(candidate, device, size, request)) {
      passed_over.push_back(std::move(*refusal));
      continue;
    }
    if (rank.other_device) {
      candidate.match = MatchKind::same_architecture;
      candidate.basis += "\nthis device has no profile that fits, and that one has its architecture";
    } else if (rank.other_size) {
      candidate.match = MatchKind::nearest_size;
      candidate.basis += "\nof the sizes tuned on this device, that is the nearest one that fits";
    }
    return candidate;
  }
  return std::nullopt;
}

std::optional<Answer> Lookup::first_portable(const DeviceIdentity& device, const Size& size, const Request& request,
                                             std::vector<Refusal>& passed_over) const {
  if (!request.filter.allows_fallbacks()) return std::nullopt;
  for (const Fallback& fallback : problem_.fallbacks) {
    const bool has_same_words = size_distance(size, fallback.words).has_value();
    if (fallback.is_cpu != device.is_cpu || !has_same_words) continue;
    Answer candidate = describe(fallback, request);
    std::optional<Refusal> refusal = objection_to(candidate, device, size, request);
    // Even --allow-stale gives no value that was removed, where nobody chose it for this device.
    if (!refusal && !definition_.unlisted_values(candidate.config).empty()) {
      refusal = {Objection::stale, candidate.staleness.text(), name_of_candidate(candidate)};
    }
    if (!refusal) return candidate;
    // The store keeps dozens of these, and one that is refused for the same reason as the last is not worth a line.
    const bool is_repeat = !passed_over.empty() && passed_over.back().detail == refusal->detail;
    if (!is_repeat) passed_over.push_back(std::move(*refusal));
  }
  return std::nullopt;
}

Answer Lookup::default_answer(const DeviceIdentity& device, const Size& size, const Request& request) const {
  Answer answer{.config = definition_.default_at(size, definition_.facts_of(device).with(request.device_facts))};
  answer.basis = std::string("nothing stored for ") + (device.is_cpu ? "a CPU" : "a GPU") + " fits";
  if (!size.empty()) answer.basis += " " + size.text();
  answer.failure = failure_at(answer, device, size, request);
  if (answer.failure != nullptr) {
    answer.basis += ", and the default " + answer.config.text() + " " + text_of_failure(*answer.failure);
  }
  return answer;
}

Answer Lookup::describe(const Profile& profile, const Request& request) const {
  const Context& context = profile.context;
  const Configuration& stored = profile.best.config;
  Answer answer{.match = MatchKind::exact,
                .config = record().defaults.with(stored),
                .size = context.size,
                .profile = &profile,
                .staleness = staleness_of(profile, definition_, request),
                .basis = std::string(to_string(context.origin)) + " on " + context.place(),
                .was_run = with_parameters_of(record().defaults, stored, context.is_measured()) == stored};
  if (context.is_online()) answer.basis += "\n" + std::string(unverified_remark);

  const std::vector<const KnownFailure*> failures = failures_against(answer, request);
  for (const KnownFailure* failure : failures) {
    const Context& failed = failure->context;
    if (failed.size == context.size && same_hardware(context.device, failed.device)) answer.failure = failure;
  }
  answer.size_limit = size_limit_of(profile, failures);
  return answer;
}

Answer Lookup::describe(const Fallback& fallback, const Request& request) const {
  const bool measured = problem_.measured.has_value();
  Answer answer{.match = MatchKind::portable,
                .config = record().defaults.with(fallback.config),
                .fallback = &fallback,
                .staleness = fallback_staleness_,
                .was_run = with_parameters_of(record().defaults, fallback.config, measured) == fallback.config};
  answer.basis = "no profile fits this device or its architecture; this configuration failed nowhere, and ran in " +
                 std::to_string(fallback.measured) + " of " + std::to_string(fallback.cases) + " stored cases";

  const std::string_view built = source_part(request.fingerprint);
  const bool is_other_build =
      measured && !built.empty() && built != problem_.measured->fingerprint && built != record().program_version;
  if ((fallback.stale || is_other_build) && !answer.staleness.any()) {
    answer.staleness.add(Change::source, "the problem's source, flags or data have changed since it was tuned");
  }
  answer.staleness.add(staleness_of(fallback.config, definition_));
  answer.size_limit = size_limit_of(fallback, problem_.profiles, definition_, failures_against(answer, request));
  return answer;
}

std::vector<const KnownFailure*> Lookup::failures_against(const Answer& candidate, const Request& request) const {
  std::vector<const KnownFailure*> failures;
  if (failures_by_config_.empty()) return failures;
  const Support support{.profile = candidate.profile != nullptr ? &candidate.profile->context : nullptr,
                        .is_outdated = candidate.staleness.has(Change::source)};
  for (const Configuration& config : forms_of(candidate, record())) {
    const auto [first, last] = failures_by_config_.equal_range(config.key());
    for (auto entry = first; entry != last; ++entry) {
      const KnownFailure& failure = problem_.failures[entry->second];
      if (counts(bearing_of(failure, support, definition_, request))) failures.push_back(&failure);
    }
  }
  return failures;
}

const KnownFailure* Lookup::failure_at(const Answer& candidate, const DeviceIdentity& device, const Size& size,
                                       const Request& request) const {
  for (const KnownFailure* failure : failures_against(candidate, request)) {
    const Context& failed = failure->context;
    if (could_be(device, failed.device) && is_same_size(size, full_size({}, device.is_cpu), failed.size))
      return failure;
  }
  return nullptr;
}

DeviceIdentity Lookup::identify(const DeviceIdentity& asked) const {
  return completed_device(asked, devices_, problem_.known_devices);
}

std::vector<NamedValues> Lookup::stored_device_facts(bool is_cpu) const {
  std::vector<NamedValues> distinct;
  const DeviceIdentity* last_device = nullptr;
  for (const Profile& profile : problem_.profiles) {
    const DeviceIdentity& device = profile.context.device;
    if (device.is_cpu != is_cpu || profile.device_facts.empty()) continue;
    if (last_device != nullptr && *last_device == device) continue;
    last_device = &device;
    if (std::ranges::count(distinct, profile.device_facts) == 0) distinct.push_back(profile.device_facts);
  }
  if (distinct.empty()) distinct.emplace_back();
  return distinct;
}

}  // namespace warpfit
