// Which of several profiles for one place is the one that lookups see.
#pragma once

#include <vector>

#include "db/definition.hpp"
#include "db/rows.hpp"

namespace warpfit::db {

// Profiles that differ only in source, reference, driver or compiler version compete for one place. It goes to the
// latest that is fresh for this problem, or else to the latest. The others wait for their source to come back, or for
// `db prune`. Returns, for each row, whether it has its place.
std::vector<bool> choose_active(const std::vector<ProfileRow>& rows, const Definition& problem);

}  // namespace warpfit::db
