// A small store of profiles alone, to ship beside a simulation that uses the runtime.

#include "exports/writers.hpp"

namespace warpfit {
namespace {

// The runtime has no problem file, so the snapshot takes the file's word as its record. Withheld profiles stay in it,
// since the runtime passes them over by the same rule, and can then say why.
StoredProblem as_judged(const ExportedProblem& problem) {
  const Lookup& lookup = *problem.lookup;
  StoredProblem stored = lookup.stored();
  stored.profiles = problem.profiles;
  stored.profiles.insert(stored.profiles.end(), problem.withheld_profiles.begin(), problem.withheld_profiles.end());

  ProblemRecord record = lookup.record();
  record.data_by_size = stored.latest_data.with(record.data_by_size);
  (stored.measured ? stored.measured : stored.recorded) = std::move(record);
  stored.cpu_size = lookup.full_size({}, true);
  // The snapshot has no earlier record by which to tell that the trials behind these are stale.
  for (Fallback& fallback : stored.fallbacks) fallback.stale = lookup.describe(fallback).is_stale();
  return stored;
}

}  // namespace

std::string write_sqlite(const Export& what) {
  std::vector<StoredProblem> problems;
  for (const ExportedProblem& problem : what.problems) problems.push_back(as_judged(problem));
  return snapshot(problems);
}

}  // namespace warpfit
