// Edits to a problem that leave its trials usable, and still undermine a profile.
#pragma once

#include <string>
#include <vector>

#include "core/problem_record.hpp"
#include "core/records.hpp"

namespace warpfit {

// One reason for each: the default that served as the reference is another, or the objective's formula is.
std::vector<std::string> changes_since(const Profile& profile, const Problem& problem);

}  // namespace warpfit
