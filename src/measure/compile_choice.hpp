// Which compiler builds a problem's variants.
#pragma once

#include <functional>
#include <string>

#include "core/compilers.hpp"
#include "measure/compile_pool.hpp"
#include "workload/workload.hpp"

namespace warpfit {

// Returns `settings` with the compiler decided: the one that they name, else the problem file's, else the back end's
// usual one. If that cannot build the default configuration and one of the back end's fallbacks can, the fallback is
// chosen and `notice` is told. The trial builds land in the cache, so the run does not repeat them.
CompileSettings with_working_compiler(CompileSettings settings, const Backend& backend, const Instance& instance,
                                      const Workload& workload, const std::function<void(const std::string&)>& notice);

}  // namespace warpfit
