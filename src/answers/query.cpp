#include "answers/query.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "answers/names.hpp"
#include "core/compilers.hpp"
#include "core/objective.hpp"
#include "core/text.hpp"
#include "db/rank.hpp"

namespace warpfit {
namespace {

void require_among(const std::string& what, const std::string& name, const std::set<std::string>& known) {
  if (!known.contains(name)) throw InputError(unknown_name(what, name, {known.begin(), known.end()}));
}

std::set<std::string> size_names(const Lookup& lookup) {
  std::set<std::string> names;
  for (const auto& [name, value] : lookup.record().default_size) names.insert(name);
  for (const Profile& profile : lookup.profiles()) {
    for (const auto& [name, value] : profile.context.size) names.insert(name);
  }
  return names;
}

void check_compiler(const Store& store, const Query& query) {
  if (query.request.filter.compiler.empty()) return;
  const std::vector<std::string> options = compiler_options();
  std::set<std::string> known(options.begin(), options.end());
  for (const Lookup& lookup : query.lookups) {
    for (const ContextSummary& summary : store.contexts(lookup.stored().name)) {
      known.insert(lower_case(compiler_kind(summary.context.compiler)));
    }
  }
  require_among("compiler", query.request.filter.compiler, known);
}

void check_objective(const Query& query) {
  if (query.request.filter.objective.empty()) return;
  std::set<std::string> metrics{"time"};
  for (const Lookup& lookup : query.lookups) {
    for (const Profile& profile : lookup.profiles()) {
      metrics.insert(Objective::parse(profile.objective).metric);
      for (const auto& [name, value] : profile.best.outcome.metrics) metrics.insert(name);
    }
  }
  require_among("metric", Objective::parse(query.request.filter.objective).metric, metrics);
}

// A problem falls back for a device that it was not tuned on if it was named, or if no problem has that device.
std::vector<DeviceIdentity> asked_devices(const Store& store, const Query& query, const Lookup& lookup) {
  if (query.devices.empty()) return lookup.devices();
  std::vector<DeviceIdentity> devices;
  for (const std::string& word : query.devices) {
    if (lower_case(word) == "all") return lookup.devices();
    for (const DeviceIdentity& device : devices_named(word, store, lookup)) {
      const auto has_it = [&](const Lookup& one) { return std::ranges::count(one.devices(), device) > 0; };
      const bool is_wanted = query.names_problems || has_it(lookup) || std::ranges::none_of(query.lookups, has_it);
      if (is_wanted && std::ranges::count(devices, device) == 0) devices.push_back(device);
    }
  }
  return devices;
}

// Sizes rising, and within one, in the lookup's own order.
std::vector<Answer> profiles_of_device(const Lookup& lookup, const Request& request) {
  std::vector<const Profile*> profiles;
  for (const Profile& profile : lookup.profiles()) {
    if (profile.context.device == request.device && request.filter.allows(profile)) profiles.push_back(&profile);
  }
  const auto size_of = [](const Profile* one) {
    return std::vector(one->context.size.begin(), one->context.size.end());
  };
  const auto rank_of = [&](const Profile* one) {
    return Rank{.trust = trust_rank(*one, lookup.definition(), request), .mode = mode_rank(one->context)};
  };
  std::ranges::stable_sort(profiles, [&](const Profile* a, const Profile* b) {
    return size_of(a) != size_of(b) ? size_of(a) < size_of(b) : rank_of(a) < rank_of(b);
  });
  std::vector<Answer> answers;
  answers.reserve(profiles.size());
  for (const Profile* profile : profiles) answers.push_back(lookup.describe(*profile, request));
  return answers;
}

// If the file's default size has changed, the profile that now answers for it is listed as that answer.
void mark_new_default_size(std::vector<Answer>& listed, const Lookup& lookup, const Request& request,
                           const Store::Notice& notice) {
  const std::optional<ProblemRecord>& tuned = lookup.stored().measured;
  if (!tuned || tuned->default_size == lookup.record().default_size) return;
  const Answer answer = lookup.find(request);
  if (answer.match == MatchKind::exact) return;
  notice(fmt::format("{} now has the default size {}, which was not tuned on {}", lookup.stored().name,
                     answer.size.text(), request.device.name));
  const auto row = std::ranges::find(listed, answer.profile, &Answer::profile);
  if (row != listed.end()) *row = answer;
}

// Where a listed profile has failed, and no other is at its size, lists what answers there in its place.
void add_replacements(std::vector<Answer>& listed, const Lookup& lookup, Request request) {
  std::set<std::string> sizes;
  for (std::size_t i = 0, end = listed.size(); i < end; ++i) {
    request.size = listed[i].size;
    if (listed[i].failure == nullptr || !sizes.insert(request.size.key()).second) continue;
    Answer answer = lookup.find(request);
    if (answer.match != MatchKind::exact && answer.match != MatchKind::defaults) listed.push_back(std::move(answer));
  }
}

std::vector<Answer> answers_for_device(const Query& query, const Lookup& lookup, const DeviceIdentity& device,
                                       const Store::Notice& notice) {
  Request request = query.request;
  request.device = device;
  std::vector<Answer> answers;
  const bool lists_profiles = query.sizes.empty() && std::ranges::count(lookup.devices(), device) > 0;
  if (lists_profiles) {
    answers = profiles_of_device(lookup, request);
    mark_new_default_size(answers, lookup, request, notice);
    add_replacements(answers, lookup, request);
    return answers;
  }
  for (const Size& size : query.sizes_for(lookup)) {
    request.size = size;
    answers.push_back(lookup.find(request));
  }
  return answers;
}

std::string why_left_out(const Answer& answer) {
  const Context& failed = answer.failure->context;
  return fmt::format("{} on {}: the {} is left out, because it gave {} there", failed.problem, failed.place(),
                     answer.profile != nullptr ? "profile for " + answer.profile->objective : "default configuration",
                     to_string(answer.failure->status));
}

}  // namespace

std::vector<Size> Query::sizes_for(const Lookup& lookup) const {
  if (sizes.empty()) return {Size()};
  const std::set<std::string> names = size_names(lookup);
  const auto is_known = [&](const NamedValues::Entry& entry) { return names.contains(entry.first); };
  std::vector<Size> own;
  for (const Size& size : sizes) {
    if (std::ranges::all_of(size, is_known)) own.push_back(size_to_look_up(lookup, size));
  }
  return own;
}

void check_filters(const Store& store, const Query& query) {
  check_compiler(store, query);
  if (query.lookups.empty()) return;
  std::set<std::string> names;
  for (const Lookup& lookup : query.lookups) names.merge(size_names(lookup));
  for (const Size& size : query.sizes) {
    for (const auto& [name, value] : size) require_among("size", name, names);
  }
}

AnswerListing list_answers(const Store& store, const Query& query, const Store::Notice& notice) {
  check_objective(query);
  AnswerListing listing;
  for (const Lookup& lookup : query.lookups) {
    for (const DeviceIdentity& device : asked_devices(store, query, lookup)) {
      for (Answer& answer : answers_for_device(query, lookup, device, notice)) {
        if (answer.failure == nullptr) {
          listing.rows.push_back({&lookup, device, std::move(answer)});
          continue;
        }
        notice(why_left_out(answer));
        listing.has_gap |= answer.match == MatchKind::defaults;
      }
    }
  }
  return listing;
}

}  // namespace warpfit
