// Why a program's launches may be hidden from the injected libraries, and the one thing that its user can change.
#pragma once

#include <optional>
#include <string>

#include "capture/spool_folder.hpp"

namespace warpfit::capture {

// The advice for a static CUDA runtime or an OpenCL loader with no layers, if the finished run loaded either.
std::optional<std::string> what_hides_launches(const SpoolFolder& spool);

// For a run in which no launch was seen: that advice, or else what warpfit can see.
std::string why_no_launch_was_seen(const SpoolFolder& spool);

}  // namespace warpfit::capture
