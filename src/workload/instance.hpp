// Fixing a problem's size and device.
#pragma once

#include "core/space.hpp"
#include "workload/workload.hpp"

namespace warpfit {

// A value from the command line, as a size whose usual value is `usual` holds it. Types, and a family's words other
// than files, may come in any case; a problem file's own words reach its source, so they stay as typed.
Value size_value(const Value& given, const Value& usual, bool of_family);
// The problem's sizes for that kind of device, with `overrides`. Refuses a name or a kind of value that it lacks.
Size resolve_size(const Problem& problem, bool on_cpu, const Size& overrides);
// Throws JobError if no configuration is valid.
Instance make_instance(const Problem& problem, const DeviceInfo& device, const Size& overrides);
// The problem's `starts` as whole configurations, in order and each once. It leaves out the default, those whose `when`
// is false, and those that are not valid here.
std::vector<Configuration> starts_of(const Instance& instance);
// `narrowed` with the problem's `prefer` rules as further constraints. A rule is left out if it names a parameter whose
// values --set changed, or if it would leave no valid configuration.
SpaceSpec preferred_space(const Instance& instance, const SpaceSpec& narrowed);
// The sizes and `device.*`: what expressions may use beside parameters.
NamedValues constants_of(const Instance& instance);

}  // namespace warpfit
