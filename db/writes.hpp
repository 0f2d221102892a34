// Writing records as rows. The caller holds the transaction.
#pragma once

#include <cstdint>
#include <span>

#include "db/trials.hpp"

namespace warpfit::db {

// Returns its id, new or not.
std::int64_t write_context(Database& database, const Context& context);

// As tried from `now_us` on. Returns how many were new or different. A failure of the machine is left out.
// Here and in a merge, nothing that worked replaces the rejection by a program that tunes itself.
std::int64_t write_trials(Database& database, const Context& context, std::span<const Trial> trials,
                          std::int64_t now_us);
// Another store's trial: the later outcome stands, in the earlier place. Returns whether it was new or later,
// and sets `moved` if only its place changed.
bool merge_trial(Database& database, const ContextRow& context, const TrialRow& row, bool& moved);

void delete_profile(Database& database, std::int64_t context, const std::string& objective);
void delete_runners_up(Database& database, std::int64_t context, const std::string& objective);
// Replaces the profile of the same context and objective. Which profiles are active is left to derive_all().
void write_profile(Database& database, const Profile& profile, std::int64_t chosen_us);
// Adds one beside the others of its context and objective.
void write_runner_up(Database& database, const Profile& profile, std::int64_t chosen_us);
void write_fallback(Database& database, const std::string& problem, const Fallback& fallback, std::int64_t place);

}  // namespace warpfit::db
