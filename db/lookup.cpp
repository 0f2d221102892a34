// What a stored profile is worth now: whether it is stale, and whether it has failed. find.cpp chooses among them.
#include "db/lookup.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "core/text.hpp"
#include "core/verified.hpp"
#include "db/rank.hpp"

namespace warpfit {
namespace {

constexpr const char* other_source_reason = "the problem's source, flags or data have changed since it was tuned";

bool is_word_size(const Value& value) { return value.is_string() || value.is_bool(); }

void sort_devices(std::vector<DeviceIdentity>& devices) {
  const auto order = [](const DeviceIdentity& device) {
    return std::tie(device.name, device.arch, device.units, device.backend, device.is_cpu);
  };
  std::ranges::sort(devices, [&](const auto& a, const auto& b) { return order(a) < order(b); });
  devices.erase(std::ranges::unique(devices).begin(), devices.end());
}

void mark_stale(Answer& answer, const std::vector<std::string>& changes) {
  for (const std::string& change : changes) {
    answer.stale = true;
    answer.reason += "\nstale: " + change;
    answer.stale_reason += (answer.stale_reason.empty() ? "" : "; ") + change;
  }
}

ProblemRecord current_record(const StoredProblem& problem, const std::optional<Definition>& definition) {
  ProblemRecord stored = problem.measured.value_or(problem.recorded.value_or(ProblemRecord{.name = problem.name}));
  if (!definition) return stored;
  ProblemRecord record = definition->record;
  if (record.fingerprint.empty()) record.fingerprint = stored.fingerprint;
  // A recording may have sizes that the file does not name.
  if (!problem.measured) record.default_size = record.default_size.with(stored.default_size).with(record.default_size);
  return record;
}

}  // namespace

std::string_view to_string(MatchKind match) {
  constexpr std::array<std::string_view, 5> names = {"exact", "nearest_size", "same_architecture", "portable",
                                                     "default"};
  return names.at(static_cast<std::size_t>(match));
}

Size words_of(const Size& size) {
  Size words;
  for (const auto& [name, value] : size) {
    if (is_word_size(value)) words.set(name, value);
  }
  return words;
}

Configuration with_parameters_of(const Configuration& defaults, const Configuration& config, bool measured) {
  if (!measured || defaults.empty()) return defaults.with(config);
  Configuration current = defaults;
  for (const auto& [name, value] : config) {
    if (defaults.find(name) != nullptr) current.set(name, value);
  }
  return current;
}

bool ProfileFilter::allows(const Context& context) const {
  return (timing.empty() || timing == context.timing) && (!origin || *origin == context.origin) &&
         (compiler.empty() || names_compiler(compiler, context.compiler));
}

bool ProfileFilter::allows(const Profile& profile) const {
  return (objective.empty() || objective == profile.objective) && allows(profile.context);
}

// They are ranked by time, over every mode, compiler and origin.
bool ProfileFilter::allows_fallbacks() const {
  return (objective.empty() || objective == "time") && timing.empty() && compiler.empty() && !origin;
}

Lookup::Lookup(StoredProblem problem, std::optional<Definition> definition)
    : problem_(std::move(problem)), definition_(std::move(definition)), record_(current_record(problem_, definition_)) {
  for (const std::string& text : record_.constraints) constraints_.emplace_back(text, Place{record_.location});
  for (const Profile& profile : problem_.profiles) {
    if (devices_.empty() || devices_.back() != profile.context.device) devices_.push_back(profile.context.device);
  }
  sort_devices(devices_);
  problem_.known_devices.insert(problem_.known_devices.end(), devices_.begin(), devices_.end());
  sort_devices(problem_.known_devices);
  for (std::size_t i = 0; i < problem_.failures.size(); ++i) {
    failures_by_config_.emplace(problem_.failures[i].config.key(), i);
  }

  if (!definition_ || !definition_->fingerprint_at) return;
  std::map<std::string, const Size*> sizes_with_data;
  for (const Profile& profile : problem_.profiles) {
    const Context& context = profile.context;
    if (!data_part(context.fingerprint).empty()) sizes_with_data.emplace(context.size.key(), &context.size);
  }
  for (const auto& [key, size] : sizes_with_data) {
    if (const auto fingerprint = definition_->fingerprint_at(*size))
      problem_.latest_data[key] = data_part(*fingerprint);
  }
}

bool Lookup::has_other_source(const Context& context, const Request& request) const {
  if (context.origin != Origin::measured) return false;
  // A program that tunes itself gives a version in place of source, so a problem file says nothing about it.
  const bool by_file = definition_ && context.timing != online_timing;
  std::string_view current = request.fingerprint;
  if (current.empty() && problem_.measured) current = by_file ? record_.fingerprint : problem_.measured->fingerprint;
  if (!current.empty() && source_part(current) != source_part(context.fingerprint)) return true;

  const std::string_view data = data_part(context.fingerprint);
  if (data.empty()) return false;
  if (!data_part(current).empty() && full_size(request.size, context.device.is_cpu) == context.size) {
    return data != data_part(current);
  }
  const auto latest = problem_.latest_data.find(context.size.key());
  return latest != problem_.latest_data.end() && latest->second != data;
}

std::vector<std::string> Lookup::context_changes(const Context& context, const Request& request) const {
  std::vector<std::string> changes;
  if (context.origin != Origin::measured) return changes;
  if (has_other_source(context, request)) changes.emplace_back(other_source_reason);
  const auto differs = [](const std::string& now, const std::string& then) { return !now.empty() && now != then; };
  // A CUDA driver is stored as "580.65 (CUDA 13.0)", and a caller may know either part alone.
  if (differs(request.driver, context.driver) && !context.driver.starts_with(request.driver + " (") &&
      !context.driver.ends_with("(" + request.driver + ")")) {
    changes.push_back("the driver was " + context.driver + " and is " + request.driver);
  }
  if (differs(request.compiler, context.compiler)) {
    changes.push_back("the compiler was " + context.compiler + " and is " + request.compiler);
  }
  return changes;
}

std::vector<std::string> Lookup::parameter_changes(const Configuration& config, bool measured) const {
  std::vector<std::string> changes;
  for (const auto& [name, value] : record_.defaults) {
    if (config.find(name) != nullptr) continue;
    changes.push_back("it was tuned without the parameter " + name + ", and was never run with " + name + "=" +
                      value.text());
  }
  for (const auto& [name, value] : config) {
    if (!record_.defaults.empty() && record_.defaults.find(name) == nullptr) {
      changes.push_back((measured ? "the problem no longer has the parameter " : "the problem has no parameter ") +
                        name);
    } else if (definition_ && !lists_values({{name, value}})) {
      changes.push_back("the problem does not list " + name + "=" + value.text());
    }
  }
  return changes;
}

bool Lookup::lists_values(const Configuration& config) const {
  return !definition_ || std::ranges::all_of(config, [&](const NamedValues::Entry& entry) {
    const auto listed = definition_->values.find(entry.first);
    return listed == definition_->values.end() || std::ranges::count(listed->second, entry.second) > 0;
  });
}

bool Lookup::is_stale(const Context& context, const Request& request) const {
  return !context_changes(context, request).empty();
}

bool Lookup::is_stale(const Context& context, const Configuration& config, const Request& request) const {
  return is_stale(context, request) || !parameter_changes(config, context.origin == Origin::measured).empty();
}

Answer Lookup::describe(const Profile& profile, const Request& request) const {
  const Context& context = profile.context;
  const bool measured = context.origin == Origin::measured;
  Answer answer{.match = MatchKind::exact,
                .config = record_.defaults.with(profile.best.config),
                .size = context.size,
                .profile = &profile};
  answer.was_run = with_parameters_of(record_.defaults, profile.best.config, measured) == profile.best.config;
  answer.reason = std::string(to_string(context.origin)) + " on " + context.device.name +
                  (context.size.empty() ? "" : " at " + context.size.text());
  if (context.timing == online_timing) {
    answer.reason += "\n" + std::string(unverified_remark);
  }
  mark_stale(answer, context_changes(context, request));
  mark_stale(answer, parameter_changes(profile.best.config, measured));
  if (is_verified(context) && definition_ && definition_->changes_since)
    mark_stale(answer, definition_->changes_since(profile));

  if ((measured || definition_) && !constraints_.empty()) {
    const NamedValues scope = record_.default_size.with(context.size)
                                  .with(answer.config)
                                  .with(device_scope(profile.device_facts, context.device));
    if (const Expression* broken = broken_constraint(constraints_, scope)) {
      mark_stale(answer, {"it breaks the constraint " + broken->text()});
    }
  }
  for (const KnownFailure* failure : failures_of(answer)) {
    const bool there = failure->context.size == context.size && same_hardware(context.device, failure->context.device);
    if (there && rules_out(*failure, answer, request)) answer.failure = failure;
  }
  return answer;
}

Answer Lookup::describe(const Fallback& fallback, const Request& request) const {
  const bool measured = problem_.measured.has_value();
  Answer answer{.match = MatchKind::portable, .config = record_.defaults.with(fallback.config), .fallback = &fallback};
  answer.was_run = with_parameters_of(record_.defaults, fallback.config, measured) == fallback.config;
  answer.reason = "no profile fits this device or its architecture; this configuration failed nowhere, and ran in " +
                  std::to_string(fallback.measured) + " of " + std::to_string(fallback.cases) + " stored cases";
  const std::string_view current = request.fingerprint.empty() ? record_.fingerprint : request.fingerprint;
  if (fallback.stale || (measured && source_part(current) != problem_.measured->fingerprint)) {
    mark_stale(answer, {other_source_reason});
  }
  mark_stale(answer, parameter_changes(fallback.config, measured));
  return answer;
}

std::vector<const KnownFailure*> Lookup::failures_of(const Answer& answer) const {
  std::vector<const KnownFailure*> failures;
  if (failures_by_config_.empty()) return failures;
  for (const Configuration& config : forms_of(answer, record_.defaults)) {
    const auto [first, last] = failures_by_config_.equal_range(config.key());
    for (auto entry = first; entry != last; ++entry) failures.push_back(&problem_.failures[entry->second]);
  }
  return failures;
}

bool Lookup::rules_out(const KnownFailure& failure, const Answer& answer, const Request& request) const {
  const Context& failed = failure.context;
  const Context* tuned = answer.profile != nullptr ? &answer.profile->context : nullptr;
  if (std::ranges::count(forms_of(answer, record_.defaults), failure.config) == 0) return false;
  if (tuned != nullptr && *tuned == failed) return true;
  if (failure.worked_since) return false;

  const bool measured = tuned != nullptr && tuned->origin == Origin::measured;
  if (failed.origin != Origin::measured) {
    // Another tuner's file does not say what source it ran, so it does not outweigh a run that was verified here.
    return !measured || tuned->timing == online_timing || !(tuned->size == failed.size) ||
           !same_hardware(tuned->device, failed.device);
  }
  // A failure of other source does not count, unless the answer comes from that source too.
  if (!has_other_source(failed, request)) return true;
  if (measured) return source_part(tuned->fingerprint) == source_part(failed.fingerprint) && answer.stale;
  return (answer.fallback != nullptr && answer.fallback->stale) ||
         (problem_.measured && problem_.measured->fingerprint == failed.fingerprint);
}

DeviceIdentity Lookup::identify(const DeviceIdentity& asked) const {
  DeviceIdentity named = asked;
  const bool name_alone = asked.arch.empty() && asked.units == 0 && asked.backend.empty() && !asked.is_cpu;
  if (name_alone && std::ranges::count(devices_, asked) == 0) {
    named = common_device(prefer_tuned(matching_devices(asked.name, problem_.known_devices), devices_));
  }
  if (named.name.empty() || (!named.arch.empty() && named.units > 0)) return named;

  // The rest comes from the stored devices of that name: the whole card, where there are slices of it too.
  DeviceIdentity known = named;
  for (const DeviceIdentity& stored : devices_) {
    DeviceIdentity probe = named;
    probe.units = 0;
    if (named.arch.empty() && !named.is_cpu) probe.is_cpu = stored.is_cpu;
    if (kinship(probe, stored) != Kinship::same_name) continue;
    known.is_cpu = stored.is_cpu;
    if (known.arch.empty()) known.arch = stored.arch;
    if (named.units == 0) known.units = std::max(known.units, stored.units);
  }
  return known;
}

Size Lookup::full_size(const Size& overrides, bool on_cpu) const {
  Size size = record_.default_size;
  if (on_cpu) size = size.with(definition_ ? definition_->cpu_size : problem_.cpu_size);
  for (const auto& [name, value] : overrides) {
    // A built-in or a recording may store sizes that the default size lacks.
    const Value* example = record_.default_size.find(name);
    for (auto profile = profiles().begin(); example == nullptr && profile != profiles().end(); ++profile) {
      example = profile->context.size.find(name);
    }
    if (example == nullptr) {
      throw InputError("problem " + problem_.name + ": " + unknown_name("size", name, record_.default_size.names()));
    }
    if (!is_word_size(*example) && (value.is_string() || !std::isfinite(value.as_double()))) {
      throw InputError("problem " + problem_.name + ": size " + name + " is a number, not '" + value.text() + "'");
    }
    // The tuner stores a word that reads as a number as a word. Recordings may have either.
    size.set(name, problem_.measured && example->is_string() ? Value(value.text()) : value);
  }
  return size;
}

}  // namespace warpfit
