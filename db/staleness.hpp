// The one rule for what is stale. Lookups, `check`, `db prune`, the studies and the SQL views all take its verdicts.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "db/definition.hpp"

namespace warpfit {

// What is no longer as it was when a result was measured.
enum class Change : std::uint8_t {
  source,        // The source, flags or launches; or the version of a program that tunes itself.
  data,          // The files that its size reads.
  reference,     // The default configuration, where results were judged against its results.
  parameters,    // The problem has gained or lost one.
  values,        // The problem no longer lists one of its values.
  constraint,    // It now breaks a constraint at its own size.
  formula,       // The formula of its objective.
  faster_known,  // A faster configuration has come to light, which puts it past its --max-slowdown.
  driver,
  compiler,
};

std::string_view to_string(Change change);

class Staleness {
 public:
  struct Reason {
    Change change;
    std::string text;
  };

  void add(Change change, std::string text) { reasons_.push_back({change, std::move(text)}); }
  void add(const Staleness& more) { reasons_.insert(reasons_.end(), more.reasons_.begin(), more.reasons_.end()); }

  const std::vector<Reason>& reasons() const { return reasons_; }
  bool any() const { return !reasons_.empty(); }
  bool has(Change change) const;
  // The result may no longer be right, so it does not answer. A new driver or compiler alone only flags it.
  bool problem_changed() const;
  // On one line.
  std::string text() const;

 private:
  std::vector<Reason> reasons_;
};

// Of everything that was measured in a context: its source, data and reference, and the request's driver and compiler.
// A recording has none of these, so its context is never stale.
Staleness staleness_of(const Context& context, const Definition& problem, const Request& request = {});
// Of a configuration alone, wherever it ran: its parameters and values.
Staleness staleness_of(const Configuration& config, const Definition& problem);
// Whether the problem no longer allows a trial's configuration. A recording's trials are taken as they are.
bool is_outside_problem(const Context& context, const Configuration& config, const Definition& problem);
// Whether a trial that is faster than any it knew of makes a profile too slow for its --max-slowdown.
bool is_past_its_slowdown(const Profile& profile);
// Whether its source, data, driver, compiler or parameters have changed. This evaluates no expression, so a lookup can
// afford it for every profile that it ranks.
bool is_plainly_stale(const Profile& profile, const Definition& problem, const Request& request);
// All of the above, and what its choice rested on.
Staleness staleness_of(const Profile& profile, const Definition& problem, const Request& request = {});

}  // namespace warpfit
