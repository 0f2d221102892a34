// A small store of profiles alone, to ship beside a simulation that uses the runtime.
#include <algorithm>

#include "db/unverified.hpp"
#include "exports/writers.hpp"

namespace warpfit {
namespace {

// The runtime has no problem file, so the snapshot takes the file's word as its record.
StoredProblem as_judged(const ExportedProblem& problem) {
  const Lookup& lookup = *problem.lookup;
  StoredProblem stored = lookup.stored();
  std::optional<ProblemRecord>& record = stored.measured ? stored.measured : stored.recorded;
  if (record) {
    const std::string fingerprint = record->fingerprint;
    record = lookup.record();
    if (!stored.measured || std::ranges::any_of(problem.profiles, is_online)) record->fingerprint = fingerprint;
    stored.cpu_size = lookup.full_size({}, true);
  }

  stored.fallbacks.clear();
  for (const Fallback& fallback : lookup.stored().fallbacks) {
    const Answer answer = lookup.describe(fallback);
    if (!lookup.lists_values(answer.config)) continue;
    stored.fallbacks.push_back(fallback);
    stored.fallbacks.back().stale = answer.stale;
  }

  // A record cannot say that a value was removed or that one size's data changed, but another fingerprint can.
  stored.latest_data.clear();
  const Lookup by_record(stored);
  stored.profiles = problem.profiles;
  for (Profile& profile : stored.profiles) {
    if (lookup.is_stale(profile.context, profile.best.config) &&
        !by_record.is_stale(profile.context, profile.best.config)) {
      profile.context.fingerprint.insert(0, "stale-");
    }
  }
  return stored;
}

}  // namespace

std::string write_sqlite(const Export& what) {
  std::vector<StoredProblem> problems;
  for (const ExportedProblem& problem : what.problems) problems.push_back(as_judged(problem));
  return snapshot(problems);
}

}  // namespace warpfit
