// What the store works out from its rows when they change, so that a lookup or an SQL view need not. The caller holds
// the transaction.
#pragma once

#include <string>

#include "core/records.hpp"
#include "db/sql.hpp"

namespace warpfit::db {

// Which profiles are active, the portable configurations, and the verdicts that the views read. Given `changed`, it
// reads only the trials that a new profile in that context bears on.
void derive_all(Database& database, const std::string& problem, const Context* changed = nullptr);

// The verdicts on the profiles alone: whether each is stale, and whether it has failed at its own size.
void judge_profiles(Database& database, const std::string& problem);

}  // namespace warpfit::db
