// The options that `tune`, `run` and `check` share.
#pragma once

#include <string>

#include "cli/command.hpp"
#include "tune/measurement_setup.hpp"

namespace warpfit {

void declare_measure_options(Options& options, MeasureOptions& measure);
// All of those but the device, the compiler and the timing mode.
void declare_measure_limits(Options& options, MeasureOptions& measure);

// Notices go to standard error, and Ctrl-C from now on ends the command in good order.
Environment interruptible_environment();
// A problem that can be measured; an InputError says why another cannot.
Problem load_runnable_problem(const std::string& name_or_path);
// The `warpfit run` line that repeats one trial. `word` is the problem as the user named it.
std::string run_command_line(const std::string& word, const DeviceInfo& device, const Size& overrides,
                             const MeasureOptions& options, const Configuration& config);

}  // namespace warpfit
