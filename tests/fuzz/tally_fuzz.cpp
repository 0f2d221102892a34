// Any bytes in a tally file are a JobError, or give kernels that can be summed and have their launches chosen.
#include <cstdint>

#include "capture/records.hpp"
#include "capture/wanted_launches.hpp"
#include "core/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  namespace capture = warpfit::capture;
  const std::vector<capture::Tally> tallies = capture::parse_tally({reinterpret_cast<const char*>(data), size});
  capture::sum_substitutions(tallies);
  capture::choose_launches(capture::sum_uses(tallies));
  return 0;
} catch (const warpfit::JobError&) {
  return 0;
}
