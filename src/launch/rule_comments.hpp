// A rule in words, for the problem file.
#pragma once

#include "launch/launch_rule.hpp"

namespace warpfit::settling {

ProblemComments comments_on(const GivenLaunch& given, const LaunchRule& rule);

}  // namespace warpfit::settling
