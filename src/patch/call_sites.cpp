#include "patch/call_sites.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "patch/own_files.hpp"
#include "source/includes.hpp"
#include "system/process.hpp"

namespace warpfit::patch {
namespace {

constexpr double addr2line_timeout_s = 60;

struct StackFrame {
  std::string function;  // Empty where it is unknown, as is the file.
  std::string file;
  std::string line;
};

// A call that was inlined has several frames, from the innermost outward.
std::vector<StackFrame> frames_at(const CallSite& site) {
  if (!find_program("addr2line")) return {};
  const ProcessResult result = run_process({"addr2line", "--functions", "--inlines", "--demangle",
                                            "--exe=" + site.object, fmt::format("{:#x}", site.address)},
                                           {.timeout_s = addr2line_timeout_s});
  const std::vector<std::string> lines = split(result.out, '\n');
  std::vector<StackFrame> frames;
  for (std::size_t i = 0; i + 1 < lines.size(); i += 2) {
    const std::string place = lines[i + 1].substr(0, lines[i + 1].find(" (discriminator"));
    const std::size_t colon = place.rfind(':');
    StackFrame& frame = frames.emplace_back();
    if (lines[i] != "??") frame.function = lines[i];
    if (colon == std::string::npos || !Value::parse(place.substr(colon + 1)).is_int() || place.ends_with(":0"))
      continue;
    frame.file = place.substr(0, colon);
    frame.line = place.substr(colon + 1);
  }
  return frames;
}

// A CUDA or HIP launch passes through a function with the kernel's own name, and through the vendor's headers.
bool is_on_the_way_to_the_driver(const StackFrame& frame, const std::string& kernel) {
  const std::string function = frame.function.substr(0, frame.function.find_first_of("<("));
  const std::string name = kernel.substr(0, kernel.find('<'));
  const bool is_stub =
      function == name || function.ends_with(" " + name) || function.find("__device_stub_") != std::string::npos;
  const bool is_library =
      frame.file.starts_with("/usr/include/") || (!frame.file.empty() && is_toolkit_path(frame.file));
  return is_stub || is_library || function.ends_with("LaunchKernel") || function.starts_with("cl::");
}

}  // namespace

std::optional<std::string> describe_call_site(const std::vector<CallSite>& callers, const std::string& kernel) {
  for (const CallSite& caller : callers) {
    std::vector<StackFrame> frames = frames_at(caller);
    if (frames.empty()) frames.emplace_back();
    const auto own = std::ranges::find_if_not(
        frames, [&](const StackFrame& frame) { return is_on_the_way_to_the_driver(frame, kernel); });
    if (own == frames.end()) continue;
    if (!own->file.empty()) {
      const std::string file = path_below_working_folder(own->file).value_or(own->file);
      return fmt::format("{}:{}{}", file, own->line, own->function.empty() ? "" : " (in " + own->function + ")");
    }
    const std::string where = own->function.empty() ? fmt::format("{:#x}", caller.address) : own->function;
    return fmt::format("{} in {} (with -g, and addr2line on PATH, this would be a line)", where, caller.object);
  }
  return std::nullopt;
}

}  // namespace warpfit::patch
