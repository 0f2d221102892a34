// Any bytes are refused as a bundle, or are exactly what their rows encode to. Any text is a launch's shape or none,
// and any rows can be held against a launch.
#include <cstdint>
#include <cstdlib>

#include "capture/bundle.hpp"
#include "capture/injected/winners.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace capture = warpfit::capture;
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  capture::decode_bundle(bytes);
  capture::parse_shape(bytes);

  // No fuzzer would find the checksum.
  const std::string summed = capture::with_bundle_checksum("warpfit bundle 2" + bytes);
  const auto rows = capture::decode_bundle(summed);
  if (!rows) return 0;
  if (capture::encode_bundle(*rows) != summed) std::abort();

  capture::ObservedLaunch launch({}, 1);
  launch.arguments.emplace_back("four");
  std::vector<capture::BundleRow> fitting = *rows;
  for (capture::BundleRow& row : fitting) row.shape = launch.shape_text();
  capture::KernelWinners(*rows, {}).choose(launch);
  capture::KernelWinners(fitting, {}).choose(launch);
  return 0;
}
