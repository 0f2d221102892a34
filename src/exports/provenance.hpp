// The comments that say where exported values came from. They hold no date and no measured time, so that tuning again
// with the same winner gives the same file, and nothing rebuilds.
#pragma once

#include <string>
#include <string_view>

#include "exports/export.hpp"

namespace warpfit {

// One line of comment that no text can break out of. `marker` is "//", "#" or "!".
std::string comment(std::string_view marker, std::string_view text);
std::string banner(std::string_view marker);
std::string provenance(std::string_view marker, const ExportedProblem& problem, const Selection& selection);

// "measured with nvrtc 13.0, driver 580.65, cold timing, for time, from source 1f0c".
std::string evidence_of(const Profile& profile);
std::string evidence_of(const Fallback& fallback);

}  // namespace warpfit
