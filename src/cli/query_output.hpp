// How `query` prints profiles and trials.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "core/objective.hpp"
#include "db/store.hpp"

namespace warpfit {

struct QueryRow {
  const Lookup* lookup = nullptr;
  DeviceIdentity asked_device;
  Answer answer;
};

void print_answers(const std::vector<QueryRow>& rows, const std::string& format, bool explain);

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

// Returns how many it printed.
std::size_t print_trials(const Store& store, const TrialListing& listing, const std::string& format);

}  // namespace warpfit
