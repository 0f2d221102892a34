// Which trials `warpfit query` lists.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "answers/query.hpp"
#include "core/objective.hpp"

namespace warpfit {

struct TrialListing {
  struct Source {
    Context context;
    bool stale = false;
    const Lookup* lookup = nullptr;
  };

  std::vector<Source> contexts;
  std::optional<Status> status;
  std::size_t top = 0;  // Unless 0, so many of each context's best by `objective`, in place of all in the order tried.
  std::string objective;
  std::vector<Objective> front;  // Unless empty, only the trials that no other beats on all of these.
};

// Fills in the listing's contexts. Throws InputError for a metric that none of their trials has.
void choose_contexts(TrialListing& listing, const Store& store, const Query& query);

// Times of different contexts are never ranked against each other.
void visit_trials(const Store& store, const TrialListing& listing, const TrialListing::Source& source,
                  const std::function<void(Trial&&)>& visit);

// A trial is also stale if the problem no longer allows its configuration, though the source is the same.
bool is_stale_trial(const TrialListing::Source& source, const Trial& trial);

}  // namespace warpfit
