#include "cli/filter_options.hpp"

#include "core/compilers.hpp"
#include "core/objective.hpp"
#include "core/text.hpp"

namespace warpfit {

void FilterOptions::declare(Options& options) {
  options.text("--objective", "M", objective, "Only this objective: time, max:NAME or min:NAME");
  options.choice("--timing", timing, {"cold", "warm", "online", "recorded"}, "Only this timing mode");
  options.text("--compiler", "KIND", compiler, "Only this compiler, such as nvrtc, nvcc or host");
  options.choice("--origin", origin, {"measured", "replayed", "imported"}, "Only results of this origin");
}

ProfileFilter FilterOptions::filter() const {
  return {objective.empty() ? "" : Objective::parse(objective).text(), timing, lower_case(compiler_kind(compiler)),
          parse_origin(origin)};
}

void declare_allow_stale(Options& options, bool& allowed) {
  options.flag("--allow-stale", allowed, "Use a profile even if its source or problem has changed since it was tuned");
}

}  // namespace warpfit
