// Any bytes in a spool or a history of captures are read, or are a JobError. Any edit of a problem file is merged.
#include <cstdint>

#include "capture/captured_problem.hpp"
#include "capture/history_file.hpp"
#include "capture/kernel_name.hpp"
#include "problem_file/entry_merge.hpp"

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
    const capture::CapturedSizes sizes = capture::sizes_of(capture::parse_history(bytes));
    sizes.folder_name(0);
    sizes.grid_expression(0);
    sizes.guessed_threads(0, {sizes.names.front().key});
  });
  try {
    const std::string text(bytes);
    const std::string first = "a = 1\n[b]\nc = { d = 2 }\n";
    warpfit::merge_entries(text, warpfit::hash_entries(first), "a = 2\ne = 3\n[b]\nc = { d = 3 }\n[f]\ng = 4\n");
  } catch (const warpfit::InputError&) {  // NOLINT(bugprone-empty-catch): most inputs are no TOML.
  }
  capture::split_kernel_name(bytes);
  return 0;
}
