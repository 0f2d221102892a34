// What one configuration costs across devices and sizes, and what the store does not yet know about that.
#pragma once

#include <optional>
#include <vector>

#include "analysis/study.hpp"
#include "core/portable.hpp"

namespace warpfit {

// By the rule that lookups use. Nothing if every configuration failed somewhere.
std::optional<PortableChoice> portable_choice(const Study& study);

// For each case, the other cases' winners that were never tried in it, each once.
std::vector<std::vector<ConfigId>> untried_winners(const Study& study);
// How many those are, in time that grows only with the trials.
std::vector<std::size_t> count_untried_winners(const Study& study);

}  // namespace warpfit
