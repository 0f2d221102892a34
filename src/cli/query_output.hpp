// How `query` prints profiles and trials.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "answers/trial_listing.hpp"

namespace warpfit {

void print_answers(const std::vector<QueryRow>& rows, const std::string& format, bool explain);

// Returns how many it printed.
std::size_t print_trials(const Store& store, const TrialListing& listing, const std::string& format);

}  // namespace warpfit
