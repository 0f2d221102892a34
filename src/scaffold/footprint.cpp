#include "scaffold/footprint.hpp"

#include "scaffold/kernel_trace.hpp"

namespace warpfit::scaffold {

std::string element_key(const std::string& array, std::size_t index) {
  return index == 0 ? array : array + "." + std::to_string(index);
}

Footprint trace_footprint(const FootprintQuery& query) {
  Footprint first = KernelTrace(query, {}).run();
  if (first.folded == FoldedAxes()) return first;
  return KernelTrace(query, first.folded).run();
}

}  // namespace warpfit::scaffold
