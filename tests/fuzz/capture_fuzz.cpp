// Any bytes in a spool or a history of captures are read, or are a JobError.
#include <cstdint>

#include "capture/kernel_name.hpp"
#include "capture/problem_folder.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace capture = warpfit::capture;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const auto attempt = [](const auto& read) {
    try {
      read();
    } catch (const warpfit::JobError&) {
      return;
    }
  };
  attempt([bytes] { capture::parse_launch_facts(bytes); });
  attempt([bytes] { capture::parse_tally(bytes); });
  attempt([bytes] {
    const capture::CapturedSizes sizes = capture::parse_history(bytes).sizes;
    sizes.folder_name(0);
    sizes.grid_expression(0, "BLOCK");
  });
  capture::split_kernel_name(bytes);
  return 0;
}
