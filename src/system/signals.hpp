// Turns signals into stop requests. Only a program's own commands call these; libraries are given the token.
#pragma once

#include "system/stop_token.hpp"

namespace warpfit {

// From now on SIGINT interrupts the returned token instead of ending the process; a second one is fatal again. A reader
// of standard error that goes away no longer ends it either.
StopToken catch_interrupts();
// From now on SIGTERM asks that token to finish.
void catch_termination();

}  // namespace warpfit
