#include "workload/buffer_tolerance.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "data/numbers.hpp"

namespace warpfit {
namespace {

void check_own_tolerance(const BufferSpec& buffer, const BufferLayout& layout) {
  if (buffer.tolerance.rtol && !holds_floats(layout)) {
    throw InputError(buffer.place, fmt::format("'{}' holds no floats, so its 'rtol' cannot apply; 'atol' says by how "
                                               "much an integer may differ",
                                               buffer.name));
  }
  if (buffer.tolerance.atol && !holds_quantities(layout)) {
    throw InputError(buffer.place, fmt::format("'{}' holds only flags, enumerators or pointers, which must be equal, "
                                               "so its 'atol' cannot apply",
                                               buffer.name));
  }
}

}  // namespace

std::map<std::string, AppliedTolerance> applied_tolerances(const KernelSpec& kernel,
                                                           const std::map<std::string, BufferLayout>& layouts) {
  std::vector<BufferSpec> results = kernel.buffers;
  std::erase_if(results,
                [](const BufferSpec& buffer) { return buffer.role != Role::output && buffer.role != Role::inout; });
  const bool any_holds_floats =
      std::ranges::any_of(results, [&](const BufferSpec& buffer) { return holds_floats(layouts.at(buffer.name)); });

  std::map<std::string, AppliedTolerance> applied;
  for (const BufferSpec& buffer : results) {
    const BufferLayout& layout = layouts.at(buffer.name);
    check_own_tolerance(buffer, layout);
    const BufferTolerance& own = buffer.tolerance;
    AppliedTolerance& tolerance = applied[buffer.name];
    tolerance.floats = {own.rtol ? own.rtol : kernel.tolerance.rtol, own.atol.value_or(kernel.tolerance.atol)};
    if (!holds_floats(layout)) tolerance.integer_atol = own.atol.value_or(any_holds_floats ? 0 : kernel.tolerance.atol);
  }
  return applied;
}

}  // namespace warpfit
