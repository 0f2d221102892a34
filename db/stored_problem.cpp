#include "db/stored_problem.hpp"

#include "core/compilers.hpp"

namespace warpfit {

bool ProfileFilter::allows(const Context& context) const {
  if (!timing.empty() && timing != context.timing) return false;
  if (origin && *origin != context.origin) return false;
  return compiler.empty() || names_compiler(compiler, context.compiler);
}

bool ProfileFilter::allows(const Profile& profile) const {
  return (objective.empty() || objective == profile.objective) && allows(profile.context);
}

// They are ranked by time, over every mode, compiler and origin.
bool ProfileFilter::allows_fallbacks() const {
  return (objective.empty() || objective == "time") && timing.empty() && compiler.empty() && !origin;
}

Size words_of(const Size& size) {
  Size words;
  for (const auto& [name, value] : size) {
    if (value.is_string() || value.is_bool()) words.set(name, value);
  }
  return words;
}

}  // namespace warpfit
